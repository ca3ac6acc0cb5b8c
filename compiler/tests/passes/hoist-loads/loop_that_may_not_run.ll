; The subscript is out of bounds when the loop does not run.
; holds back
; says: may not read it

define i32 @f(i32* %v, i32 %n) {
entry:
  %sub = add i32 %n, -1
  %0 = getelementptr inbounds i32, i32* %v, i32 %sub
  br label %while.cond

while.cond:
  %s = phi i32 [ %add, %while.body ], [ 0, %entry ]
  %i = phi i32 [ %inc, %while.body ], [ 0, %entry ]
  %cmp = icmp slt i32 %i, %n
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %1 = load i32, i32* %0, align 4
  %add = add i32 %s, %1
  %inc = add i32 %i, 1
  br label %while.cond

while.end:
  ret i32 %s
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
  %call = call i32 @f(i32* %0, i32 0)
  ret i32 %call
}
