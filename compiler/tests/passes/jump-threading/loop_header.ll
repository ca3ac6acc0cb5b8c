; The first test is decided, but a header is not threaded.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %i = phi i32 [ %inc, %while.body ], [ 0, %entry ]
  %cmp = icmp slt i32 %i, 3
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %inc = add i32 %i, 1
  br label %while.cond

while.end:
  ret i32 %i
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
