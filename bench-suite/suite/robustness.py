"""Checks that damaged files and unusual builds get a report or a clear error.

`damaged` gives truncated and bit-flipped .bc and .spv files to `analyze` and `rewrite --force`.
`levels` does the same with the libraries of corpus.toml, compiled at -O0 to -O3 and -Os, with and
without -g; there every run must succeed.
"""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from .corpus import Library, flat_name, manifest
from .tools import LOOPFACTS, ROOT, print_header, print_row, run

LEVELS = ["0", "1", "2", "3", "s"]
FAULTS = ["signal", "hang", "panic", "unclear error", "warning"]


def outcome(module: Path, command: list[str | Path], seconds: int) -> tuple[str, str]:
    """What became of one run, and its messages."""
    try:
        done = subprocess.run(
            [LOOPFACTS, "-j1", *command, module],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "hang", ""
    said = done.stderr.decode(errors="replace")
    if done.returncode < 0:
        return "signal", said
    if "panicked" in said or "internal error" in said:
        return "panic", said
    if done.returncode == 0:
        return "report", said
    return ("clear error" if done.returncode == 1 and f"error: {module}: " in said else "unclear error"), said


def outcomes(module: Path, seconds: int) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        commands: list[list[str | Path]] = [
            ["analyze", "--format=json"],
            ["rewrite", "--force", "--quiet", "-o", Path(scratch) / module.name],
        ]
        return [outcome(module, command, seconds) for command in commands]


def tally(modules: list[Path], arguments: argparse.Namespace, intact: bool) -> Counter[str]:
    """Counts the outcomes, and prints each fault."""
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda module: outcomes(module, arguments.timeout), modules)
        for module, runs in zip(modules, results, strict=True):
            for kind, said in runs:
                kind = "warning" if intact and kind == "report" and said else kind
                totals[kind] += 1
                if kind in FAULTS or (intact and kind != "report"):
                    print(f"{module}: {kind}\n{said[:600]}", flush=True)
    return totals


def damage(data: bytes, chance: random.Random) -> bytes:
    if chance.random() < 0.2:
        # Both readers refuse at once a length that is not a whole number of words.
        return data[: chance.randrange(0, len(data), chance.choice([4, 4, 4, 1]))]
    flipped = bytearray(data)
    for _ in range(chance.choice([1, 1, 1, 2, 8])):
        flipped[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    return bytes(flipped)


def originals(suffix: str, folder: Path) -> list[bytes]:
    """The kernels or the shaders of this suite, with and without debug information."""
    module, modules = folder / f"original{suffix}", []
    sources = ROOT.glob("kernels/*.c" if suffix == ".bc" else "shaders/*.comp")
    for source, flags in product(sorted(sources), [[], ["-g"]]):
        if suffix == ".bc":
            run("clang-22", "-O2", "-flto=thin", "-c", *flags, source, "-o", module)
        else:
            run("glslangValidator", "-V", "--target-env", "vulkan1.1", *flags, source, "-o", module)
        modules.append(module.read_bytes())
    return modules


def damaged(arguments: argparse.Namespace, folder: Path) -> bool:
    chance, rows = random.Random(arguments.seed), {}
    for suffix in [".bc", ".spv"]:
        intact = originals(suffix, folder)
        modules = [folder / f"{number}{suffix}" for number in range(arguments.count)]
        for module in modules:
            module.write_bytes(damage(chance.choice(intact), chance))
        rows[suffix] = tally(modules, arguments, intact=False)
    kinds = ["report", "clear error", *FAULTS[:-1]]
    print_header("Files", "Runs", *map(str.capitalize, kinds))
    for suffix, totals in rows.items():
        print_row([f"{arguments.count} `{suffix}`", totals.total(), *(totals[kind] for kind in kinds)])
    return not any(totals[kind] for totals in rows.values() for kind in FAULTS)


def build(library: Library, level: str, debug: bool, work: Path, out: Path) -> None:
    """As a user's own build would: vectorised, unrolled and not normalised."""
    if library.rust:
        library.write_host(work)
        flags = f"--emit=llvm-bc -Ccodegen-units=1 -Copt-level={level} -Cdebuginfo={2 * debug}"
        env = {"RUSTFLAGS": flags, "CARGO_TARGET_DIR": str(work / "target")}
        run("cargo", "build", "--quiet", "--release", "-p", library.crate, cwd=work, env=env)
        (bitcode,) = (work / "target/release/deps").glob(f"{library.crate.replace('-', '_')}-*.bc")
        shutil.copy(bitcode, out / f"{library.crate}.bc")
        return
    root = library.fetch()
    for header in library.empty_headers:
        (work / header).touch()
    for source in library.source_files(root):
        clang = ["clang-22", f"-O{level}", "-g" if debug else "-g0", "-w", "-emit-llvm", "-c", f"-I{work}"]
        run(*clang, *library.flags, source, "-o", out / flat_name(source, ".bc"), cwd=root)


def levels(arguments: argparse.Namespace, folder: Path) -> bool:
    rows = {}
    for debug, level in product([True, False], LEVELS):
        built = folder / f"O{level}{'-g' * debug}"
        built.mkdir(exist_ok=True)
        for name, library in manifest().items():
            if not (built / name).exists():
                with tempfile.TemporaryDirectory() as work:
                    (staged := Path(work) / "out").mkdir()
                    build(library, level, debug, Path(work), staged)
                    shutil.move(staged, built / name)
        rows[f"`-O{level}{' -g' * debug}`"] = tally(sorted(built.glob("*/*.bc")), arguments, intact=True)
    print_header("Build", "Runs", "Succeeded", "Warned", "Failed")
    for flags, totals in rows.items():
        fine, warned = totals["report"], totals["warning"]
        print_row([flags, totals.total(), fine, warned, totals.total() - fine - warned])
    return all(set(totals) <= {"report", "warning"} for totals in rows.values())


def main(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        return (damaged if arguments.mode == "damaged" else levels)(arguments, folder)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mode", choices=["damaged", "levels"])
    parser.add_argument("--count", type=int, default=1000, help="how many damaged files of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    parser.add_argument("--timeout", type=int, default=300, metavar="SECONDS", help="a longer run is a hang")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the modules, and find built ones")
    parser.set_defaults(run=main)
