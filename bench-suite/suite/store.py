"""Time `corpus index` on a corpus, on it again, and on ten times as much. Times are wall-clock.

Each copy of a module gets four more bytes, which LLVM ignores, so every one is analysed in full.
Memory is the largest sum of the resident sizes of all processes at one moment. With N workers the
processes may use N cores. It fails if a figure misses its bound.
"""

import argparse
import contextlib
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .tools import LOOPFACTS, print_header, print_row

COPIES = 10


@dataclass
class Run:
    seconds: float
    megabytes: float
    loops: int


def resident_bytes(process: str) -> int:
    total = 0
    with contextlib.suppress(OSError):  # it may end at any moment
        total += int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(map(resident_bytes, children.read_text().split()))
    return total


def count_loops(store: Path) -> int:
    import duckdb

    return len(duckdb.read_parquet(f"{store}/loops/*.parquet"))


def index(title: str, inputs: Path, store: Path, workers: int) -> Run:
    # A worker is a thread and a child process, which would otherwise spread over two cores.
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:workers]))
    command = ["taskset", "-c", cores, LOOPFACTS, "corpus", "index", str(inputs), f"--store={store}", "--as-is"]
    peak, start = 0, time.perf_counter()
    with subprocess.Popen([*command, f"-j{workers}"], stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            peak = max(peak, resident_bytes(str(process.pid)))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    run = Run(seconds, peak / 2**20, count_loops(store))
    size = sum(file.stat().st_size for file in store.rglob("*.parquet")) / 2**20
    print_row([title, workers, f"{run.loops:,}", f"{seconds:.2f}", f"{run.megabytes:.0f}", f"{size:.0f}"])
    return run


def multiply(corpus: Path, into: Path) -> None:
    for module in corpus.rglob("*.bc"):
        for copy in range(COPIES):
            target = into / str(copy) / module.relative_to(corpus)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(module.read_bytes() + copy.to_bytes(4))


def main(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        multiply(arguments.corpus, scratch / "copies")
        print_header("Run", "Workers", "Loops, by DuckDB", "Time (s)", "Memory (MB)", "Store (MB)")
        once = index("The corpus", arguments.corpus, scratch / "once", 2)
        again = index("Again, unchanged", arguments.corpus, scratch / "once", 2)
        tenfold = index("Ten times the corpus", scratch / "copies", scratch / "two", 2)
        alone = index("Ten times the corpus", scratch / "copies", scratch / "one", 1)
    ratios = [
        ("Time again, over the first run's", again.seconds / once.seconds, "under", 0.1),
        ("Time of ten times the corpus", tenfold.seconds / once.seconds, "under", 11),
        ("Memory of ten times the corpus", tenfold.megabytes / once.megabytes, "under", 1.5),
        ("Speed of two workers, over one's", alone.seconds / tenfold.seconds, "over", 1.7),
    ]
    print()
    print_header("Ratio", "Measured", "Bound")
    for title, ratio, side, bound in ratios:
        print_row([title, f"{ratio:.2f}", f"{side} {bound}"])
    is_whole = again.loops == once.loops and tenfold.loops == alone.loops == COPIES * once.loops > 0
    return is_whole and all(ratio <= bound if side == "under" else ratio >= bound for _, ratio, side, bound in ratios)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="a folder of .bc files, such as `corpus` makes")
    parser.set_defaults(run=main)
