; A parameter may be subscripted from the middle, so p[i] and p[i + 1] share a sign extension.
; A masked subscript cannot be negative.
; fires
; count 1: sext
; count 1: zext
; says: cannot be negative

define i32 @f(i32* %p, i32 %i) {
entry:
  %own = getelementptr inbounds i32, i32* %p, i32 %i
  store i32 5, i32* %own
  %after = add i32 %i, 1
  %next = getelementptr inbounds i32, i32* %p, i32 %after
  store i32 7, i32* %next
  %low = and i32 %i, 1
  %masked = getelementptr inbounds i32, i32* %p, i32 %low
  store i32 9, i32* %masked
  %kept = load i32, i32* %p
  ret i32 %kept
}

define i32 @main() {
entry:
  %a = alloca [4 x i32]
  %middle = getelementptr inbounds [4 x i32], [4 x i32]* %a, i32 0, i32 2
  %call = call i32 @f(i32* %middle, i32 -1)
  ret i32 %call
}
