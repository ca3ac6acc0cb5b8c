; The branch protects a division.
; holds back
; says: may divide by zero

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp ne i32 %b, 0
  br i1 %cmp, label %if.then, label %if.end

if.then:
  %div = sdiv i32 %a, %b
  br label %if.end

if.end:
  %a1 = phi i32 [ %div, %if.then ], [ %a, %entry ]
  ret i32 %a1
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 0)
  ret i32 %call
}
