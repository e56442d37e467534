"""Time `watch` and the language server from a save to its update, and follow memory over many edits."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .editor import editing
from .tools import LOOPFACTS, add_rounds, print_header, print_row, run, run_unheard

Save = Callable[[bytes], float]
QUERY = "outside(f, n) :- function_name(g, f), n = count : { natural_loop(l, g), !in_scop(l, _) }."
# What `analyze` passes to clang.
CLANG = [
    *["clang-22", "-c", "-flto=thin", "-g", "-w", "-fno-discard-value-names", "-O2", "-fno-unroll-loops"],
    *["-mllvm=-disable-loop-idiom-all", "-mllvm=-enable-pre=false", "-mllvm=-indvars-widen-indvars=false"],
    *["-o", os.devnull],
]


@contextmanager
def watching(path: Path, *arguments: str) -> Iterator[tuple[Save, int]]:
    """Gives a way to save the file, which returns the seconds until the update, and the process id."""
    command = [LOOPFACTS, "watch", str(path), "--format", "json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        lines = iter(watch.stdout or [])

        def save(content: bytes) -> float:
            draft = path.parent.parent / "draft"
            draft.write_bytes(content)
            start = time.perf_counter()
            os.replace(draft, path)
            update = json.loads(next(lines))
            if update["errors"] or update["analysed"] != 1:
                raise OSError(f"{path}: one function should have been analysed, but: {update}")
            return time.perf_counter() - start

        try:
            next(lines)
            yield save, watch.pid
        finally:
            watch.terminate()


def wall_seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    run_unheard(command)
    return time.perf_counter() - start


def compare(path: Path, update: str, versions: list[bytes], save: Callable[[bytes], float], peer: list[str], rounds: int) -> None:
    runs = [(save(versions[turn % 2]), wall_seconds(*peer, path)) for turn in range(1, rounds + 1)]
    ours, theirs = (1000 * statistics.median(column) for column in zip(*runs, strict=True))
    print_row([path.name, update, f"{ours:.0f}", f"`{peer[0]}` {theirs:.0f}", f"{ours - theirs:+.0f}", f"{ours / theirs:.2f}"])


def compare_watch(path: Path, versions: list[bytes], peer: list[str], rounds: int) -> None:
    path.write_bytes(versions[0])
    with watching(path) as (save, _):
        compare(path, "`watch`", versions, save, peer, rounds)


def compare_editor(path: Path, versions: list[bytes], rounds: int) -> None:
    path.write_bytes(versions[0])
    with editing(path) as save:
        compare(path, "`lsp` hints", versions, save, CLANG, rounds)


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
        print_header("File", "Update", "Time (ms)", "Peer (ms)", "Difference", "Ratio")
        verify = ["opt-22", "-passes=verify", "-disable-output"]
        compare_watch(watched / arguments.module.name, module_versions(arguments.module, Path(folder)), verify, arguments.rounds)
        for header in arguments.source.parent.glob("*.h"):
            shutil.copy(header, watched)
        added = b"\nvoid added(char *p) { for (int i = 0; i < %d; i++) p[i] ^= i; }\n"
        versions = [arguments.source.read_bytes() + added % count for count in (100, 200)]
        compare_watch(watched / arguments.source.name, versions, CLANG, arguments.rounds)
        compare_editor(watched / arguments.source.name, versions, arguments.rounds)
        print()
        memory(watched / "edited.c", arguments.edits)
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("module", type=Path, help="a module of the corpus, such as SQLite's")
    parser.add_argument("source", type=Path, help="a C file beside its headers, such as zlib's deflate.c")
    parser.add_argument("--edits", type=int, default=1000)
    add_rounds(parser)
    parser.set_defaults(run=main)
