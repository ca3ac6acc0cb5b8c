; The second array is first touched after the last read of the first.
; fires
; count 1: alloca
; count 1: alloca [9 x i32]

define i32 @f(i32 %a, i32 %b) {
entry:
  %c = alloca [3 x i8], align 8
  %0 = getelementptr inbounds [3 x i8], [3 x i8]* %c, i32 0, i32 0
  %v = alloca [9 x i32], align 8
  %1 = getelementptr inbounds [9 x i32], [9 x i32]* %v, i32 0, i32 0
  %conv = trunc i32 %a to i8
  %2 = getelementptr inbounds i8, i8* %0, i32 %b
  store i8 %conv, i8* %2, align 1
  %3 = getelementptr inbounds i8, i8* %0, i32 %b
  %4 = load i8, i8* %3, align 1
  %conv1 = sext i8 %4 to i32
  %5 = getelementptr inbounds i32, i32* %1, i32 %b
  store i32 %conv1, i32* %5, align 4
  %6 = getelementptr inbounds i32, i32* %1, i32 %b
  %7 = load i32, i32* %6, align 4
  %add = add i32 %7, 1
  ret i32 %add
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  ret i32 %call
}
