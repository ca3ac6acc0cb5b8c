; ModuleID = 'main'
source_filename = "main"

define i32 @halve(i32 %n, i32 %untouched) {
entry:
  br label %while.cond

while.cond:                                       ; preds = %if.end, %entry
  %steps = phi i32 [ %steps3, %if.end ], [ 0, %entry ]
  %n1 = phi i32 [ %div, %if.end ], [ %n, %entry ]
  %cmp = icmp sgt i32 %n1, 1
  %0 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %while.body, label %while.end

while.body:                                       ; preds = %while.cond
  %rem = srem i32 %n1, 2
  %tobool2 = icmp ne i32 %rem, 0
  br i1 %tobool2, label %if.then, label %if.end

while.end:                                        ; preds = %while.cond
  %add = add i32 %steps, %untouched
  ret i32 %add

if.then:                                          ; preds = %while.body
  %inc = add i32 %steps, 1
  br label %if.end

if.end:                                           ; preds = %if.then, %while.body
  %steps3 = phi i32 [ %inc, %if.then ], [ %steps, %while.body ]
  %div = sdiv i32 %n1, 2
  br label %while.cond
}
