; The store after the loop is in the scope that the last iteration declared.
define void @edges(ptr %a, ptr %b, i64 %n) {
entry:
  %last = add nsw i64 %n, -1
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %value = load i32, ptr %from, !noalias !0
  %is.last = icmp eq i64 %i, %last
  %chosen = select i1 %is.last, i32 0, i32 %value
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %chosen, ptr %to, !alias.scope !0
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %after
after:
  store i32 77, ptr %to, !alias.scope !0
  br label %done
done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
