; Scalar slots become phis.
; fires
; count 0: alloca
; count 2: phi

define i32 @f(i32 %a, i32 %b) {
entry:
  %a.addr = alloca i32, align 4
  store i32 %a, i32* %a.addr, align 4
  %b.addr = alloca i32, align 4
  store i32 %b, i32* %b.addr, align 4
  %s = alloca i32, align 4
  store i32 0, i32* %s, align 4
  br label %while.cond

while.cond:
  %0 = load i32, i32* %a.addr, align 4
  %cmp = icmp sgt i32 %0, 0
  %1 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %1, 0
  br i1 %tobool, label %while.body, label %while.end

while.body:
  %2 = load i32, i32* %s, align 4
  %3 = load i32, i32* %b.addr, align 4
  %add = add i32 %2, %3
  store i32 %add, i32* %s, align 4
  %4 = load i32, i32* %a.addr, align 4
  %dec = sub i32 %4, 1
  store i32 %dec, i32* %a.addr, align 4
  br label %while.cond

while.end:
  %5 = load i32, i32* %s, align 4
  ret i32 %5
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
