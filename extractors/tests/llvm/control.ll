;+ function(nest, entry); function_stage(nest, as-is); function_name(nest, nest)
;+ function_property(nest, must-progress); function_property(nest, optimise-size); function_property(nest, skip-scops)
define void @nest(i1 %c, i8 %k) mustprogress minsize optsize "polly.skip.fn" {
entry:
  br label %outer                       ;+ block(entry, nest, entry.br); edge(entry, outer)
done:                                   ;+ edge_counts(done, 2, 0); hidden_entry(done)
  %r = phi i8 [ 1, %latch ], [ 1, %latch ], [ 2, %dead ] ;+ phi_input(r, latch, #1)
  ret void                              ;- integer_constant(#2,; ir_name(dead
outer:                                  ;+ natural_loop(@outer, nest); loop_header(@outer, outer)
  br label %inner                       ;+ dominator_interval(outer, 1, 4); post_dominator_interval(entry, 5, 5)
inner:                                  ;+ loop_parent(@inner, @outer); innermost_loop(inner, @inner)
  br i1 %c, label %inner, label %latch, !llvm.loop !0 ;+ branch(inner, c, inner, latch); operand(inner.br, 0, c)
latch:                                  ;+ immediate_dominator(latch, inner); immediate_post_dominator(inner, latch)
  switch i8 %k, label %outer [ i8 255, label %done  i8 3, label %done ], !prof !1
dead:                                   ;+ switch(latch, k, outer); switch_case(latch, -1, done); switch_case(latch, 3, done)
  br label %done                        ;- operand(latch.switch, 1; hidden_entry(outer; irreducible_edge(latch
}
;+ edge_weight(latch, outer, 4294967295); edge_weight(latch, done, 5)
;+ loop_hint(@inner, mustprogress, 1); loop_hint(@inner, unroll.count, 4); loop_hint(@inner, vectorize.enable, 1)
;+ loop_parallel_group(@inner, t0)
;- loop_hint(@outer
;+ region(outer..done, outer, done); region_parent(inner..latch, outer..done); innermost_region(latch, outer..done)
;- innermost_region(entry, outer

define void @two_entries(i1 %c, ptr %to) {
start:
  br i1 %c, label %ping, label %pong
ping:
  br label %pong
pong:
  br i1 %c, label %ping, label %jump    ;+ irreducible_edge(pong, ping)
jump:
  indirectbr ptr %to, [ label %taken ]  ;+ hidden_entry(taken); operand(jump.indirectbr, 0, to)
taken:
  ret void                              ;- loop_header(@p; operand(jump.indirectbr, 1
}

; Latches that disagree give their loop no hints.
define void @latches(i1 %c) {
begin:
  br label %top
top:
  br i1 %c, label %top, label %other, !llvm.loop !2 ;- loop_hint(@top
other:
  br label %top                         ;+ innermost_loop(other, @top)
}

;+ function_name(1, 1); ir_name(2, 2); instruction(5, 4, load); access(5, read, 0, 1)
@0 = global i8 0
define void @1(i8, i8) {
  br label %4
3:
  unreachable
4:
  %5 = load i8, ptr @0
  ret void
}

!0 = distinct !{!0, !3, !{!"llvm.loop.unroll.count", i32 4}, !{!"llvm.loop.vectorize.enable", i1 true}, !{!"llvm.loop.parallel_accesses", !4}}
!1 = !{!"branch_weights", !"expected", i32 -1, i32 2, i32 3}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.mustprogress"}
!4 = distinct !{}
