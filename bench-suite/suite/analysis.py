"""`loopfacts analyze` beside opt-22, on a large module and on a small one.

CPU time includes worker processes. Memory is the sum of the peak resident sizes of all processes,
so pages that they share count more than once.
"""

import contextlib
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from . import shapes
from .tools import LOOPFACTS, Command, Figure, least_seconds, wall_seconds

VERIFY = ["opt-22", "-passes=verify", "-disable-output"]
# The dependences are those of the vectoriser. `print<da>` does not finish SQLite in five minutes.
QUESTIONS = (
    "print<scalar-evolution>,loop(print<loopnest>),polly-custom<detect>,print<access-info>,"
    "loop(loop-predication,loop-versioning-licm),loop-vectorize"
)
PEER = [
    "opt-22",
    "-disable-output",
    "-polly-process-unprofitable",
    "-scalar-evolution-classify-expressions=false",
    f"-passes=function({QUESTIONS})",
]


def note_peaks(process: str, kilobytes: dict[str, int]) -> None:
    with contextlib.suppress(OSError):  # it may end at any moment
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text()):
            kilobytes[process] = int(found[1])
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                note_peaks(child, kilobytes)


def peak_megabytes(command: Command) -> float:
    kilobytes: dict[str, int] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            note_peaks(str(process.pid), kilobytes)
            time.sleep(0.005)
    return sum(kilobytes.values()) / 1024


def large_module(module: Path, rounds: int) -> Iterator[Figure]:
    peer: Command = [*PEER, module]
    as_json: Command = [LOOPFACTS, "analyze", "--format=json", module]
    theirs, json, text = (
        1000 * each for each in least_seconds([peer, as_json, [LOOPFACTS, "analyze", module]], rounds)
    )
    name = "`opt-22` with Polly"
    yield Figure("`analyze` SQLite, as JSON", "CPU (ms)", json, name, theirs)
    yield Figure("`analyze` SQLite, as JSON", "Memory (MB)", peak_megabytes(as_json), name, peak_megabytes(peer))
    yield Figure("`analyze` SQLite, as text", "CPU (ms)", text, name, theirs)


def small_module(_: Path, rounds: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "small.ll")
        module.write_text(shapes.nest(2))
        commands: list[Command] = [[LOOPFACTS, "analyze", module], [*VERIFY, module]]
        runs = [[wall_seconds(command) for command in commands] for _ in range(40 * rounds)]
        job, peer = "`analyze` a small `.ll`", "`opt-22` verifying"
        ours, theirs = (1000 * statistics.median(column) for column in zip(*runs, strict=True))
        yield Figure(job, "Wall (ms)", ours, peer, theirs)
        ours, theirs = (1000 * each for each in least_seconds(commands, 40 * rounds))
        yield Figure(job, "CPU (ms)", ours, peer, theirs)
