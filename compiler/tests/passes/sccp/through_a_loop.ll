; A variable that only a dead branch changes is constant.
; fires
; count 1: ret i32 3

define i32 @f(i32 %a, i32 %b) {
entry:
  br label %while.cond

while.cond:
  %k = phi i32 [ %k3, %if.end ], [ 3, %entry ]
  %a1 = phi i32 [ %dec, %if.end ], [ %a, %entry ]
  %cmp = icmp sgt i32 %a1, 0
  br i1 %cmp, label %while.body, label %while.end

while.body:
  %cmp2 = icmp ne i32 %k, 3
  br i1 %cmp2, label %if.then, label %if.end

while.end:
  ret i32 %k

if.then:
  br label %if.end

if.end:
  %k3 = phi i32 [ 4, %if.then ], [ %k, %while.body ]
  %dec = add i32 %a1, -1
  br label %while.cond
}

define i32 @main() {
entry:
  %call = call i32 @f(i32 7, i32 2)
  %call1 = call i32 @f(i32 -9, i32 4)
  %add = add i32 %call, %call1
  ret i32 %add
}
