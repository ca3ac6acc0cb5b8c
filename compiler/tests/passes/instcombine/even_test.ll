; A test for evenness needs only the lowest bit, whatever the sign.
; fires
; count 1: and i32 %a, 1

define i32 @f(i32 %a, i32 %b) {
entry:
  %rem = srem i32 %a, 2
  %cmp = icmp eq i32 %rem, 0
  %0 = zext i1 %cmp to i32
  ret i32 %0
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 -3, i32 0)
  %call1 = call i32 @f(i32 -4, i32 0)
  %mul = mul i32 2, %call1
  %add = add i32 %call, %mul
  ret i32 %add
}
