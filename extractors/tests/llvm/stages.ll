define i32 @unoptimised(i32 %n) noinline optnone {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %test
test:
  %i = load i32, ptr %slot
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  call void @use(ptr null)
  %next = add nsw i32 %i, 1
  store i32 %next, ptr %slot
  br label %test
done:
  ret i32 %i
}

; Its stack slot escapes, so it is no sign of unoptimised code.
define void @optimised(i1 %more) {
entry:
  %slot = alloca i32
  br label %test
test:
  br i1 %more, label %body, label %done
body:
  store i32 0, ptr %slot
  call void @use(ptr %slot)
  br label %test
done:
  ret void
}

define void @straight() {
  ret void
}

declare void @use(ptr)
