; The load runs whenever the loop is entered.
; fires
; says: hoisted out

define i32 @f(i32* %v, i32 %n) {
entry:
  %cmp = icmp sgt i32 %n, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %s = phi i32 [ %add, %while.body ], [ 0, %entry ]
  %n1 = phi i32 [ %dec, %while.body ], [ %n, %entry ]
  %0 = getelementptr inbounds i32, i32* %v, i32 1
  %1 = load i32, i32* %0, align 4
  %add = add i32 %s, %1
  %dec = add i32 %n1, -1
  %cmp2 = icmp sgt i32 %dec, 0
  br i1 %cmp2, label %while.body, label %while.end

while.end:
  %s3 = phi i32 [ %add, %while.body ], [ 0, %entry ]
  ret i32 %s3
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
  %call = call i32 @f(i32* %0, i32 3)
  ret i32 %call
}
