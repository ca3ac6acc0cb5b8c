; A branch on a literal still has both its edges.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  br i1 false, label %if.then, label %if.end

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
