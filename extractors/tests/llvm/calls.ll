declare i8 @anything()
declare range(i8 0, 10) i8 @reads(ptr nocapture readonly) memory(read, inaccessiblemem: none) nounwind willreturn
declare noalias ptr @allocates(ptr returned) memory(inaccessiblemem: readwrite) convergent
declare i8 @copies(ptr byval(i64) readnone) memory(none)

define i8 @calls(ptr %p, ptr %f) {
entry:
  %any = call i8 @anything()            ;+ call(any, direct); callee_name(any, anything)
  ;+ call_effect(any, argument, read); call_effect(any, inaccessible, write); call_effect(any, other, write)
  ;- operand(any; call_property(any
  %pure = call range(i8 5, 20) i8 @reads(ptr %p) cold
  ;+ call_effect(pure, argument, read); call_effect(pure, other, read); value_range(pure, 5, 9)
  ;+ call_property(pure, no-unwind); call_property(pure, will-return); call_property(pure, cold)
  ;+ call_argument_property(pure, 0, no-capture); call_argument_property(pure, 0, no-write)
  ;- call_effect(pure, inaccessible; call_effect(pure, other, write; call_argument_property(pure, 0, no-read
  %narrow = call i8 @reads(ptr %p) memory(argmem: readwrite) ;+ call_effect(narrow, argument, read)
  ;- call_effect(narrow, other; call_effect(narrow, argument, write
  %new = call ptr @allocates(ptr %p)    ;+ value_property(new, noalias); call_property(new, convergent); call_argument_property(new, 0, returned)
  %copy = call i8 @copies(ptr byval(i64) %p) ;+ call_effect(copy, argument, read)
  ;- call_argument_property(copy, 0, no-read; call_effect(copy, argument, write
  %bundled = call i8 @reads(ptr %p) [ "any"(ptr %f) ]
  ;+ call_property(bundled, bundles); call_effect(bundled, other, write); operand(bundled, 1, f)
  ;- call_argument_property(bundled, 0, no-write
  %mistyped = call i8 @reads(i64 0)     ;+ call(mistyped, indirect); call_effect(mistyped, other, write)
  %code = call i8 asm sideeffect "", "=r"() ;+ call(code, assembly); call_property(code, side-effect)
  %pair = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 1, i8 2)
  ;+ call(pair, intrinsic); intrinsic(pair, sadd.with.overflow); call_property(pair, speculatable)
  ;- call_effect(pair; operand(code
  %last = musttail call i8 %f(ptr %p, ptr %p) ;+ call(last, indirect); operand(last, 2, f); call_property(last, must-tail)
  ret i8 %last
}

define void @unwinds() personality ptr null {
entry:
  %got = invoke i8 @anything() to label %fine unwind label %caught ;+ block(entry, unwinds, got); edge(entry, caught)
fine:
  ret void                              ;- operand(got
caught:
  %error = landingpad i8 cleanup        ;+ instruction(error, caught, landingpad)
  resume i8 %error
}
