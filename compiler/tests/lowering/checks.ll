; ModuleID = 'main'
source_filename = "main"

@.check.0 = private local_unnamed_addr constant [85 x i8] c"case.usc:3:36: runtime error: index %d is out of bounds for 'a', whose length is %d\0A\00"
@.check.1 = private local_unnamed_addr constant [59 x i8] c"case.usc:3:45: runtime error: division by zero in %d / %d\0A\00"
@.check.2 = private local_unnamed_addr constant [61 x i8] c"case.usc:3:45: runtime error: division overflows in %d / %d\0A\00"

define internal i32 @case.share.iIi.checked(i32* %a, i32 %n, i32 %a.offset, i32 %a.length) {
entry:
  %0 = add i32 %a.offset, %n
  %1 = icmp ult i32 %0, %a.length
  br i1 %1, label %check.ok, label %check.fail

check.ok:                                         ; preds = %entry
  %2 = getelementptr inbounds i32, i32* %a, i32 %n
  %3 = load i32, i32* %2, align 4
  %div = sdiv i32 %3, 2
  %4 = icmp ne i32 %n, 0
  br i1 %4, label %check.ok1, label %check.fail4

check.ok1:                                        ; preds = %check.ok
  %5 = icmp ne i32 %div, -2147483648
  %6 = icmp ne i32 %n, -1
  %7 = or i1 %5, %6
  br i1 %7, label %check.ok2, label %check.fail5

check.ok2:                                        ; preds = %check.ok1
  %div3 = sdiv i32 %div, %n
  ret i32 %div3

check.fail:                                       ; preds = %entry
  %8 = sub i32 %a.length, %a.offset
  call void @usc.check_failed(i8* getelementptr inbounds ([85 x i8], [85 x i8]* @.check.0, i32 0, i32 0), i32 %n, i32 %8)
  unreachable

check.fail4:                                      ; preds = %check.ok
  call void @usc.check_failed(i8* getelementptr inbounds ([59 x i8], [59 x i8]* @.check.1, i32 0, i32 0), i32 %div, i32 %n)
  unreachable

check.fail5:                                      ; preds = %check.ok1
  call void @usc.check_failed(i8* getelementptr inbounds ([61 x i8], [61 x i8]* @.check.2, i32 0, i32 0), i32 %div, i32 %n)
  unreachable
}

declare i32 @fflush(i64)

declare i32 @dprintf(i32, i8*, ...)

declare void @exit(i32)

define internal void @usc.check_failed(i8* %0, i32 %1, i32 %2) {
entry:
  %3 = call i32 @fflush(i64 0)
  %4 = call i32 (i32, i8*, ...) @dprintf(i32 2, i8* %0, i32 %1, i32 %2)
  call void @exit(i32 1)
  unreachable
}

define dso_local i32 @case.share.iIi(i32* %a, i32 %n) {
entry:
  %0 = call i32 @case.share.iIi.checked(i32* %a, i32 %n, i32 1073741824, i32 2147483647)
  ret i32 %0
}
