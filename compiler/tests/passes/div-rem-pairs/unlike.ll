; One remainder has its operands the other way round, and the other is unsigned.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %div = sdiv i32 %a, %b
  %swapped = srem i32 %b, %a
  %unsigned = urem i32 %a, %b
  %part = add i32 %div, %swapped
  %sum = add i32 %part, %unsigned
  ret i32 %sum
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 -23, i32 5)
  ret i32 %call
}
