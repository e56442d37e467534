"""Build whole libraries plainly and through the wrappers, and run a workload on each.

check  Every legal rewrite is forced and instrumented. Fails unless the output is byte-identical,
       no module fell back to its original code, and fast copies ran.
time   The default settings: run time, code size and build time.
"""

import argparse
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .corpus import flat_name, manifest
from .tools import (
    LOOPFACTS,
    ROOT,
    Command,
    add_rounds,
    cpu_seconds,
    least_seconds,
    machine_code,
    print_header,
    print_row,
    run,
)

WORKLOADS = ROOT / "workloads"
CHECKED = ["zlib", "lua", "sqlite", "opus", "miniz_oxide", "jpeg-decoder"]
TIMED = ["zlib", "opus", "jpeg-decoder"]
FORCED = {"LOOPFACTS_FORCE": "1", "LOOPFACTS_INSTRUMENT": "1"}


@dataclass
class Build:
    program: Path
    seconds: float
    log: str

    def loops(self) -> str:
        counts = re.findall(r": (\d+) loops?, (\d+) rewritten(?:, at .*)?$", self.log, re.MULTILINE)
        return f"{sum(int(each[1]) for each in counts)} of {sum(int(each[0]) for each in counts)}"


def build(name: str, folder: Path, wrapper: Mapping[str, str] | None = None) -> Build:
    """Build the library and its workload from nothing: through a wrapper, given its variables."""
    library, program, log = manifest()[name], folder / "program", folder / "log"
    root = library.fetch()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    log.touch()
    env = {**(wrapper or {}), "LOOPFACTS_CC": "clang-22", "LOOPFACTS_LOG": str(log)}

    def build_c() -> None:
        compiler = ["clang-22"] if wrapper is None else [LOOPFACTS, "cc"]
        sources = library.source_files(root)
        flags = ["-O3", "-w", *library.flags]

        def compile_one(source: Path) -> Path:
            output = folder / flat_name(source, ".o")
            run(*compiler, *flags, "-c", source, "-o", output, cwd=root, env=env)
            return output

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compile_one, sources))
        # The workload's own loops stay out of the counts.
        driver = WORKLOADS / f"{name}.c"
        run(
            "clang-22",
            *flags,
            f"-I{sources[0].parent}",
            driver,
            *objects,
            "-lm",
            "-o",
            program,
            cwd=root,
        )

    def build_rust() -> None:
        library.write_host(folder, (WORKLOADS / f"{name}.rs").read_text())
        cargo = ["cargo"] if wrapper is None else [LOOPFACTS, "cargo"]
        run(*cargo, "build", "--release", "--target-dir=target", cwd=folder, env=env)
        shutil.copy(
            folder
            / ("target" if wrapper is None else "target/loopfacts")
            / "release/host",
            program,
        )

    seconds = cpu_seconds(build_rust if library.rust else build_c)
    return Build(program, seconds, log.read_text())


def workload(name: str, built: Build) -> Command:
    """The inputs come with the crates: photographs for the decoder, SQLite's source as text."""
    if name == "opus":
        return [built.program]
    if name == "jpeg-decoder":
        return [built.program, *sorted(manifest()[name].fetch().glob("benches/*.jpg"))]
    script = [WORKLOADS / "words.lua"] if name == "lua" else []
    return [built.program, *script, manifest()["sqlite"].fetch() / "sqlite3/sqlite3.c"]


def check(name: str, work: Path) -> bool:
    plain, forced = build(name, work / "plain"), build(name, work / "forced", FORCED)
    counters = work / "forced/counters"
    counters.touch()
    expected = run(*workload(name, plain))
    same = (
        run(*workload(name, forced), env={"LOOPFACTS_COUNTS": str(counters)})
        == expected
    )
    counts = re.findall(
        r"passed (\d+) failed (\d+)$", counters.read_text(), re.MULTILINE
    )
    passed, failed = ([int(each[column]) for each in counts] for column in (0, 1))
    left_out = len(re.findall("kept the original code|not covered", forced.log))
    verdict = f"{len(expected):,} bytes, {'identical' if same else 'DIFFERENT'}"
    ran = sum(map(bool, passed))
    print_row(
        [
            name,
            forced.loops(),
            left_out,
            ran,
            f"{sum(passed):,}",
            f"{sum(failed):,}",
            verdict,
        ]
    )
    return same and bool(expected) and ran > 0 and left_out == 0


def time(name: str, work: Path, rounds: int) -> bool:
    builds = [build(name, work / "plain"), build(name, work / "wrapped", {})]
    commands = [workload(name, each) for each in builds]
    if run(*commands[0]) != run(*commands[1]):
        print_row([name, "OUTPUTS DIFFER"])
        return False
    before, after = least_seconds(commands, rounds)
    sizes = " / ".join(
        f"{len(machine_code(each.program)) / 1024:.0f}" for each in builds
    )
    seconds = " / ".join(f"{each.seconds:.1f}" for each in builds)
    print_row(
        [
            name,
            builds[1].loops(),
            f"{before:.3f} / {after:.3f}",
            f"{before / after:.2f}",
            sizes,
            seconds,
        ]
    )
    return True


def main(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.keep or Path(scratch)).resolve()
        if arguments.mode == "check":
            print_header(
                "Library",
                "Loops rewritten",
                "Modules left out",
                "Fast copies that ran",
                "Checks passed",
                "Checks failed",
                "Output",
            )
            results = [check(name, work / name) for name in arguments.only or CHECKED]
        else:
            print_header(
                "Library",
                "Loops rewritten",
                "Run (s), plain / wrapped",
                "Speed-up",
                "Code (KiB)",
                "Build (s)",
            )
            results = [
                time(name, work / name, arguments.rounds)
                for name in arguments.only or TIMED
            ]
    return all(results)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mode", choices=["check", "time"])
    parser.add_argument(
        "--only", nargs="+", choices=CHECKED, metavar="LIBRARY", help=", ".join(CHECKED)
    )
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the builds, logs and counters here",
    )
    add_rounds(parser)
    parser.set_defaults(run=main)
