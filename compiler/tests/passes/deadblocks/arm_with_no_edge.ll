; An arm that lost its edge goes, and the phi with it.
; fires
; count 0: if.then
; count 0: phi

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %if.end

if.then:                                          ; No predecessors!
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
