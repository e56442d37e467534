;+ source(f, f.c, 1, 0); source_folder(f, /src)
define void @f(i64 %n) !dbg !3 {
entry:
  br label %loop, !dbg !DILocation(line: 2, column: 1, scope: !3)
loop:                                   ;+ source(@loop, f.c, 3, 5)
  %i = phi i64 [ 0, %entry ], [ %next, %loop ], !dbg !DILocation(line: 0, scope: !3) ;- source(i,
    #dbg_value(i64 %i, !5, !DIExpression(), !7)
    #dbg_value(i64 %i, !5, !DIExpression(), !7)
    #dbg_value(i64 0, !5, !DIExpression(), !7)
    #dbg_value(i64 %n, !5, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !7)
  ;+ variable_name(i, index)
  ;- variable_name(#0; variable_name(n; instruction(loop.call
  %next = add i64 %i, 1, !dbg !DILocation(line: 20, column: 9, scope: !8, inlinedAt: !7)
  ;+ source(next, /include/g.h, 20, 9); inlined_at(next, 1, f.c, 3, 5)
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %between, !llvm.loop !10
between:
  br label %bare, !dbg !DILocation(line: 7, column: 2, scope: !3)
bare:                                   ;+ source(@bare, f.c, 7, 2)
  br label %bare, !dbg !DILocation(line: 8, column: 2, scope: !3)
}

define void @latin() !dbg !11 {
  ;+ source_checksum(f, /include/g.h, 0123456789abcdef0123456789abcdef)
  ;+ source_path_bytes(latin, �.c, 2f7372632fe92e63)
  ret void
}

!11 = distinct !DISubprogram(name: "latin", file: !12, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!12 = !DIFile(filename: "\E9.c", directory: "/src")
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "index", scope: !3)
!7 = !DILocation(line: 3, column: 5, scope: !3)
!8 = distinct !DISubprogram(name: "g", file: !9, line: 19, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DIFile(filename: "g.h", directory: "/include", checksumkind: CSK_MD5, checksum: "0123456789abcdef0123456789abcdef")
!10 = distinct !{!10, !7}
