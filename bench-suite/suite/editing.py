"""Times `loopfacts watch` from a save to its update, and follows its memory over many edits."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .tools import LOOPFACTS, add_rounds, print_header, print_row, run, run_unheard

Save = Callable[[bytes], tuple[float, int]]
QUERY = "outside(f, n) :- function_name(g, f), n = count : { natural_loop(l, g), !in_scop(l, _) }."
# What `analyze` passes to clang.
CLANG = [
    *["clang-22", "-c", "-flto=thin", "-g", "-w", "-fno-discard-value-names", "-O2", "-fno-unroll-loops"],
    *["-mllvm=-disable-loop-idiom-all", "-mllvm=-enable-pre=false", "-mllvm=-indvars-widen-indvars=false"],
    *["-o", os.devnull],
]


@contextmanager
def watching(path: Path, *arguments: str) -> Iterator[tuple[Save, int]]:
    """Gives a way to save the file, which returns the seconds and `analysed`, and the process id."""
    command = [LOOPFACTS, "watch", str(path), "--format", "json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        lines = iter(watch.stdout or [])

        def save(content: bytes) -> tuple[float, int]:
            draft = path.parent.parent / "draft"
            draft.write_bytes(content)
            start = time.perf_counter()
            os.replace(draft, path)
            update = json.loads(next(lines))
            if update["errors"]:
                raise OSError(update["errors"])
            return time.perf_counter() - start, update["analysed"]

        try:
            next(lines)
            yield save, watch.pid
        finally:
            watch.terminate()


def wall_seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    run_unheard(command)
    return time.perf_counter() - start


def compare(path: Path, versions: list[bytes], peer: list[str], rounds: int, *flags: str) -> None:
    path.write_bytes(versions[0])
    with watching(path, "--", *flags) as (save, _):
        runs = [(save(versions[turn % 2]), wall_seconds(*peer, path)) for turn in range(1, rounds + 1)]
    ours = statistics.median(seconds for (seconds, _), _ in runs)
    theirs = statistics.median(seconds for _, seconds in runs)
    analysed = max(count for (_, count), _ in runs)
    print_row([path.name, analysed, f"{ours:.3f}", f"`{peer[0]}` {theirs:.3f}", f"{ours / theirs:.2f}"])


def module_versions(module: Path, work: Path) -> list[bytes]:
    """The module, and the same with another step for one loop counter."""
    text = run("llvm-dis-22", module, "-o", "-")
    edited = re.sub(rb"(%indvars.iv.next = add [a-z ]*i64 %indvars.iv), 1", rb"\1, 2", text, count=1)
    versions = []
    for version in (text, edited):
        (work / "module.ll").write_bytes(version)
        versions.append(run("llvm-as-22", work / "module.ll", "-o", "-"))
    return versions


def memory(path: Path, edits: int) -> None:
    def version(number: int) -> bytes:
        loop = "for (int i = 0; i < *n; i++) p[i] = i"
        return f"void f{number % 7}(char *p, int *n) {{ {loop} + {number}; }}".encode()

    path.write_bytes(version(0))
    print_header("Edits", "Resident memory (MB)")
    with watching(path, "-e", QUERY) as (save, pid):
        for number in range(1, edits + 1):
            save(version(number))
            if number % max(edits // 4, 1) == 0:
                pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                print_row([number, f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f}"])


def main(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        watched = Path(folder, "watched")
        watched.mkdir()
        print_header("File", "Analysed", "Update (s)", "Peer (s)", "Ratio")
        verify = ["opt-22", "-passes=verify", "-disable-output"]
        compare(watched / arguments.module.name, module_versions(arguments.module, Path(folder)), verify, arguments.rounds)
        text, headers = arguments.source.read_bytes(), f"-I{arguments.source.resolve().parent}"
        added = b"\nvoid added(char *p, int n) { while (n--) p[n] ^= %d; }\n"
        compare(watched / arguments.source.name, [text + added % 1, text + added % 2], [*CLANG, headers], arguments.rounds, headers)
        print()
        memory(watched / "edited.c", arguments.edits)
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("module", type=Path, help="a module of the corpus, such as SQLite's")
    parser.add_argument("source", type=Path, help="a C file beside its headers, such as zlib's deflate.c")
    parser.add_argument("--edits", type=int, default=1000)
    add_rounds(parser)
    parser.set_defaults(run=main)
