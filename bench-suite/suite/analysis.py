"""Time `loopfacts analyze` on a module beside opt-22 answering the same questions.

CPU time includes worker processes. Memory is the sum of the peak resident sizes of all processes,
so pages that they share count more than once.
"""

import argparse
import contextlib
import re
import subprocess
import time
from pathlib import Path

from .tools import (
    LOOPFACTS,
    Command,
    add_rounds,
    least_seconds,
    print_header,
    print_row,
)

PEER = [
    "opt-22",
    "-disable-output",
    "-polly-process-unprofitable",
    "-scalar-evolution-classify-expressions=false",
    "-passes=function(print<scalar-evolution>,loop(print<loopnest>),polly-custom<detect>,loop(loop-predication,loop-versioning-licm))",
]


def note_peaks(process: str, kilobytes: dict[str, int]) -> None:
    with contextlib.suppress(OSError):  # it may end at any moment
        if found := re.search(
            r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text()
        ):
            kilobytes[process] = int(found[1])
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                note_peaks(child, kilobytes)


def peak_megabytes(command: Command) -> float:
    kilobytes: dict[str, int] = {}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            note_peaks(str(process.pid), kilobytes)
            time.sleep(0.005)
    return sum(kilobytes.values()) / 1024


def main(arguments: argparse.Namespace) -> bool:
    commands = {
        "`opt-22` with Polly": [*PEER, arguments.module],
        "`loopfacts analyze`": [LOOPFACTS, "analyze", arguments.module],
        "`loopfacts analyze --format json`": [
            LOOPFACTS,
            "analyze",
            "--format=json",
            arguments.module,
        ],
    }
    times = least_seconds(list(commands.values()), arguments.rounds)
    print_header("Command", "CPU time (s)", "Over opt-22's", "Memory (MB)")
    for (name, command), seconds in zip(commands.items(), times, strict=True):
        print_row(
            [
                name,
                f"{seconds:.2f}",
                f"{seconds / times[0]:.2f}",
                f"{peak_megabytes(command):.0f}",
            ]
        )
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "module", type=Path, help="such as CORPUS/sqlite/sqlite3_sqlite3.bc"
    )
    add_rounds(parser)
    parser.set_defaults(run=main)
