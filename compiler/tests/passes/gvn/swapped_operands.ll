; A product is reused whichever way round it is written.
; fires
; count 1: = mul

define i32 @f(i32 %a, i32 %b) {
entry:
  %mul = mul i32 %a, %b
  %mul1 = mul i32 %b, %a
  %add = add i32 %mul, %mul1
  ret i32 %add
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
