; A function that only calls itself goes.
; fires
; count 1: define

define i32 @f(i32 %a, i32 %b) {
entry:
  %call = call i32 @f(i32 %a, i32 %b)
  ret i32 %call
}

define i32 @main() {
entry:
  ret i32 3
}
