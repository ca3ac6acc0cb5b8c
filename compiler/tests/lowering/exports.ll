; ModuleID = 'main'
source_filename = "main"

define dso_local void @put(i32* %a, i8 %value) {
entry:
  %conv = sext i8 %value to i32
  %0 = getelementptr inbounds i32, i32* %a, i32 0
  store i32 %conv, i32* %0, align 4
  ret void
}

define dso_local void @put_(i32* %a, i8* %value) {
entry:
  %0 = load i8, i8* %value, align 1
  call void @put(i32* %a, i8 %0)
  ret void
}
