; Each array keeps a value from one pass to the next.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %v = alloca [1 x i32], align 8
  %0 = getelementptr inbounds [1 x i32], [1 x i32]* %v, i32 0, i32 0
  %w = alloca [1 x i32], align 8
  %1 = getelementptr inbounds [1 x i32], [1 x i32]* %w, i32 0, i32 0
  br label %while.cond

while.cond:
  %a1 = phi i32 [ %a7, %if.end6 ], [ %a, %entry ]
  %i = phi i32 [ %inc, %if.end6 ], [ 0, %entry ]
  %cmp = icmp slt i32 %i, 3
  %2 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %2, 0
  br i1 %tobool, label %while.body, label %while.end

while.body:
  %tobool2 = icmp ne i32 %i, 0
  br i1 %tobool2, label %if.then, label %if.end

while.end:
  ret i32 %a1

if.then:
  %3 = getelementptr inbounds i32, i32* %0, i32 0
  %4 = load i32, i32* %3, align 4
  %add = add i32 %a1, %4
  br label %if.end

if.end:
  %a3 = phi i32 [ %add, %if.then ], [ %a1, %while.body ]
  %5 = getelementptr inbounds i32, i32* %0, i32 0
  store i32 %i, i32* %5, align 4
  %tobool4 = icmp ne i32 %i, 0
  br i1 %tobool4, label %if.then5, label %if.end6

if.then5:
  %6 = getelementptr inbounds i32, i32* %1, i32 0
  %7 = load i32, i32* %6, align 4
  %mul = mul i32 %a3, %7
  br label %if.end6

if.end6:
  %a7 = phi i32 [ %mul, %if.then5 ], [ %a3, %if.end ]
  %8 = getelementptr inbounds i32, i32* %1, i32 0
  store i32 5, i32* %8, align 4
  %inc = add i32 %i, 1
  br label %while.cond
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  ret i32 %call
}
