; Quotients and remainders stay exact at both ends of the range.
; fires
; count 0: sdiv
; count 0: srem

@.str = private local_unnamed_addr constant [19 x i8] c"%d %d %d %d %d %d \00"

declare i32 @printf(i8*, ...)

define i32 @f(i32 %a, i32 %b) {
entry:
  %div = sdiv i32 %a, 7
  %rem = srem i32 %a, 7
  %div1 = sdiv i32 %a, -3
  %div2 = sdiv i32 %a, 8
  %rem3 = srem i32 %a, 2
  %div4 = sdiv i32 %a, -2147483648
  %0 = call i32 (i8*, ...) @printf(i8* getelementptr inbounds ([19 x i8], [19 x i8]* @.str, i32 0, i32 0), i32 %div, i32 %rem, i32 %div1, i32 %div2, i32 %rem3, i32 %div4)
  ret i32 0
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 2147483647, i32 0)
  %call1 = call i32 @f(i32 -2147483648, i32 0)
  %add = add i32 %call, %call1
  %call2 = call i32 @f(i32 -7, i32 0)
  %add3 = add i32 %add, %call2
  %call4 = call i32 @f(i32 -1, i32 0)
  %add5 = add i32 %add3, %call4
  ret i32 %add5
}
