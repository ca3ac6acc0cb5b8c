; The first of two stores to one element goes.
; fires
; count 1: store

define i32 @f(i32* %v, i32 %i) {
entry:
  %0 = getelementptr inbounds i32, i32* %v, i32 %i
  store i32 5, i32* %0, align 4
  %1 = getelementptr inbounds i32, i32* %v, i32 %i
  store i32 6, i32* %1, align 4
  ret i32 0
}

define i32 @main() {
entry:
  %v = alloca [2 x i32], align 8
  %0 = getelementptr inbounds [2 x i32], [2 x i32]* %v, i32 0, i32 0
  %call = call i32 @f(i32* %0, i32 1)
  %1 = getelementptr inbounds i32, i32* %0, i32 1
  %2 = load i32, i32* %1, align 4
  ret i32 %2
}
