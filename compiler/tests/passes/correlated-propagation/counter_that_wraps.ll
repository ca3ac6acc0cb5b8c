; A counter that only grows still turns negative.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %i = phi i32 [ %add, %while.body ], [ 1, %entry ]
  %a1 = phi i32 [ %dec, %while.body ], [ %a, %entry ]
  %cmp = icmp sgt i32 %a1, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %add = add i32 %i, 1000000000
  %dec = add i32 %a1, -1
  br label %while.cond

while.end:
  %cmp2 = icmp slt i32 %i, 0
  %0 = zext i1 %cmp2 to i32
  ret i32 %0
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 3, i32 0)
  ret i32 %call
}
