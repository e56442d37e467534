"""Print the time and memory of loopfacts' main jobs in one table, each beside its peer."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from . import analysis, editing, shaders
from .tools import Figure, add_rounds, print_header, print_row

PARTS: dict[str, Callable[[Path, int], Iterator[Figure]]] = {
    "analysis": analysis.large_module,
    "start-up": analysis.small_module,
    "shaders": shaders.figures,
    "editing": editing.updates,
    "many-edits": editing.memory,
}


def main(arguments: argparse.Namespace) -> bool:
    sqlite = arguments.corpus / "sqlite/sqlite3_sqlite3.bc"
    print_header("Job", "Measure", "loopfacts", "Peer", "Its figure", "Ratio", text_columns=(0, 1, 3))
    for part in arguments.only:
        for job, measure, ours, peer, theirs in PARTS[part](sqlite, arguments.rounds):
            digits = 0 if min(ours, theirs) >= 100 else 1
            print_row([job, measure, f"{ours:,.{digits}f}", peer, f"{theirs:,.{digits}f}", f"{ours / theirs:.2f}"])
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="the output of the `corpus` command")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    add_rounds(parser)
    parser.set_defaults(run=main)
