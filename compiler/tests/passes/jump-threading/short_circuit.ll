; When the left operand is false, the joined result need not be tested.
; fires
; count 0: phi
; says: skip this test

@.str = private local_unnamed_addr constant [5 x i8] c"both\00"

declare i32 @printf(i8*, ...)

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp sgt i32 %a, 0
  br i1 %cmp, label %and.rhs, label %and.end

and.rhs:
  %cmp1 = icmp sgt i32 %b, 0
  br label %and.end

and.end:
  %0 = phi i1 [ false, %entry ], [ %cmp1, %and.rhs ]
  br i1 %0, label %if.then, label %if.end

if.then:
  %1 = call i32 (i8*, ...) @printf(i8* getelementptr inbounds ([5 x i8], [5 x i8]* @.str, i32 0, i32 0))
  br label %if.end

if.end:
  ret i32 0
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
