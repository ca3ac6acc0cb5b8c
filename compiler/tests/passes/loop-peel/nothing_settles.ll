; Every variable changes on every pass.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp sgt i32 %a, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %b1 = phi i32 [ %add, %while.body ], [ %b, %entry ]
  %a2 = phi i32 [ %dec, %while.body ], [ %a, %entry ]
  %add = add i32 %b1, %a2
  %dec = add i32 %a2, -1
  %cmp3 = icmp sgt i32 %dec, 0
  br i1 %cmp3, label %while.body, label %while.end

while.end:
  %b4 = phi i32 [ %add, %while.body ], [ %b, %entry ]
  ret i32 %b4
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
