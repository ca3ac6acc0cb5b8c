; A large body with an unknown count stays single.
; holds back
; says: too large

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp sgt i32 %a, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %b1 = phi i32 [ %add12, %while.body ], [ %b, %entry ]
  %a2 = phi i32 [ %dec, %while.body ], [ %a, %entry ]
  %mul = mul i32 %b1, %b1
  %add = add i32 %mul, %a2
  %mul3 = mul i32 %add, %add
  %add4 = add i32 %mul3, %a2
  %mul5 = mul i32 %add4, %add4
  %add6 = add i32 %mul5, %a2
  %mul7 = mul i32 %add6, %add6
  %add8 = add i32 %mul7, %a2
  %mul9 = mul i32 %add8, %add8
  %add10 = add i32 %mul9, %a2
  %mul11 = mul i32 %add10, %add10
  %add12 = add i32 %mul11, %a2
  %dec = add i32 %a2, -1
  %cmp13 = icmp sgt i32 %dec, 0
  br i1 %cmp13, label %while.body, label %while.end

while.end:
  %b14 = phi i32 [ %add12, %while.body ], [ %b, %entry ]
  ret i32 %b14
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
