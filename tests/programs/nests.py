#!/usr/bin/env python3
"""Runs generated nests before and after `loopfacts rewrite --force`, and compares all memory and every panic.

Exits 1 if a nest behaves differently, or if fewer than a fifth run in strips. LOOPFACTS names the binary.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from random import Random

import nest_sources
from batches import Outcome, behaviour, compile_source, main, succeed

BATCH = 50


def compare(seed: int, bits: int, options: list[str]) -> Outcome:
    random, is_rust = Random(seed), seed % 3 == 1 and bits == 64
    language = nest_sources.Rust(random) if is_rust else nest_sources.C(random)
    nests = [language.nest(f"k{index}") for index in range(BATCH)]
    # Few lanes, so that short loops have several strips.
    sizes = {"wide-lanes": [3, 8, 100], "narrow-lanes": [2, 3, 4], "rounds": [1, 2, 3]}
    options = options + [f"--set=reorder-{name}={random.choice(values)}" for name, values in sizes.items()]
    options += ["--only=reorder"] * (seed % 2)
    with tempfile.TemporaryDirectory() as folder:
        source, before, after = (Path(folder, name) for name in (f"nests{language.suffix}", "before.bc", "after.bc"))
        # Nest number n stands on line n + 1.
        source.write_text("\n".join(nests) + language.driver(BATCH))
        flags = compile_source(source, before, random, bits)
        told = succeed(os.environ.get("LOOPFACTS", "loopfacts"), "rewrite", "--force", "--instrument", *options, before, "-o", after)
        expected = behaviour(before, flags, "-O0")
        found = [*behaviour(after, flags, "-O2" if seed % 4 < 2 else "-O0"), "stopped"]
        counts = after.with_suffix(".counts")
        passed = set(re.findall(r"nests\.\w+:(\d+) passed [1-9]", counts.read_text() if counts.exists() else ""))
    if len(expected) != BATCH:
        sys.exit(f"seed {seed}: the generator made a nest that does not finish:\n{nests[len(expected)]}")
    reordered = set(re.findall(r"nests\.\w+:(\d+):.* in strips", told))
    different = [f"seed {seed}: {text}" for text, one, other in zip(nests, expected, found, strict=False) if one != other]
    return Outcome(len(reordered), len(reordered & passed), different)


if __name__ == "__main__":
    main(__doc__, compare, BATCH, least_share=1 / 5)
