; The callee changes the array between the store and the load.
; holds back

define i32 @f(i32* %v) {
entry:
  store i32 9, i32* %v, align 4
  ret i32 0
}

define i32 @main() {
entry:
  %v = alloca [1 x i32], align 8
  %0 = getelementptr inbounds [1 x i32], [1 x i32]* %v, i32 0, i32 0
  store i32 1, i32* %0, align 4
  %call = call i32 @f(i32* %0)
  %1 = load i32, i32* %0, align 4
  ret i32 %1
}
