; ModuleID = 'main'
source_filename = "main"

define i32 @halve(i32 %n, i32 %untouched) {
entry:
  %n.addr = alloca i32, align 4
  store i32 %n, i32* %n.addr, align 4
  %untouched.addr = alloca i32, align 4
  store i32 %untouched, i32* %untouched.addr, align 4
  %steps = alloca i32, align 4
  store i32 0, i32* %steps, align 4
  br label %while.cond

while.cond:                                       ; preds = %if.end, %entry
  %0 = load i32, i32* %n.addr, align 4
  %cmp = icmp sgt i32 %0, 1
  %1 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %1, 0
  br i1 %tobool, label %while.body, label %while.end

while.body:                                       ; preds = %while.cond
  %2 = load i32, i32* %n.addr, align 4
  %rem = srem i32 %2, 2
  %tobool1 = icmp ne i32 %rem, 0
  br i1 %tobool1, label %if.then, label %if.end

while.end:                                        ; preds = %while.cond
  %3 = load i32, i32* %steps, align 4
  %4 = load i32, i32* %untouched.addr, align 4
  %add = add i32 %3, %4
  ret i32 %add

if.then:                                          ; preds = %while.body
  %5 = load i32, i32* %steps, align 4
  %inc = add i32 %5, 1
  store i32 %inc, i32* %steps, align 4
  br label %if.end

if.end:                                           ; preds = %if.then, %while.body
  %6 = load i32, i32* %n.addr, align 4
  %div = sdiv i32 %6, 2
  store i32 %div, i32* %n.addr, align 4
  br label %while.cond
}
