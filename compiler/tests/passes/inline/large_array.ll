; A large array would stay in the caller's frame.
; holds back
; says: frame

define i32 @f(i32 %a, i32 %b) {
entry:
  %v = alloca [5000 x i32], align 8
  %0 = getelementptr inbounds [5000 x i32], [5000 x i32]* %v, i32 0, i32 0
  %1 = getelementptr inbounds i32, i32* %0, i32 %b
  store i32 %a, i32* %1, align 4
  %2 = getelementptr inbounds i32, i32* %0, i32 %b
  %3 = load i32, i32* %2, align 4
  ret i32 %3
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  ret i32 %call
}
