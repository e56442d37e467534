#!/usr/bin/env python3
"""Generates functions in C, C++ and Rust, and compares what they do before and after they are rewritten.

The seed of a batch decides its family, its language and how it is built. Exits 1 if a function behaves
differently, or if too few are rewritten. LOOPFACTS names the binary.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from builds import (
    REWRITES,
    STOPPED,
    Broken,
    Way,
    hashes,
    succeed,
    through_rewrite,
    through_wrapper,
    to_module,
    to_program,
)
from families import FAMILIES
from shrink import Tape, shrink

BATCH = 100
LANGUAGES = {"c": "C", "cpp": "C++", "rs": "Rust"}
COLUMNS = {"functions": "Functions", "any": "Rewritten", **{name: f"`{name}`" for name in REWRITES}}
COLUMNS |= {"several": "Several", "wrapped": "Loops that wrappers rewrote", "different": "Different"}
Result = tuple[str, Counter[str], list[str]]
"""The row that a batch belongs to, its counts, and what went wrong."""


def choose_way(random: Random, arguments: argparse.Namespace, suffix: str) -> Way:
    bits = random.choices([64, 32], [3, suffix != ".rs"])[0]
    mode = random.choices(["forced", "default", "forced-wrapper", "wrapper"], [76, 16, 4, 4])[0]
    mode, is_wide = arguments.mode or mode, random.random() < 0.05
    first_level = random.choice(["-O2", "-O3", *["-O1"] * ("wrapper" not in mode)])
    # Unoptimised code shows a wrong plan as well, unless the plan's marks only mislead the optimiser.
    last_level = random.choices(["-O0", "-O1", "-O2", "-O3"], [10, 4, 4, 2])[0]
    # Without unrolling, the compiler leaves the first iterations for us to peel.
    flags = [
        random.choice(["-fno-unroll-loops", "-fno-unroll-loops", "-funroll-loops"]),
        f"-DSEED={random.randrange(1000)}",
    ]
    return Way(
        arguments.bits or bits,
        "forced" in mode,
        "wrapper" in mode,
        first_level,
        arguments.level or last_level,
        flags,
        {},
        is_wide,
        arguments.rules,
    )


def compare(
    text: str, suffix: str, way: Way, seconds: int, keep: Path | None = None
) -> tuple[list[str], list[str], Counter[str]]:
    """What the plain program and the rewritten one print."""
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "loops" + suffix)).write_text(text)
        module = to_module(source, way)
        if keep:
            keep.write_bytes(module.read_bytes())
        expected = hashes(to_program(module, source, way, "-O0"), seconds)
        if expected == [STOPPED]:
            return expected, expected, Counter()
        program, counts = through_wrapper(source, way) if way.is_wrapped else through_rewrite(module, source, way)
        return expected, hashes(program, 2 * seconds), counts


def differences(expected: list[str], found: list[str]) -> list[int]:
    return [at for at, (one, other) in enumerate(zip(expected, found, strict=False)) if one not in (other, STOPPED)]


def batch(seed: int, arguments: argparse.Namespace) -> Result:
    random = Random(seed)
    kinds = {(name, suffix): weight for name in arguments.family for suffix, weight in FAMILIES[name][1].items()}
    kinds = {
        kind: weight
        for kind, weight in kinds.items()
        if arguments.language in (None, kind[1][1:]) and (kind[1], arguments.bits) != (".rs", 32)
    }
    [(name, suffix)] = random.choices(list(kinds), list(kinds.values()))
    family, way = FAMILIES[name][0](random, suffix), choose_way(random, arguments, suffix)
    way.c_flags += family.c_flags
    # Splitting overrules other rewrites, and would hide their plans.
    way.settings = family.settings | {"apply-split": int(seed % 4 < 3 or name == "runs")} if way.is_forced else {}
    tapes = [Tape(random) for _ in range(BATCH)]
    functions = [family.function(tape, f"k{index}") for index, tape in enumerate(tapes)]
    expected, found, counts = compare(family.program(functions), suffix, way, 20, arguments.keep)
    if STOPPED in expected:
        raise Broken(f"the generator made a function that does not finish:\n{functions[expected.index(STOPPED)]}")

    def text_of(choices: list[float], index: int = 0) -> str:
        return family.function(Tape(choices), f"k{index}")

    def first_failing(candidates: list[list[float]]) -> int | None:
        program = family.program([text_of(choices, index) for index, choices in enumerate(candidates)])
        return next(iter(differences(*compare(program, suffix, way, 10)[:2])), None)

    different = differences(expected, found)
    failing = [tapes[at].drawn for at in different[:1]]
    shown = [text_of(shrink(each, text_of, first_failing) if arguments.shrink else each) for each in failing]
    row = f"{name}, {LANGUAGES[suffix[1:]]}"
    return row, counts + Counter(functions=BATCH, different=len(different)), [f"{way}\n{text}" for text in shown]


def csmith(seed: int, arguments: argparse.Namespace) -> Result:
    """One whole program. Those that run for long are left out, and those that the optimiser alone changes."""
    way = choose_way(Random(seed), arguments, ".c")
    way.c_flags += ["-I/usr/include/csmith"]
    with tempfile.TemporaryDirectory() as folder:
        text = succeed(
            "csmith", "--seed", str(seed), "--no-volatiles", "--no-argc", "--max-funcs", "5", cwd=Path(folder)
        )
    expected, found, counts = compare(text, ".c", way, 1)
    if is_different := bool(differences(expected, found)):
        with tempfile.TemporaryDirectory() as folder:
            (source := Path(folder, "plain.c")).write_text(text)
            if hashes(to_program(to_module(source, way), source, way, way.last_level), 2) != expected:
                return "Csmith programs", Counter(), []
    return (
        "Csmith programs",
        counts + Counter(functions=int(STOPPED not in expected), different=int(is_different)),
        [str(way)] * is_different,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--functions", type=int, default=5000, help=f"rounded up to a multiple of {BATCH}")
    parser.add_argument("--csmith", type=int, default=0, metavar="PROGRAMS", help="also that many of Csmith's")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--language", choices=LANGUAGES)
    parser.add_argument("--bits", type=int, choices=[32, 64], help="of a pointer; Rust has 64")
    parser.add_argument("--mode", choices=["forced", "default", "forced-wrapper", "wrapper"])
    parser.add_argument(
        "--level", type=lambda digit: f"-O{digit}", help="of optimisation after the rewrite, from 0 to 3"
    )
    parser.add_argument("--rules", help="a folder of edited rules")
    parser.add_argument(
        "--no-shrink", dest="shrink", action="store_false", help="show a failing function as it was made"
    )
    parser.add_argument("--keep", type=Path, metavar="FILE.bc", help="write the plain module of a batch here")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    work = [(batch, arguments.seed + at) for at in range(-(-arguments.functions // BATCH))]
    work += [(csmith, arguments.seed + at) for at in range(arguments.csmith)]

    def attempt(at: int) -> Result:
        try:
            return work[at][0](work[at][1], arguments)
        except Broken as error:
            return "Broken", Counter(), [str(error)]

    rows, failures = dict[str, Counter[str]](), 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(attempt, range(len(work)))
        try:
            for (_, seed), (row, counts, problems) in zip(work, results, strict=True):
                rows.setdefault(row, Counter()).update(counts)
                failures += len(problems)
                print(*(f"seed {seed}: {problem}\n" for problem in problems), end="", flush=True)
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
    total = sum(rows.values(), Counter[str]())
    table = [["Family", *COLUMNS.values()], ["---", *["---:"] * len(COLUMNS)]]
    table += [
        [row, *(f"{counts[column]:,}" for column in COLUMNS)] for row, counts in [*sorted(rows.items()), ("All", total)]
    ]
    print(*(f"| {' | '.join(cells)} |" for cells in table), sep="\n")
    return bool(failures) or 20 * (total["any"] + total["wrapped"]) < total["functions"]


if __name__ == "__main__":
    sys.exit(main())
