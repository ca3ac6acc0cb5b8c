; A load takes the stored value, past a store to the next element.
; fires
; count 0: load
; count 1: ret i32 5

define i32 @f(i32* %v, i32 %i) {
entry:
  %0 = getelementptr inbounds i32, i32* %v, i32 %i
  store i32 5, i32* %0, align 4
  %add = add i32 %i, 1
  %1 = getelementptr inbounds i32, i32* %v, i32 %add
  store i32 6, i32* %1, align 4
  %2 = getelementptr inbounds i32, i32* %v, i32 %i
  %3 = load i32, i32* %2, align 4
  ret i32 %3
}

define i32 @main() {
entry:
  %v = alloca [4 x i32], align 8
  %0 = getelementptr inbounds [4 x i32], [4 x i32]* %v, i32 0, i32 0
  store i32 1, i32* %0, align 4
  %1 = getelementptr inbounds i32, i32* %0, i32 1
  store i32 2, i32* %1, align 4
  %2 = getelementptr inbounds i32, i32* %0, i32 2
  store i32 3, i32* %2, align 4
  %3 = getelementptr inbounds i32, i32* %0, i32 3
  store i32 4, i32* %3, align 4
  %call = call i32 @f(i32* %0, i32 1)
  ret i32 %call
}
