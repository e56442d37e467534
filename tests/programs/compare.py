#!/usr/bin/env python3
"""Runs generated loops before and after `loopfacts rewrite --force`, and compares what they do.

Exits 1 if a loop behaves differently, or if fewer than half are rewritten. LOOPFACTS names the binary.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from random import Random

import aimed
import kernels as general
from batches import Outcome, behaviour, main, succeed

BATCH = 100


def sizes(module: Path) -> dict[str, int]:
    """Instructions by kernel, leaving out what canonical form adds."""
    functions = re.findall(r"^define [^@]*@(k\d+)\((.*?)^}", module.read_text(), re.MULTILINE | re.DOTALL)
    return {name: len(re.findall(r"^  (?!br label|\S+ = phi)\S", body, re.MULTILINE)) for name, body in functions}


def compare(seed: int, bits: int, options: list[str]) -> Outcome:
    random, is_aimed, strict, target = Random(seed), seed % 3 == 2, seed % 3 == 0, f"-m{bits}"
    names = [f"k{index}" for index in range(BATCH)]
    kernels = [aimed.kernel(random, name) if is_aimed else general.kernel(random, name, strict) for name in names]
    with tempfile.TemporaryDirectory() as folder:
        source, before, after = (Path(folder, name) for name in ("loops.c", "before.ll", "after.ll"))
        source.write_text(aimed.program(kernels) if is_aimed else general.program(kernels))
        aliasing = "-fstrict-aliasing" if strict else "-fno-strict-aliasing"
        # Without unrolling, the compiler leaves the first iterations for us to peel.
        unrolling = "-funroll-loops" if seed % 4 < 2 else "-fno-unroll-loops"
        succeed("clang-22", target, "-O2", "-flto=thin", "-w", aliasing, unrolling, "-S", "-emit-llvm", source, "-o", before)
        succeed(os.environ.get("LOOPFACTS", "loopfacts"), "rewrite", "--force", *options, before, "-o", after)
        expected, found = behaviour(before, [target], "-O0"), behaviour(after, [target], "-O2")
        old, new = sizes(before), sizes(after)
    finished = [*expected, "stopped"].index("stopped")
    if finished != BATCH:
        sys.exit(f"seed {seed}: the generator made a loop that does not finish:\n{kernels[finished]}")
    found += ["stopped"]
    different = [f"seed {seed}: {text}" for text, one, other in zip(kernels, expected, found, strict=False) if one != other]
    return Outcome(sum(new[name] > size for name, size in old.items()), None, different)


if __name__ == "__main__":
    main(__doc__, compare, BATCH, least_share=1 / 2)
