; An invariant product leaves the loop.
; fires
; says: hoisted out

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %s = phi i32 [ %add, %while.body ], [ 0, %entry ]
  %cmp = icmp slt i32 %s, 50
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %mul = mul i32 %a, %a
  %add = add i32 %s, %mul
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
