"""From a save to the update of `watch` and of the language server, and memory over many edits."""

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

from .analysis import VERIFY
from .corpus import manifest
from .editor import editing
from .tools import LOOPFACTS, Command, Figure, run, wall_seconds

EDITS = 1000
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


def medians(save: Save, versions: list[bytes], peer: Command, rounds: int) -> list[float]:
    """Of our milliseconds and the peer's, which take turns. The file starts as the first version."""
    runs = [(save(versions[turn % 2]), wall_seconds(peer)) for turn in range(1, rounds + 1)]
    return [1000 * statistics.median(column) for column in zip(*runs, strict=True)]


def module_versions(module: Path, work: Path) -> list[bytes]:
    """The module, and the same with another step for one loop counter."""
    text = run("llvm-dis-22", module, "-o", "-")
    edited = re.sub(rb"(%indvars.iv.next = add [a-z ]*i64 %indvars.iv), 1", rb"\1, 2", text, count=1)
    versions = []
    for version in (text, edited):
        (work / "module.ll").write_bytes(version)
        versions.append(run("llvm-as-22", work / "module.ll", "-o", "-"))
    return versions


@contextmanager
def watched_file(name: str) -> Iterator[Path]:
    """In a folder of its own, since saves are drafted in the one above."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "watched").mkdir()
        yield Path(folder, "watched", name)


def updates(module: Path, rounds: int) -> Iterator[Figure]:
    with watched_file(module.name) as path:
        versions = module_versions(module, path.parent.parent)
        path.write_bytes(versions[0])
        with watching(path) as (save, _):
            ours, theirs = medians(save, versions, [*VERIFY, path], 2 * rounds)
        yield Figure("`watch`: edit one function of SQLite", "Wall (ms)", ours, "`opt-22` verifying", theirs)

    zlib = manifest()["zlib"].fetch() / "src/zlib"
    added = b"\nvoid added(char *p) { for (int i = 0; i < %d; i++) p[i] ^= i; }\n"
    versions = [(zlib / "deflate.c").read_bytes() + added % count for count in (100, 200)]
    with watched_file("deflate.c") as path:
        for header in zlib.glob("*.h"):
            shutil.copy(header, path.parent)
        path.write_bytes(versions[0])
        with watching(path) as (save, _):
            ours, theirs = medians(save, versions, [*CLANG, path], 6 * rounds)
        yield Figure("`watch`: edit zlib's `deflate.c`", "Wall (ms)", ours, "`clang-22`", theirs)
        path.write_bytes(versions[0])
        with editing(path) as save:
            ours, theirs = medians(save, versions, [*CLANG, path], 6 * rounds)
        yield Figure("`lsp`: new hints for `deflate.c`", "Wall (ms)", ours, "`clang-22`", theirs)


def memory(_module: Path, _rounds: int) -> Iterator[Figure]:
    def version(number: int) -> bytes:
        loop = "for (int i = 0; i < *n; i++) p[i] = i"
        return f"void f{number % 7}(char *p, int *n) {{ {loop} + {number + 1}; }}".encode()

    megabytes = []
    with watched_file("edited.c") as path:
        path.write_bytes(version(0))
        with watching(path, "-e", QUERY) as (save, pid):
            for number in range(1, EDITS + 1):
                save(version(number))
                pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                megabytes.append(pages * os.sysconf("SC_PAGE_SIZE") / 2**20)
    early = EDITS // 10
    yield Figure(f"`watch` after {EDITS:,} edits", "Memory (MB)", megabytes[-1], f"After {early}", megabytes[early - 1])
