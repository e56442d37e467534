#!/usr/bin/env python3
"""Runs guarded loops before and after predication, with guards lowered to branches.

The rewritten loop must deoptimise whenever the original does, give the same result when it does
not, and not deoptimise on inputs well within range. LOOPFACTS names the binary.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

UP = [(1, "ult"), (1, "ule"), (1, "slt"), (1, "sle"), (1, "ne"), (2, "ult")]
DOWN = [(-1, "ugt"), (-1, "uge"), (-1, "sgt"), (-1, "sge"), (-1, "ne")]
INDEXES = ["add i32 %i, 0", "add i32 %i, {step}", "add i32 %i, %offset", "load i32, ptr @index"]
CHECKS = [
    "%ok = icmp ult i32 %index, %length",
    "%ok = icmp ugt i32 %length, %index",
    "%x = icmp ult i32 %index, %length\n%y = icmp ult i32 %index, %other\n%ok = and i1 %x, %y",
]
DEOPTIMISE = '%r = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]\nret i32 %r'
WIDENABLE = "%wc = call i1 @llvm.experimental.widenable.condition()"
# What goes ahead of the loop, and what guards its body.
FORMS = [
    ("br label %before", 'call void (i1, ...) @llvm.experimental.guard(i1 %ok) [ "deopt"() ]\nbr label %body'),
    ("br label %before", f"{WIDENABLE}\n%go = and i1 %ok, %wc\nbr i1 %go, label %body, label %bail"),
    (f"{WIDENABLE}\nbr i1 %wc, label %before, label %early", "br i1 %ok, label %body, label %bail"),
]

DRIVER = """
#include <setjmp.h>
#include <stdio.h>
static jmp_buf back;
int __llvm_deoptimize(void) { longjmp(back, 1); }
int main(void) {
  static const int ns[] = {-1, 0, 1, 2, 3, 9, 10, 11, 1 << 31}, lengths[] = {0, 1, 9, 10, 11, 100};
  for (unsigned f = 0; f < sizeof loops / sizeof *loops; f++)
    for (int n = 0; n < 9; n++) for (int length = 0; length < 6; length++)
      for (int other = 2; other < 6; other += 3) for (int offset = -1; offset < 3; offset++) {
        int easy = ns[n] > 2 && lengths[length] == 100 && lengths[other] == 100 && offset >= 0;
        /* With an index that stands still, nothing but the count would end a long loop. */
        if (still[f] && ns[n] < 3) continue;
        if (setjmp(back)) printf("%u %d deoptimised\\n", f, easy);
        else printf("%u %d %d\\n", f, easy, loops[f](ns[n], lengths[length], lengths[other], offset));
      }
}
"""


def loops() -> list[str]:
    shapes = itertools.product(FORMS, UP + DOWN, ["%i", "%next"], INDEXES, CHECKS)
    return [
        f"""define i32 @f{number}(i32 %n, i32 %length, i32 %other, i32 %offset) {{
{ahead}
before:
br label %loop
loop:
%i = phi i32 [ {"0" if step > 0 else "%n"}, %before ], [ %next, %body ]
%index = {index.format(step=step)}
{check}
{guard}
body:
%next = add i32 %i, {step}
%more = icmp {latch} i32 {tested}, {"%n" if step > 0 else "2"}
br i1 %more, label %loop, label %done
done:
ret i32 %i
bail:
{DEOPTIMISE}
early:
{DEOPTIMISE.replace("%r", "%s")}
}}
"""
        for number, ((ahead, guard), (step, latch), tested, index, check) in enumerate(shapes)
    ]


def outcomes(module: Path, driver: Path) -> list[str]:
    lowering = "-passes=function(lower-guard-intrinsic,lower-widenable-condition)"
    text = subprocess.run(["opt-22", lowering, "-S", module], check=True, capture_output=True, text=True).stdout
    for intrinsic in ("llvm.experimental.deoptimize.i32", "llvm.experimental.deoptimize"):
        text = text.replace(intrinsic, "__llvm_deoptimize")
    module.write_text(text.replace(' [ "deopt"() ]', ""))
    program = module.with_suffix("")
    subprocess.run(["clang-22", "-w", module, driver, "-o", program], check=True)
    return subprocess.run([program], check=True, capture_output=True, text=True, timeout=120).stdout.splitlines()


def main() -> None:
    functions = loops()
    names = ", ".join(f"f{number}" for number in range(len(functions)))
    still = ", ".join(str(int("@index" in text)) for text in functions)
    with tempfile.TemporaryDirectory() as folder:
        before, after, driver = (Path(folder, name) for name in ("before.ll", "after.ll", "driver.c"))
        before.write_text("@index = global i32 1\n" + "".join(functions))
        declarations = f"typedef int loop(int, int, int, int); loop {names};"
        driver.write_text(f"{declarations} loop *loops[] = {{{names}}}; char still[] = {{{still}}};{DRIVER}")
        rewrite = [os.environ.get("LOOPFACTS", "loopfacts"), "rewrite", "--force", "--only", "predicate"]
        subprocess.run([*rewrite, before, "-o", after], check=True, capture_output=True)
        moving = [text for text in functions if "@index" not in text]
        widened = sum("freeze" in text for text in after.read_text().split("\ndefine "))
        pairs = list(zip(outcomes(before, driver), outcomes(after, driver), strict=True))
    for old, new in pairs:
        number, easy, result = new.split()
        if (result == "deoptimised" and easy == "1") or (result != "deoptimised" and old != new):
            sys.exit(f"expected '{old}', got '{new}':\n{functions[int(number)]}")
    print(f"{len(functions)} loops, {widened} widened, {len(pairs)} runs agree")
    sys.exit(widened < len(moving))


if __name__ == "__main__":
    main()
