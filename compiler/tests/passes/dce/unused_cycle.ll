; A variable that feeds only itself goes.
; fires
; count 0: = mul
; count 1: phi

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %s = phi i32 [ %mul, %while.body ], [ 1, %entry ]
  %a1 = phi i32 [ %dec, %while.body ], [ %a, %entry ]
  %cmp = icmp sgt i32 %a1, 0
  %0 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %while.body, label %while.end

while.body:
  %mul = mul i32 %s, 3
  %dec = sub i32 %a1, 1
  br label %while.cond

while.end:
  ret i32 %b
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
