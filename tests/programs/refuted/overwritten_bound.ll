; Loops that can overwrite their own bounds. The plans beside this file are those of release a7c3d85, which miscompiled both.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define dso_local i32 @by_index(ptr noundef readonly captures(none) %s, ptr noundef writeonly captures(none) %a, i32 noundef %start) local_unnamed_addr #0 {
entry:
  %0 = load i32, ptr %s, align 4, !tbaa !10
  %cmp.not5 = icmp eq i32 %start, %0
  br i1 %cmp.not5, label %for.end, label %for.body.lr.ph

for.body.lr.ph:
  %value = getelementptr inbounds nuw i8, ptr %s, i64 4
  %1 = sext i32 %start to i64
  %.pre = load i32, ptr %value, align 4, !tbaa !12
  br label %for.body

for.body:
  %indvars.iv = phi i64 [ %1, %for.body.lr.ph ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %indvars.iv
  store i32 %.pre, ptr %arrayidx, align 4, !tbaa !6
  %indvars.iv.next = add nsw i64 %indvars.iv, 3
  %2 = load i32, ptr %s, align 4, !tbaa !10
  %3 = trunc nsw i64 %indvars.iv.next to i32
  %cmp.not = icmp eq i32 %2, %3
  br i1 %cmp.not, label %for.end.loopexit, label %for.body, !llvm.loop !13

for.end.loopexit:
  %.lcssa = phi i32 [ %2, %for.body ]
  br label %for.end

for.end:
  %i.0.lcssa = phi i32 [ %start, %entry ], [ %.lcssa, %for.end.loopexit ]
  ret i32 %i.0.lcssa
}

define dso_local ptr @by_pointer(ptr noundef readonly captures(none) %c, ptr noundef writeonly captures(address, ret: address, provenance) %p) local_unnamed_addr #0 {
entry:
  %0 = load ptr, ptr %c, align 8, !tbaa !15
  %cmp.not5 = icmp eq ptr %p, %0
  br i1 %cmp.not5, label %for.end, label %for.body.lr.ph

for.body.lr.ph:
  %value = getelementptr inbounds nuw i8, ptr %c, i64 8
  %.pre = load ptr, ptr %value, align 8, !tbaa !19
  br label %for.body

for.body:
  %p.addr.06 = phi ptr [ %p, %for.body.lr.ph ], [ %incdec.ptr, %for.body ]
  store ptr %.pre, ptr %p.addr.06, align 8, !tbaa !20
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %p.addr.06, i64 8
  %1 = load ptr, ptr %c, align 8, !tbaa !15
  %cmp.not = icmp eq ptr %incdec.ptr, %1
  br i1 %cmp.not, label %for.end.loopexit, label %for.body, !llvm.loop !21

for.end.loopexit:
  %incdec.ptr.lcssa = phi ptr [ %incdec.ptr, %for.body ]
  br label %for.end

for.end:
  %p.addr.0.lcssa = phi ptr [ %p, %entry ], [ %incdec.ptr.lcssa, %for.end.loopexit ]
  ret ptr %p.addr.0.lcssa
}

attributes #0 = { nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.module.flags = !{!0, !1, !2, !3, !4}
!llvm.errno.tbaa = !{!6}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{i32 1, !"EnableSplitLTOUnit", i32 0}
!6 = !{!7, !7, i64 0}
!7 = !{!"int", !8, i64 0}
!8 = !{!"omnipotent char", !9, i64 0}
!9 = !{!"Simple C/C++ TBAA"}
!10 = !{!11, !7, i64 0}
!11 = !{!"span", !7, i64 0, !7, i64 4}
!12 = !{!11, !7, i64 4}
!13 = distinct !{!13, !14}
!14 = !{!"llvm.loop.mustprogress"}
!15 = !{!16, !17, i64 0}
!16 = !{!"cursor", !17, i64 0, !18, i64 8}
!17 = !{!"any p2 pointer", !18, i64 0}
!18 = !{!"any pointer", !8, i64 0}
!19 = !{!16, !18, i64 8}
!20 = !{!18, !18, i64 0}
!21 = distinct !{!21, !14}
