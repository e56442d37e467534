"""Running programs, measuring them and printing tables."""

import argparse
import os
import resource
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
LOOPFACTS = os.path.abspath(
    shutil.which(_name := os.environ.get("LOOPFACTS", "loopfacts")) or _name
)

Command = Sequence[str | Path]


class Figure(NamedTuple):
    job: str
    measure: str
    ours: float
    peer: str
    theirs: float


def run(
    *command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> bytes:
    """Return the command's stdout. `env` adds to the environment."""
    return subprocess.run(
        command,
        check=True,
        capture_output=True,
        cwd=cwd,
        env={**os.environ, **(env or {})},
    ).stdout


def cpu_seconds(action: Callable[[], object]) -> float:
    """User and system time of the processes that `action` runs, and of theirs."""
    start = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime


def run_unheard(command: Command) -> None:
    """A pipe would add its cost to the program that prints more."""
    subprocess.run(
        command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def wall_seconds(command: Command) -> float:
    start = time.perf_counter()
    run_unheard(command)
    return time.perf_counter() - start


def least_seconds(commands: Sequence[Command], rounds: int) -> list[float]:
    """The commands take turns, so that a busy spell falls on them all."""
    times = [
        [cpu_seconds(partial(run_unheard, command)) for command in commands]
        for _ in range(rounds)
    ]
    return [min(column) for column in zip(*times, strict=True)]


def machine_code(program: Path) -> bytes:
    text = program.with_suffix(".text")
    run("objcopy", "-Obinary", "--only-section=.text", program, text)
    return text.read_bytes()


def add_rounds(parser: argparse.ArgumentParser) -> None:
    def positive(text: str) -> int:
        if int(text) < 1:
            raise ValueError(text)
        return int(text)

    parser.add_argument(
        "--rounds",
        type=positive,
        default=5,
        help="runs of each program; the least time counts",
    )


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str, text_columns: Sequence[int] = (0,)) -> None:
    print_row(titles)
    print_row("---" if column in text_columns else "---:" for column in range(len(titles)))
