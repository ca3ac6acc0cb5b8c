; The returns of the copy meet in a phi.
; fires
; count 0: = call
; count 2: phi

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp sgt i32 %a, %b
  %0 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  ret i32 %a

if.end:
  ret i32 %b
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
