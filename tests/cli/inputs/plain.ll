; No debug information, unnamed blocks, and a name that a spreadsheet would run.
define void @"=sum(A1),\1B[31m"(ptr %0, ptr %1) {
  br label %3
3:
  %4 = phi i64 [ 0, %2 ], [ %7, %3 ]
  %5 = load i32, ptr %1
  %6 = getelementptr inbounds i32, ptr %0, i64 %4
  store i32 %5, ptr %6
  %7 = add nuw nsw i64 %4, 1
  %8 = icmp eq i64 %7, 100
  br i1 %8, label %9, label %3
9:
  ret void
}
