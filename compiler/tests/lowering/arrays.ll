; ModuleID = 'main'
source_filename = "main"

@.str = private local_unnamed_addr constant [4 x i8] c"abc\00"
@.str.1 = private local_unnamed_addr constant [4 x i8] c"%s\0A\00"

declare i32 @printf(i8*, ...)

define i32 @main() {
entry:
  %text = alloca [8 x i8], align 8
  %0 = getelementptr inbounds [8 x i8], [8 x i8]* %text, i32 0, i32 0
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %0, i8* getelementptr inbounds ([4 x i8], [4 x i8]* @.str, i32 0, i32 0), i64 4, i1 true)
  %1 = getelementptr inbounds i8, i8* %0, i32 4
  call void @llvm.memset.p0i8.i64(i8* %1, i8 0, i64 4, i1 true)
  %2 = getelementptr inbounds i8, i8* %0, i32 0
  %3 = load i8, i8* %2, align 1
  %conv = sext i8 %3 to i32
  %add = add i32 %conv, 1
  %conv1 = trunc i32 %add to i8
  %4 = getelementptr inbounds i8, i8* %0, i32 1
  store i8 %conv1, i8* %4, align 1
  %5 = getelementptr inbounds i8, i8* %0, i32 1
  %6 = call i32 (i8*, ...) @printf(i8* getelementptr inbounds ([4 x i8], [4 x i8]* @.str.1, i32 0, i32 0), i8* %5)
  ret i32 0
}

; Function Attrs: argmemonly nocallback nofree nounwind willreturn
declare void @llvm.memcpy.p0i8.p0i8.i64(i8* noalias nocapture writeonly, i8* noalias nocapture readonly, i64, i1 immarg) #0

; Function Attrs: argmemonly nocallback nofree nounwind willreturn writeonly
declare void @llvm.memset.p0i8.i64(i8* nocapture writeonly, i8, i64, i1 immarg) #1

attributes #0 = { argmemonly nocallback nofree nounwind willreturn }
attributes #1 = { argmemonly nocallback nofree nounwind willreturn writeonly }
