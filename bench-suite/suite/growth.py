"""Time `analyze` and `rewrite` on functions that are large in one way, and on a tenth of each."""

import argparse
import tempfile
from pathlib import Path

from .analysis import peak_megabytes
from .shapes import SHAPES
from .tools import LOOPFACTS, Command, add_rounds, least_seconds, print_header, print_row


def main(arguments: argparse.Namespace) -> bool:
    print_header(
        "Function",
        "Size",
        "`analyze` (s)",
        "Over a tenth's",
        "Memory (MB)",
        "Over a tenth's",
        "`rewrite --force` (s)",
        "Over a tenth's",
    )
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "whole.ll"), Path(folder, "tenth.ll")]
        analyses: list[Command] = [[LOOPFACTS, "analyze", "--format=json", path] for path in paths]
        rewrites: list[Command] = [
            [LOOPFACTS, "rewrite", "--force", path, "-o", Path(folder, "out.bc")] for path in paths
        ]
        for name, (generate, size) in SHAPES.items():
            paths[0].write_text(generate(size))
            paths[1].write_text(generate(size // 10))
            analysis = least_seconds(analyses, arguments.rounds)
            memory = [peak_megabytes(command) for command in analyses]
            rewrite = least_seconds(rewrites, arguments.rounds)
            cells = [name.capitalize(), f"{size:,}"]
            for (whole, tenth), digits in [(analysis, 2), (memory, 0), (rewrite, 2)]:
                cells += [f"{whole:.{digits}f}", f"{whole / tenth:.1f}"]
            print_row(cells)
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    add_rounds(parser)
    parser.set_defaults(run=main)
