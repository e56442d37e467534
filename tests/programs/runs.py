#!/usr/bin/env python3
"""Runs generated loops before and after they are split into runs, and compares memory, `errno`, calls and panics.

Exits 1 if a loop behaves differently, or if fewer than a third do a run. LOOPFACTS names the binary.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from random import Random

import run_sources
from batches import Outcome, behaviour, compile_source, main, succeed

BATCH = 50


def compare(seed: int, bits: int, options: list[str]) -> Outcome:
    random = Random(seed)
    kinds: list[type[run_sources.Language]] = [run_sources.C, run_sources.Rust, run_sources.C, run_sources.Cpp]
    language = kinds[seed % 4 if bits == 64 else 0](random)
    loops = [language.loop(f"k{index}") for index in range(BATCH)]
    options = [*options, f"--set=split-min-run={random.choice([1, 2, 8])}", *random.choice([[], ["--only=split"]])]
    options += ["--cpu=x86-64-v3"] * (seed % 5 == 4)
    with tempfile.TemporaryDirectory() as folder:
        source, before, after = (Path(folder, name) for name in (f"runs{language.suffix}", "before.bc", "after.bc"))
        source.write_text(language.program(loops))
        flags = compile_source(source, before, random, bits, "-fno-strict-aliasing")
        told = succeed(os.environ.get("LOOPFACTS", "loopfacts"), "rewrite", "--force", "--instrument", *options, before, "-o", after)
        expected = behaviour(before, flags, "-O0")
        found = [*behaviour(after, flags, random.choice(["-O0", "-O2", "-O3"])), "stopped"]
        counts = after.with_suffix(".counts")
        passed = set(re.findall(r"runs\.\w+:(\d+) passed [1-9]", counts.read_text() if counts.exists() else ""))
    if len(expected) != BATCH:
        sys.exit(f"seed {seed}: the generator made a loop that does not finish:\n{loops[len(expected)]}")
    split = {line for line in re.findall(r"runs\.\w+:(\d+):.* into runs", told) if int(line) <= BATCH}
    different = [f"seed {seed}: {text}" for text, one, other in zip(loops, expected, found, strict=False) if one != other]
    return Outcome(len(split), len(split & passed), different)


if __name__ == "__main__":
    main(__doc__, compare, BATCH, least_share=1 / 3)
