; A loop that tests at its end is left alone.
; holds back

define i32 @f(i32 %a, i32 %b) {
entry:
  %cmp = icmp sgt i32 %a, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %s = phi i32 [ %add, %while.body ], [ 0, %entry ]
  %a1 = phi i32 [ %dec, %while.body ], [ %a, %entry ]
  %add = add i32 %s, %b
  %dec = add i32 %a1, -1
  %cmp2 = icmp sgt i32 %dec, 0
  br i1 %cmp2, label %while.body, label %while.end

while.end:
  %s3 = phi i32 [ %add, %while.body ], [ 0, %entry ]
  ret i32 %s3
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
