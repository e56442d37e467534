target datalayout = "e-i64:64"
target triple = "x86_64-unknown-linux-gnu" ;+ module_target(, x86_64-unknown-linux-gnu)

%entry = type { i8, ptr, [2 x double] }
@text = private constant [5 x i8] c"a\00\FF\22\00" ;+ initial_string(text, 0, a\x00\xff"); global_linkage(text, private)
@outside = external global i32                  ;+ module_global(outside, , outside, variable)
;- global_definition(outside; module_global(llvm; initial_integer(entries, 32; initial_float(entries, 16
@entries = weak_odr global [2 x %entry] [
  %entry { i8 -1, ptr @user, [2 x double] [double 0.0, double 1.5] },
  %entry { i8 0, ptr getelementptr (i8, ptr @text, i64 3), [2 x double] undef }]
;+ global_definition(entries, 64); global_type(entries, [2 x %entry]); global_linkage(entries, weak_odr)
;+ initial_integer(entries, 0, 1, -1); initial_address(entries, 8, user, 0); initial_float(entries, 24, 8, 1.5)
;+ initial_address(entries, 40, text, 3)
@one = global %entry zeroinitializer            ;+ global_type(one, %entry)
@second = alias i8, getelementptr (i8, ptr @entries, i64 32) ;+ initial_address(second, 0, entries, 32)
@relative = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
;+ initial_address(relative, 0, text, 0)

define { ptr, i64 } @user(float %x) !dbg !3 {   ;+ library_file(user, /usr/include/s.h); global_definition(user, 0)
  %size = call float @llvm.fabs.f32(float %x)
  %small = fcmp ult float %size, 0.25           ;+ float_comparison(small, ult, size, #other); float_constant(#other, 0.25)
  %tag = load i8, ptr @one, !tbaa !20           ;+ tag_name(t1, entry); tag_name(t2, char)
  ret { ptr, i64 } { ptr @text, i64 4 }         ;+ constant_global(#other, text)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "/usr/include/s.h", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "user", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{!5})
!5 = !DIDerivedType(tag: DW_TAG_typedef, name: "entry", baseType: !6)
!6 = distinct !DICompositeType(tag: DW_TAG_structure_type, size: 256, elements: !{!7})
!7 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !6, baseType: !8, size: 64, offset: 64)
!8 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64)
;+ struct_field(, entry, 8, 8, next, entry*)
!20 = !{!21, !22, i64 0}
!21 = !{!"entry", !22, i64 0}
!22 = !{!"char", !23, i64 0}
!23 = !{!"root"}
