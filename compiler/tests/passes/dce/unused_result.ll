; A call stays although its result is unused.
; holds back

@.str = private local_unnamed_addr constant [3 x i8] c"hi\00"

declare i32 @printf(i8*, ...)

define i32 @f(i32 %a, i32 %b) {
entry:
  %0 = call i32 (i8*, ...) @printf(i8* getelementptr inbounds ([3 x i8], [3 x i8]* @.str, i32 0, i32 0))
  ret i32 %a
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 1, i32 2)
  ret i32 0
}
