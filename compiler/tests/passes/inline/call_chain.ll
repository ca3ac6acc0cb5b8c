; A function is removed when its only call is inlined, unless self-inlining has copied that call.
; fires
; count 0: @inner
; count 0: @outer
; count 1: define i32 @leaf
define i32 @inner(i32 %n) {
  %sum = add i32 %n, 1
  ret i32 %sum
}

define i32 @outer(i32 %n) {
  %result = call i32 @inner(i32 %n)
  ret i32 %result
}

define i32 @leaf(i32 %n) {
  %difference = sub i32 %n, 1
  ret i32 %difference
}

define i32 @count_down(i32 %n) {
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %done, label %recurse
recurse:
  %next = call i32 @leaf(i32 %n)
  %result = call i32 @count_down(i32 %next)
  ret i32 %result
done:
  ret i32 7
}

define i32 @main() {
  %start = call i32 @outer(i32 4)
  %result = call i32 @count_down(i32 %start)
  ret i32 %result
}
