; One debug record of each kind that a copy must treat differently.
define void @f(ptr %a, i64 %n) !dbg !3 {
entry:
  br label %loop, !dbg !7
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ], !dbg !7
    #dbg_value(i64 %i, !5, !DIExpression(), !7)
    #dbg_value(!DIArgList(i64 %i, i64 %n), !6, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value, DW_OP_LLVM_fragment, 0, 32), !7)
  store i64 %i, ptr %a, !dbg !7, !DIAssignID !8
    #dbg_assign(i64 %i, !6, !DIExpression(), !8, ptr %a, !DIExpression(), !7)
  %next = add i64 %i, 1, !dbg !7
    #dbg_value(i64 %next, !5, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !7)
  %more = icmp slt i64 %next, %n, !dbg !7
  br i1 %more, label %loop, label %done, !dbg !7
done:
  ret void, !dbg !7
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !9}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "i", scope: !3, type: !4)
!6 = !DILocalVariable(name: "j", scope: !3, type: !4)
!7 = !DILocation(line: 2, column: 3, scope: !3)
!8 = distinct !DIAssignID()
!9 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
