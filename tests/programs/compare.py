#!/usr/bin/env python3
"""Runs generated loops before and after `loopfacts rewrite --force`, and compares what they do.

Exits 1 if a loop behaves differently, or if fewer than half are rewritten. LOOPFACTS names the binary.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import aimed
import kernels as general

BATCH = 100


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=600).stdout


def behaviour(module: Path, *flags: str) -> list[str]:
    """One hash for each kernel, up to the first that crashes or hangs."""
    binary = module.with_suffix("")
    run("clang-22", *flags, "-w", module, "-o", binary)
    done = subprocess.run(["timeout", "120", binary], stdout=subprocess.PIPE, text=True, check=False)
    return done.stdout.split()


def sizes(module: Path) -> dict[str, int]:
    """Instructions by kernel, leaving out what canonical form adds."""
    functions = re.findall(r"^define [^@]*@(k\d+)\((.*?)^}", module.read_text(), re.MULTILINE | re.DOTALL)
    return {name: len(re.findall(r"^  (?!br label|\S+ = phi)\S", body, re.MULTILINE)) for name, body in functions}


def compare(seed: int, bits: int, options: list[str]) -> tuple[int, list[str]]:
    """How many kernels of the batch are rewritten, and those that behave differently."""
    random, is_aimed, strict, target = Random(seed), seed % 3 == 2, seed % 3 == 0, f"-m{bits}"
    names = [f"k{index}" for index in range(BATCH)]
    kernels = [aimed.kernel(random, name) if is_aimed else general.kernel(random, name, strict) for name in names]
    with tempfile.TemporaryDirectory() as folder:
        source, before, after = (Path(folder, name) for name in ("loops.c", "before.ll", "after.ll"))
        source.write_text(aimed.program(kernels) if is_aimed else general.program(kernels))
        aliasing = "-fstrict-aliasing" if strict else "-fno-strict-aliasing"
        # Without unrolling, the compiler leaves the first iterations for us to peel.
        unrolling = "-funroll-loops" if seed % 4 < 2 else "-fno-unroll-loops"
        run("clang-22", target, "-O2", "-flto=thin", "-w", aliasing, unrolling, "-S", "-emit-llvm", source, "-o", before)
        rewrite: list[str | Path] = [os.environ.get("LOOPFACTS", "loopfacts"), "rewrite", "--force", *options, before, "-o", after]
        subprocess.run(rewrite, check=True, capture_output=True)
        expected, found = behaviour(before, target, "-O0"), behaviour(after, target, "-O2")
        old, new = sizes(before), sizes(after)
    finished = [*expected, "stopped"].index("stopped")
    if finished != BATCH:
        sys.exit(f"seed {seed}: the generator made a loop that does not finish:\n{kernels[finished]}")
    found += ["stopped"]
    different = [f"seed {seed}: {text}" for text, one, other in zip(kernels, expected, found, strict=False) if one != other]
    return sum(new[name] > size for name, size in old.items()), different


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=5000, help=f"rounded up to a multiple of {BATCH}")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch")
    parser.add_argument("--bits", type=int, choices=[32, 64], default=64, help="of a pointer")
    parser.add_argument("--rules", help="a folder of edited rules")
    arguments = parser.parse_args()
    options = ["--rules", arguments.rules] if arguments.rules else []
    seeds = range(arguments.seed, arguments.seed + -(-arguments.programs // BATCH))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda seed: compare(seed, arguments.bits, options), seeds))
    rewritten, total = sum(count for count, _ in results), BATCH * len(seeds)
    different = [text for _, texts in results for text in texts]
    print(*different[:5], f"{total} programs, {rewritten} rewritten, {len(different)} behave differently", sep="\n")
    sys.exit(bool(different) or 2 * rewritten < total)


if __name__ == "__main__":
    main()
