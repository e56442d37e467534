"""Build whole libraries plainly and through the wrappers, and run a workload on each.

check  Every legal rewrite is forced and instrumented. Fails unless the output is byte-identical,
       no module fell back to its original code, and fast copies ran.
test   With every legal rewrite forced, runs the tests that the libraries ship. Fails if one that passes plainly does not.
time   The default settings: run time, code size and build time. Fails unless the output is byte-identical.
       The wrapper compiles a crate that it rewrites as one codegen unit, which can gain by itself, so
       Rust is also compared with a plain build of that kind.
       --full adds a wrapped build with copies for x86-64-v3, a plain build for that level, and a
       wrapped build that has samples of the workload.
"""

import argparse
import re
import tempfile
from pathlib import Path

from .builds import Options, build, catalogue
from .inputs import arguments_of
from .own_tests import own_tests
from .tools import add_rounds, least_seconds, machine_code, print_header, print_row, run

TIMED = ["zlib", "opus", "rnnoise", "aubio", "nlopt"]
TIMED += ["jpeg-decoder", "image", "resize", "codec2", "smartcore", "quadprog", "rmpfit"]
CHECKED = [*TIMED, "lua", "sqlite", "miniz_oxide"]
FORCED = {"LOOPFACTS_FORCE": "1", "LOOPFACTS_INSTRUMENT": "1"}
LEVEL = "x86-64-v3"

CHECK_TITLES = ["Modules left out", "Fast copies that ran", "Checks passed", "Checks failed", "Output"]
TIME_TITLES = [
    "Run (s), plain / wrapped",
    "Speed-up",
    "Over one codegen unit",
    "Code (KiB)",
    "Build (s)",
    "Build ratio",
]
FULL_TITLES = [f"Speed-up, `--cpu {LEVEL}`", f"Speed-up, plain {LEVEL}", "Speed-up, samples", "Build ratio, samples"]


def check(name: str, work: Path) -> bool:
    plain, forced = build(name, work / name / "plain", Options()), build(name, work / name / "forced", Options(FORCED))
    counters, arguments = forced.program.with_name("counters"), arguments_of(name, work)
    counters.touch()
    expected = run(plain.program, *arguments)
    same = run(forced.program, *arguments, env={"LOOPFACTS_COUNTS": str(counters)}) == expected
    counts = re.findall(r"passed (\d+) failed (\d+)$", counters.read_text(), re.MULTILINE)
    passed, failed = ([int(each[column]) for each in counts] for column in (0, 1))
    left_out = len(re.findall("kept the original code|not covered(?!.*only for a build script)", forced.log))
    verdict = f"{len(expected):,} bytes, {'identical' if same else 'DIFFERENT'}"
    ran = sum(map(bool, passed))
    print_row([name, forced.loops(), left_out, ran, f"{sum(passed):,}", f"{sum(failed):,}", verdict])
    return same and bool(expected) and ran > 0 and left_out == 0


def time(name: str, work: Path, rounds: int, is_full: bool) -> bool:
    folder, arguments = work / name, arguments_of(name, work)
    plain, wrapped = build(name, folder / "plain", Options()), build(name, folder / "wrapped", Options({}))
    builds, last_cells, is_rust = [plain, wrapped], [], catalogue()[name].rust
    if is_full:
        # Samples find their loops by line, so both sides of this ratio have line tables.
        profiled, samples = build(name, folder / "profiled", Options(line_tables=True)), folder / "perf.data"
        run("perf", "record", "-e", "cpu-clock", "-o", samples, "--", profiled.program, *arguments)
        builds += [
            build(name, folder / "copies", Options({"LOOPFACTS_CPU": LEVEL})),
            build(name, folder / "level", Options(level=LEVEL)),
            build(name, folder / "sampled", Options({"LOOPFACTS_SAMPLES": str(samples)}, line_tables=True)),
        ]
        last_cells = [f"{builds[-1].seconds / profiled.seconds:.2f}"]
    if is_rust:
        builds.append(build(name, folder / "one-unit", Options(one_unit=True)))
    expected = run(plain.program, *arguments)
    # A library may compute otherwise in a plain build for the level, as with its own fused operations.
    ours = [each.program for each in builds[1:] if each.program.parent.name != "level"]
    different = [program.parent.name for program in ours if run(program, *arguments) != expected]
    if different or not expected:
        print_row([name, f"OUTPUTS DIFFER: {', '.join(different)}" if different else "NO OUTPUT"])
        return False
    before, after, *others = least_seconds([[each.program, *arguments] for each in builds], rounds)
    over_one_unit = f"{others.pop() / after:.2f}" if is_rust else ""
    print_row(
        [
            name,
            wrapped.loops(),
            f"{before:.3f} / {after:.3f}",
            f"{before / after:.2f}",
            over_one_unit,
            " / ".join(f"{len(machine_code(each.program)) / 1024:.0f}" for each in (plain, wrapped)),
            f"{plain.seconds:.1f} / {wrapped.seconds:.1f}",
            f"{wrapped.seconds / plain.seconds:.2f}",
            *(f"{before / each:.2f}" for each in others),
            *last_cells,
        ]
    )
    return True


def main(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.keep or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        if arguments.mode == "check":
            print_header("Library", "Loops rewritten", *CHECK_TITLES)
            results = [check(name, work) for name in arguments.only or CHECKED]
        elif arguments.mode == "test":
            print_header("Library", "Loops rewritten", "Tests passed", "Fail plainly too", "Fail")
            results = [own_tests(name, work / name) for name in arguments.only or CHECKED]
        else:
            print_header("Library", "Loops rewritten", *TIME_TITLES, *FULL_TITLES * arguments.full)
            results = [time(name, work, arguments.rounds, arguments.full) for name in arguments.only or TIMED]
    return all(results)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mode", choices=["check", "test", "time"])
    parser.add_argument("--only", nargs="+", choices=CHECKED, metavar="LIBRARY", help=", ".join(CHECKED))
    parser.add_argument(
        "--full", action="store_true", help=f"also time builds for {LEVEL} and with samples; needs perf"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the builds, logs and counters here")
    add_rounds(parser)
    parser.set_defaults(run=main)
