; The loop may store to the same element.
; holds back
; says: may change it

define i32 @f(i32* %v, i32* %w, i32 %n) {
entry:
  %cmp = icmp sgt i32 %n, 0
  br i1 %cmp, label %preheader, label %while.end

while.body:
  %n1 = phi i32 [ %dec, %while.body ], [ %n, %preheader ]
  %0 = load i32, i32* %4, align 4
  %add = add i32 %0, 1
  %1 = getelementptr inbounds i32, i32* %w, i32 %n1
  store i32 %add, i32* %1, align 4
  %dec = add i32 %n1, -1
  %cmp2 = icmp sgt i32 %dec, 0
  br i1 %cmp2, label %while.body, label %while.end

while.end:
  %2 = getelementptr inbounds i32, i32* %w, i32 1
  %3 = load i32, i32* %2, align 4
  ret i32 %3

preheader:
  %4 = getelementptr inbounds i32, i32* %v, i32 1
  br label %while.body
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
  %call = call i32 @f(i32* %0, i32* %0, i32 3)
  ret i32 %call
}
