; A negative odd number leaves -1, so the lowest bit does not tell.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %rem = srem i32 %a, 2
  %cmp = icmp eq i32 %rem, 1
  %0 = zext i1 %cmp to i32
  ret i32 %0
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 -3, i32 0)
  ret i32 %call
}
