; One variable subscript keeps the whole array in memory.
; holds back
; says: kept in memory

define i32 @f(i32 %a, i32 %b) {
entry:
  %v = alloca [4 x i32], align 8
  %0 = getelementptr inbounds [4 x i32], [4 x i32]* %v, i32 0, i32 0
  %1 = getelementptr inbounds i32, i32* %0, i32 0
  store i32 1, i32* %1, align 4
  %2 = getelementptr inbounds i32, i32* %0, i32 1
  store i32 2, i32* %2, align 4
  %3 = getelementptr inbounds i32, i32* %0, i32 2
  store i32 3, i32* %3, align 4
  %4 = getelementptr inbounds i32, i32* %0, i32 3
  store i32 4, i32* %4, align 4
  %5 = getelementptr inbounds i32, i32* %0, i32 %b
  %6 = load i32, i32* %5, align 4
  ret i32 %6
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 0, i32 2)
  ret i32 %call
}
