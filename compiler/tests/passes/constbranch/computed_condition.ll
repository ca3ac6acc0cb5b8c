; A condition that is not yet folded stays.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %tobool = icmp ne i32 1, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  br label %if.end

if.end:
  %a1 = phi i32 [ %b, %if.then ], [ %a, %entry ]
  ret i32 %a1
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
