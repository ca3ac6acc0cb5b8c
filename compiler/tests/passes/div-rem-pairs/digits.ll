; The remainder comes first, so the division moves up to it.
; fires
; count 1: sdiv
; count 0: srem
; says: shares a division

define i32 @f(i32 %a, i32 %b) {
entry:
  %rem = srem i32 %a, %b
  %scaled = mul i32 %rem, 16
  %div = sdiv i32 %a, %b
  %sum = add i32 %scaled, %div
  ret i32 %sum
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 -23, i32 5)
  ret i32 %call
}
