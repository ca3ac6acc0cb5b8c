; A loop of three passes is laid out three times.
; fires
; says: in full
; count 3: = mul

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp slt i32 0, 3
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %a1 = phi i32 [ %mul, %while.body ], [ %a, %entry ]
  %i = phi i32 [ %inc, %while.body ], [ 0, %entry ]
  %mul = mul i32 %a1, %b
  %inc = add i32 %i, 1
  %cmp2 = icmp slt i32 %inc, 3
  br i1 %cmp2, label %while.body, label %while.end

while.end:
  %a3 = phi i32 [ %mul, %while.body ], [ %a, %entry ]
  ret i32 %a3
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
