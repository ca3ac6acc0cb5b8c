; Two different constants meet, so neither wins.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp sgt i32 %a, 0
  br i1 %cmp, label %if.then, label %if.end

if.then:
  br label %if.end

if.end:
  %k = phi i32 [ 4, %if.then ], [ 3, %entry ]
  ret i32 %k
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
