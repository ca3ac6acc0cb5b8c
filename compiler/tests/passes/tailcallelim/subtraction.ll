; A pending subtraction cannot be reordered.
; holds back
; says: more to do

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp slt i32 %a, 2
  %0 = zext i1 %cmp to i32
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  ret i32 %b

if.end:
  %sub = sub i32 %a, 1
  %call = call i32 @f(i32 %sub, i32 %b)
  %sub1 = sub i32 %a, %call
  ret i32 %sub1
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 5, i32 1)
  ret i32 %call
}
