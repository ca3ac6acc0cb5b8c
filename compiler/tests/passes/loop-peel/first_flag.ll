; After one pass the flag is constant.
; fires
; says: peeled
; count 2: call i32 (i8*, ...)

@.str = private local_unnamed_addr constant [2 x i8] c",\00"

declare i32 @printf(i8*, ...)

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp sgt i32 %a, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %first = phi i32 [ 0, %if.end ], [ 1, %entry ]
  %a1 = phi i32 [ %dec, %if.end ], [ %a, %entry ]
  %not = icmp eq i32 %first, 0
  br i1 %not, label %if.then, label %if.end

if.then:
  %0 = call i32 (i8*, ...) @printf(i8* getelementptr inbounds ([2 x i8], [2 x i8]* @.str, i32 0, i32 0))
  br label %if.end

if.end:
  %dec = add i32 %a1, -1
  %cmp2 = icmp sgt i32 %dec, 0
  br i1 %cmp2, label %while.body, label %while.end

while.end:
  ret i32 0
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
