; Both calls pass the same divisor.
; fires
; count 1: srem i32 %a, 4

define i32 @f(i32 %a, i32 %b) {
entry:
  %rem = srem i32 %a, %b
  ret i32 %rem
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 4)
  %call1 = call i32 @f(i32 9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
