"""Time the kernels beside plain -O3, a round trip with no rewrite, and LLVM's optional passes.

Every variant but the plain one is compiled to the ThinLTO pre-link stage, changed, and finished by
clang -O3. Figures are speed-ups over the plain build. Variants with the same machine code are timed
once. Fails if any variant prints something else.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from .tools import (
    LOOPFACTS,
    ROOT,
    add_rounds,
    least_seconds,
    machine_code,
    print_header,
    print_row,
    run,
)

RUSTC = ["rustc", "--edition=2021", "-O", "-Awarnings"]
Build = Callable[[Path, Path], list[Path]]
VARIANTS = {
    "Round trip": ["opt-22"],
    "loop-versioning-licm": [
        "opt-22",
        "-passes=function(loop(loop-versioning-licm),loop-mssa(licm))",
    ],
    "irce": ["opt-22", "-passes=function(irce)"],
    "loopfacts": [LOOPFACTS, "rewrite"],
}


def build(source: Path, work: Path, variants: Sequence[Sequence[str]]) -> list[Path]:
    """Return the plain program, then one for each variant."""
    plain, prelink = work / "plain", work / "prelink.bc"
    libraries: list[str | Path] = ["-lm"]
    if source.suffix == ".rs":
        run(*RUSTC, source, "-o", plain)
        run(
            *RUSTC,
            "-Ccodegen-units=1",
            "-Clinker-plugin-lto",
            "--emit=llvm-bc",
            source,
            "-o",
            prelink,
        )
        folder = run("rustc", "--print=target-libdir").decode().strip()
        libraries += [*Path(folder).glob("libstd-*.so"), f"-Wl,-rpath,{folder}"]
    else:
        libraries += ["-lstdc++"] if source.suffix == ".cpp" else []
        run("clang-22", "-O3", source, *libraries, "-o", plain)
        run("clang-22", "-O3", "-flto=thin", "-c", source, "-o", prelink)
    programs = [plain]
    for index, command in enumerate(variants):
        module, program = work / f"{index}.bc", work / str(index)
        run(*command, prelink, "-o", module)
        run("clang-22", "-O3", "-w", "-fPIC", module, *libraries, "-o", program)
        programs.append(program)
    return programs


def measure(source: Path, rounds: int, build_all: Build) -> list[float] | None:
    """Return each program's CPU time, or None if their outputs differ."""
    with tempfile.TemporaryDirectory() as work:
        programs = build_all(source, Path(work))
        codes = [machine_code(program) for program in programs]
        distinct = dict(zip(codes, programs, strict=True))
        if len({run(program) for program in distinct.values()}) != 1:
            return None
        times = least_seconds([[program] for program in distinct.values()], rounds)
        return [times[list(distinct).index(code)] for code in codes]


def compare(sources: Sequence[Path], rounds: int, titles: Sequence[str], build_all: Build) -> bool:
    """Print each variant's speed-up over the plain program, which is built first."""
    print_header("Kernel", "Plain -O3 (ms)", *titles)
    rows = []
    for source in sources:
        times = measure(source, rounds, build_all)
        if times is None:
            print_row([source.name, "OUTPUTS DIFFER"])
            continue
        rows.append([times[0] / time for time in times[1:]])
        print_row(
            [
                source.name,
                f"{times[0] * 1000:.0f}",
                *(f"{gain:.2f}" for gain in rows[-1]),
            ]
        )
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row(["Geometric mean", "", *(f"{mean:.2f}" for mean in means)])
    return len(rows) == len(sources)


def main(arguments: argparse.Namespace) -> bool:
    sources = arguments.sources or sorted((ROOT / "kernels").iterdir())
    return compare(sources, arguments.rounds, list(VARIANTS), partial(build, variants=list(VARIANTS.values())))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        type=Path,
        help="C or Rust programs (default: all of kernels/)",
    )
    add_rounds(parser)
    parser.set_defaults(run=main)
