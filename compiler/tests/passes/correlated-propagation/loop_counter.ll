; A counter is never negative and stays below its bound.
; fires
; says: always true
; count 1: udiv

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %a1 = phi i32 [ %a3, %if.end ], [ %a, %entry ]
  %i = phi i32 [ %inc, %if.end ], [ 0, %entry ]
  %cmp = icmp slt i32 %i, 10
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %cmp2 = icmp slt i32 %i, 20
  br i1 %cmp2, label %if.then, label %if.end

while.end:
  ret i32 %a1

if.then:
  %div = sdiv i32 %i, 3
  %add = add i32 %a1, %div
  br label %if.end

if.end:
  %a3 = phi i32 [ %add, %if.then ], [ %a1, %while.body ]
  %inc = add i32 %i, 1
  br label %while.cond
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
