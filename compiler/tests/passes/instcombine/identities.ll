; Constants gather, and a sum loses what was added to it.
; fires
; count 0: = mul
; count 0: = sub

define i32 @f(i32 %a, i32 %b) {
entry:
  %add = add i32 %a, %b
  %sub = sub i32 %add, %b
  %add1 = add i32 %sub, 2
  %add2 = add i32 %add1, 3
  %sub3 = sub i32 %add2, 5
  %mul = mul i32 %sub3, 1
  ret i32 %mul
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
