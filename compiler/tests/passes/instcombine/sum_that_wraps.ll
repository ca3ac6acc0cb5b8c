; `a + 1 > a` is false for the greatest int.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %add = add i32 %a, 1
  %cmp = icmp sgt i32 %add, %a
  %0 = zext i1 %cmp to i32
  ret i32 %0
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 2147483647, i32 0)
  ret i32 %call
}
