; The test is copied in front, for a loop that never runs.
; fires
; count 2: icmp

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %s = phi i32 [ %add, %while.body ], [ 0, %entry ]
  %a1 = phi i32 [ %dec, %while.body ], [ %a, %entry ]
  %cmp = icmp sgt i32 %a1, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %add = add i32 %s, %b
  %dec = add i32 %a1, -1
  br label %while.cond

while.end:
  ret i32 %s
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
