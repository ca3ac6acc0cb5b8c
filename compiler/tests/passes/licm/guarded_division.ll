; The loop never runs when the divisor is zero.
; holds back
; says: may divide by zero

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %s = phi i32 [ %add, %while.body ], [ 0, %entry ]
  %cmp = icmp slt i32 %s, %b
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %div = sdiv i32 %a, %b
  %add = add i32 %s, %div
  br label %while.cond

while.end:
  ret i32 %s
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 0)
  %call1 = call i32 @f(i32 7, i32 2)
  %add = add i32 %call, %call1
  ret i32 %add
}
