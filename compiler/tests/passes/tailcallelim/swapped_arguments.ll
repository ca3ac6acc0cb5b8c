; All the arguments change at once.
; fires
; count 1: = call

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp eq i32 %b, 0
  %0 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  ret i32 %a

if.end:
  %rem = srem i32 %a, %b
  %call = call i32 @f(i32 %b, i32 %rem)
  ret i32 %call
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 84, i32 36)
  ret i32 %call
}
