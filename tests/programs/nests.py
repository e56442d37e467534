#!/usr/bin/env python3
"""Runs generated nests before and after `loopfacts rewrite --force`, and compares all memory and every panic.

Exits 1 if a nest behaves differently, or if fewer than a fifth run in strips. LOOPFACTS names the binary.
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
from typing import NamedTuple

import nest_sources

BATCH = 50


class Outcome(NamedTuple):
    reordered: int
    ran: int
    different: list[str]


def run(*command: str | Path, counts: str | Path = "") -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LOOPFACTS_COUNTS": str(counts)}
    return subprocess.run(command, check=False, capture_output=True, text=True, timeout=600, env=environment)


def succeed(*command: str | Path) -> str:
    done = run(*command)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout + done.stderr


def compile_source(source: Path, module: Path, random: Random, bits: int) -> list[str]:
    """Gives the flags that link the module."""
    if source.suffix == ".rs":
        flags = ["--edition=2021", "-O", "-Awarnings", "-Ccodegen-units=1", "-Cdebuginfo=line-tables-only"]
        succeed("rustc", *flags, "-Clinker-plugin-lto", "--emit=llvm-bc", source, "-o", module)
        folder = succeed("rustc", "--print=target-libdir").strip()
        return ["-fPIC", *map(str, Path(folder).glob("libstd-*.so")), f"-Wl,-rpath,{folder}"]
    flags = [f"-m{bits}", "-msse2", "-mfpmath=sse", random.choice(["-O1", "-O2", "-O3"]), "-gline-tables-only"]
    succeed("clang-22", *flags, "-flto=thin", "-w", "-fno-unroll-loops", "-c", source, "-o", module)
    return [f"-m{bits}"]


def behaviour(module: Path, flags: list[str], level: str) -> list[str]:
    """One hash for each nest, up to the first that crashes or hangs."""
    succeed("clang-22", level, "-w", module, *flags, "-o", module.with_suffix(""))
    return run("timeout", "120", module.with_suffix(""), counts=module.with_suffix(".counts")).stdout.split()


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=1000, help=f"rounded up to a multiple of {BATCH}")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch")
    parser.add_argument("--bits", type=int, choices=[32, 64], default=64, help="of a pointer; at 64, a third is Rust")
    parser.add_argument("--rules", help="a folder of edited rules")
    arguments = parser.parse_args()
    options = ["--rules", arguments.rules] if arguments.rules else []
    seeds = range(arguments.seed, arguments.seed + -(-arguments.nests // BATCH))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda seed: compare(seed, arguments.bits, options), seeds))
    reordered, ran = sum(each.reordered for each in outcomes), sum(each.ran for each in outcomes)
    different, total = [text for each in outcomes for text in each.different], BATCH * len(seeds)
    figures = f"{total} nests, {reordered} reordered, {ran} passed a precondition, {len(different)} behave differently"
    print(*different[:5], figures, sep="\n")
    sys.exit(bool(different) or 5 * ran < total)


if __name__ == "__main__":
    main()
