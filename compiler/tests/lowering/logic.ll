; ModuleID = 'main'
source_filename = "main"

define i32 @between(i32 %n, i8 %low, i32 %high) {
entry:
  %not = icmp eq i32 %high, 0
  %0 = zext i1 %not to i32
  %tobool = icmp ne i32 %0, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:                                          ; preds = %entry
  ret i32 0

if.end:                                           ; preds = %entry
  %conv = sext i8 %low to i32
  %cmp = icmp sgt i32 %n, %conv
  %1 = zext i1 %cmp to i32
  %tobool1 = icmp ne i32 %1, 0
  br i1 %tobool1, label %and.rhs, label %and.end

and.rhs:                                          ; preds = %if.end
  %cmp2 = icmp slt i32 %n, %high
  %2 = zext i1 %cmp2 to i32
  %tobool3 = icmp ne i32 %2, 0
  br label %and.end

and.end:                                          ; preds = %and.rhs, %if.end
  %3 = phi i1 [ false, %if.end ], [ %tobool3, %and.rhs ]
  %4 = zext i1 %3 to i32
  %tobool4 = icmp ne i32 %4, 0
  br i1 %tobool4, label %lor.end, label %lor.rhs

lor.rhs:                                          ; preds = %and.end
  %cmp5 = icmp eq i32 %n, 0
  %5 = zext i1 %cmp5 to i32
  %tobool6 = icmp ne i32 %5, 0
  br label %lor.end

lor.end:                                          ; preds = %lor.rhs, %and.end
  %6 = phi i1 [ true, %and.end ], [ %tobool6, %lor.rhs ]
  %7 = zext i1 %6 to i32
  ret i32 %7
}
