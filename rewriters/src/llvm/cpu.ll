; 0 until the processor has been asked, then 1 if it lacks x86-64-v3 and 2 if it has it.
@loopfacts.level = internal global i8 0

define i1 @loopfacts.has.v3() alwaysinline nounwind {
  %known = load atomic i8, ptr @loopfacts.level monotonic, align 1
  %is.new = icmp eq i8 %known, 0
  br i1 %is.new, label %ask, label %answer
ask:
  %asked = call i8 @loopfacts.ask.processor()
  br label %answer
answer:
  %level = phi i8 [ %known, %0 ], [ %asked, %ask ]
  %has = icmp eq i8 %level, 2
  ret i1 %has
}

; It needs no run-time library, and threads that race here store the same answer.
define internal i8 @loopfacts.ask.processor() cold noinline nounwind {
  %leaf0 = call { i32, i32, i32, i32 } @loopfacts.cpuid(i32 0)
  %leaf1 = call { i32, i32, i32, i32 } @loopfacts.cpuid(i32 1)
  %last = extractvalue { i32, i32, i32, i32 } %leaf0, 0
  %has.leaf7 = icmp uge i32 %last, 7
  ; SSE3, SSSE3, SSE4.1, SSE4.2, MOVBE, POPCNT, OSXSAVE and AVX: bits 0, 9, 19, 20, 22, 23, 27 and 28.
  %ecx = extractvalue { i32, i32, i32, i32 } %leaf1, 2
  %basic = and i32 %ecx, u0x18D80201
  %has.basic = icmp eq i32 %basic, u0x18D80201
  %may.ask = and i1 %has.leaf7, %has.basic
  br i1 %may.ask, label %more, label %done
more:
  ; The system saves the XMM and YMM registers.
  %control = call { i32, i32 } asm sideeffect "xgetbv", "={ax},={dx},{cx}"(i32 0)
  %saved = extractvalue { i32, i32 } %control, 0
  %vectors = and i32 %saved, 6
  %has.state = icmp eq i32 %vectors, 6
  ; BMI1, AVX2 and BMI2: bits 3, 5 and 8.
  %leaf7 = call { i32, i32, i32, i32 } @loopfacts.cpuid(i32 7)
  %ebx = extractvalue { i32, i32, i32, i32 } %leaf7, 1
  %wide = and i32 %ebx, u0x128
  %has.wide = icmp eq i32 %wide, u0x128
  ; LZCNT: bit 5.
  %extended = call { i32, i32, i32, i32 } @loopfacts.cpuid(i32 u0x80000001)
  %others = extractvalue { i32, i32, i32, i32 } %extended, 2
  %count = and i32 %others, 32
  %has.count = icmp ne i32 %count, 0
  %has.both = and i1 %has.state, %has.wide
  %has.all = and i1 %has.both, %has.count
  %found = select i1 %has.all, i8 2, i8 1
  br label %done
done:
  %level = phi i8 [ 1, %0 ], [ %found, %more ]
  store atomic i8 %level, ptr @loopfacts.level monotonic, align 1
  ret i8 %level
}

define internal { i32, i32, i32, i32 } @loopfacts.cpuid(i32 %leaf) nounwind {
  %registers = call { i32, i32, i32, i32 } asm "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}"(i32 %leaf, i32 0)
  ret { i32, i32, i32, i32 } %registers
}
