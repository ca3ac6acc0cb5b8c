; A load through another parameter may read the first store.
; holds back

define i32 @f(i32* %v, i32* %w) {
entry:
  store i32 5, i32* %v, align 4
  %0 = load i32, i32* %w, align 4
  store i32 6, i32* %v, align 4
  ret i32 %0
}

define i32 @main() {
entry:
  %v = alloca [1 x i32], align 8
  %0 = getelementptr inbounds [1 x i32], [1 x i32]* %v, i32 0, i32 0
  %call = call i32 @f(i32* %0, i32* %0)
  ret i32 %call
}
