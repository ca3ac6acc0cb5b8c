; The callee reads the caller's array while it fills its own.
; holds back
; says: arrays

define i32 @f(i32* %v, i32 %n) {
entry:
  %w = alloca [1 x i32], align 8
  %0 = getelementptr inbounds [1 x i32], [1 x i32]* %w, i32 0, i32 0
  %1 = getelementptr inbounds i32, i32* %0, i32 0
  store i32 %n, i32* %1, align 4
  %cmp = icmp eq i32 %n, 0
  %2 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %2, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %3 = getelementptr inbounds i32, i32* %v, i32 0
  %4 = load i32, i32* %3, align 4
  ret i32 %4

if.end:
  %sub = sub i32 %n, 1
  %call = call i32 @f(i32* %0, i32 %sub)
  ret i32 %call
}

define i32 @main() {
entry:
  %v = alloca [1 x i32], align 8
  %0 = getelementptr inbounds [1 x i32], [1 x i32]* %v, i32 0, i32 0
  %1 = getelementptr inbounds i32, i32* %0, i32 0
  store i32 9, i32* %1, align 4
  %call = call i32 @f(i32* %0, i32 3)
  ret i32 %call
}
