; A constant subscript needs no extension.
; holds back

define i32 @main() {
entry:
  %a = alloca [4 x i32]
  %element = getelementptr inbounds [4 x i32], [4 x i32]* %a, i32 0, i32 2
  store i32 3, i32* %element
  %kept = load i32, i32* %element
  ret i32 %kept
}
