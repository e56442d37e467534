define void @accesses(ptr %p, ptr %q, i64 %n) {
entry:
  %odd = load i24, ptr %p, align 1      ;+ access(odd, read, p, 3); access_layout(odd, 4, 1)
  store volatile i24 %odd, ptr %q       ;+ access(entry.store, write, q, 3); access_property(entry.store, volatile); operand(entry.store, 1, q)
  %kept = load atomic i8, ptr %p unordered, align 1, !invariant.load !{}, !range !{i8 -4, i8 0, i8 3, i8 9}
  ;+ access_property(kept, atomic); access_property(kept, invariant); value_range(kept, -4, 8)
  %link = load ptr, ptr %p, !nonnull !{}, !noundef !{}, !dereferenceable !{i64 12}
  ;+ value_property(link, nonnull); value_property(link, noundef); dereferenceable(link, 12)
  %lanes = load <vscale x 2 x i8>, ptr %p ;+ access(lanes, read, p, -1); other_type(lanes, scalable)
  %old = atomicrmw add ptr %p, i16 1 seq_cst ;+ access(old, read, p, 2); access(old, write, p, 2)
  %won = cmpxchg ptr %q, i32 0, i32 1 seq_cst seq_cst ;+ access(won, write, q, 4); access_property(won, atomic); other_type(won, aggregate)
  br label %copy                        ;- access_property(odd
copy:
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ;+ access(copy.call, write, p, -1); access(copy.call, read, q, -1); access_length(copy.call, n)
  br label %fill                        ;- access_property(copy.call
fill:
  call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 24, i1 true)
  ;+ access(fill.call, write, p, 24); access_property(fill.call, volatile)
  ret void                              ;- access(fill.call, read
}

define void @types(ptr %p) {
  %member = load i32, ptr %p, !tbaa !10 ;+ type_tag(member, t0); tag_shape(t0, t1, 12, t2, t3)
  ;+ tag_path(t0, t1, 12); tag_path(t0, t4, 4); tag_path(t0, t2, 0); tag_path(t0, t5, 0)
  %newer = load i32, ptr %p, !tbaa !11  ;- type_tag(newer; tag_path(t0, t3
  ret void
}

define void @scopes(ptr %p) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !{!21}) ;+ declares_scope(entry.call, t1)
  %inside = load i8, ptr %p, !alias.scope !{!21, !21}, !llvm.access.group !22
  ;+ access_group(inside, t0); in_alias_scope(inside, t1, t2)
  %outside = load i8, ptr %p, !noalias !{!21}, !llvm.access.group !{!22}
  ;+ access_group(outside, t0); outside_alias_scope(outside, t1)
  ret void                              ;- operand(entry.call
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"inner", !1, i64 0, !2, i64 4}
!4 = !{!"outer", !2, i64 0, !3, i64 8, !1, i64 16}
!5 = !{!0, i64 1, !"char"}
!6 = !{!5, i64 4, !"int"}
!10 = !{!4, !2, i64 12}
!11 = !{!6, !6, i64 0, i64 4}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = distinct !{}
