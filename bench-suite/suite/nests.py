"""Time the loop nests beside Polly, LLVM's loop interchange and GCC.

The method is that of `kernels`. GCC compiles the source at -O3; for Rust its column is the plain build.
"""

import argparse
from pathlib import Path

from .kernels import build, compare
from .tools import LOOPFACTS, ROOT, add_rounds, run

VARIANTS = {
    "Polly": ["opt-22", "-O3", "-polly"],
    "loop-interchange": ["opt-22", "-O3", "-enable-loopinterchange"],
    "loopfacts": [LOOPFACTS, "rewrite"],
}


def build_all(source: Path, work: Path) -> list[Path]:
    plain, *variants = build(source, work, list(VARIANTS.values()))
    if source.suffix == ".rs":
        return [plain, plain, *variants]
    run("g++" if source.suffix == ".cpp" else "gcc", "-O3", source, "-lm", "-o", work / "gcc")
    return [plain, work / "gcc", *variants]


def main(arguments: argparse.Namespace) -> bool:
    sources = arguments.sources or sorted((ROOT / "nests").iterdir())
    return compare(sources, arguments.rounds, ["GCC", *VARIANTS], build_all)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", type=Path, help="C, C++ or Rust programs (default: all of nests/)")
    add_rounds(parser)
    parser.set_defaults(run=main)
