; The fixed part of an instrumented module's report. counters.rs adds the strings and @loopfacts.lines.

@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @loopfacts.report, ptr null }]

declare ptr @getenv(ptr)
declare ptr @fopen(ptr, ptr)
declare i32 @fileno(ptr)
declare i32 @fclose(ptr)
declare i32 @dprintf(i32, ptr, ...)

define internal void @loopfacts.report() {
entry:
  %path = call ptr @getenv(ptr @loopfacts.setting)
  %unset = icmp eq ptr %path, null
  br i1 %unset, label %to_stderr, label %open
open:
  %file = call ptr @fopen(ptr %path, ptr @loopfacts.mode)
  %failed = icmp eq ptr %file, null
  br i1 %failed, label %to_stderr, label %to_file
to_file:
  %fd = call i32 @fileno(ptr %file)
  call void @loopfacts.lines(i32 %fd)
  call i32 @fclose(ptr %file)
  ret void
to_stderr:
  call void @loopfacts.lines(i32 2)
  ret void
}

; One write per line, so that processes that share the file do not mix their lines.
define internal void @loopfacts.line(i32 %fd, ptr %label, ptr %counts) noinline {
entry:
  %second = getelementptr i64, ptr %counts, i64 1
  %passed = load atomic volatile i64, ptr %counts monotonic, align 8
  %failed = load atomic volatile i64, ptr %second monotonic, align 8
  %either = or i64 %passed, %failed
  %idle = icmp eq i64 %either, 0
  br i1 %idle, label %done, label %print
print:
  call i32 (i32, ptr, ...) @dprintf(i32 %fd, ptr @loopfacts.format, ptr %label, i64 %passed, i64 %failed)
  br label %done
done:
  ret void
}
