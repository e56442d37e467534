"""What the generators share: building and running a batch of functions, and the command line."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple


class Outcome(NamedTuple):
    rewritten: int
    # Of those, how many have passed a precondition, if that was counted.
    ran: int | None
    different: list[str]


def run(*command: str | Path, counts: str | Path = "") -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LOOPFACTS_COUNTS": str(counts)}
    return subprocess.run(command, check=False, capture_output=True, text=True, timeout=600, env=environment)


def succeed(*command: str | Path) -> str:
    done = run(*command)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout + done.stderr


def compile_source(source: Path, module: Path, random: Random, bits: int, *c_flags: str) -> list[str]:
    """Gives the flags that link the module."""
    if source.suffix == ".rs":
        flags = ["--edition=2021", "-O", "-Awarnings", "-Ccodegen-units=1", "-Cdebuginfo=line-tables-only"]
        succeed("rustc", *flags, "-Clinker-plugin-lto", "--emit=llvm-bc", source, "-o", module)
        folder = succeed("rustc", "--print=target-libdir").strip()
        return ["-fPIC", *map(str, Path(folder).glob("libstd-*.so")), f"-Wl,-rpath,{folder}"]
    flags = [f"-m{bits}", "-msse2", "-mfpmath=sse", random.choice(["-O1", "-O2", "-O3"]), "-gline-tables-only", *c_flags]
    succeed("clang-22", *flags, "-flto=thin", "-w", "-fno-unroll-loops", "-c", source, "-o", module)
    return [f"-m{bits}", "-lm", *["-lstdc++"] * (source.suffix == ".cpp")]


def behaviour(module: Path, flags: list[str], level: str) -> list[str]:
    """One hash for each function, up to the first that crashes or hangs."""
    succeed("clang-22", level, "-w", module, *flags, "-o", module.with_suffix(""))
    return run("timeout", "120", module.with_suffix(""), counts=module.with_suffix(".counts")).stdout.split()


def main(about: str | None, compare: Callable[[int, int, list[str]], Outcome], batch: int, least_share: float) -> None:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--programs", type=int, default=50 * batch, help=f"rounded up to a multiple of {batch}")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch")
    parser.add_argument("--bits", type=int, choices=[32, 64], default=64, help="of a pointer; at 32, all is C")
    parser.add_argument("--rules", help="a folder of edited rules")
    arguments = parser.parse_args()
    options = ["--rules", arguments.rules] if arguments.rules else []
    seeds = range(arguments.seed, arguments.seed + -(-arguments.programs // batch))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda seed: compare(seed, arguments.bits, options), seeds))
    rewritten, counts = sum(each.rewritten for each in outcomes), [each.ran for each in outcomes if each.ran is not None]
    different, total = [text for each in outcomes for text in each.different], batch * len(seeds)
    ran = f"{sum(counts)} passed a precondition, " * bool(counts)
    print(*different[:5], f"{total} programs, {rewritten} rewritten, {ran}{len(different)} behave differently", sep="\n")
    sys.exit(bool(different) or (sum(counts) if counts else rewritten) < least_share * total)
