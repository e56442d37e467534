"""Time `loopfacts datalog` beside the same programs compiled with Ascent, crepe and FlowLog.

The inputs are seeded random graphs. Each time includes reading them, and leaves out the peers' compilation.
In a "bad order" only loopfacts gets the bad one: the peers keep the order that suits them.
Needs GNU time. The first run builds the peers, which takes minutes.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from .tools import LOOPFACTS, ROOT, Command, add_rounds, print_header, print_row, run

# By program and input: how many values each of its two columns has, and how many rows.
PROGRAMS = {
    "closure": {"edge": (2500, 2500, 5000)},
    "points_to": {
        "address": (12000, 12000, 2400),
        "assign": (12000, 12000, 9600),
        "load": (12000, 12000, 1800),
        "store": (12000, 12000, 1800),
    },
    "same_generation": {"parent": (3000, 3000, 5000)},
    "liveness": {"edge": (10000, 10000, 16000), "uses": (10000, 800, 8000), "defines": (10000, 800, 200000)},
    "squares": {"edge": (10000, 10000, 160000)},
    "value_flow": {"assign": (100000, 100000, 66000), "dereference": (100000, 100000, 4000)},
}
REORDERED = ("points_to", "same_generation", "squares")
PEERS = ("Ascent", "crepe", "FlowLog")


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    megabytes: float


def build_peers() -> str:
    manifest = ROOT / "engines/Cargo.toml"
    messages = run("cargo", "build", "--release", "--examples", "--message-format=json", "--manifest-path", manifest)
    return str(next(filter(None, (json.loads(line).get("executable") for line in messages.splitlines()))))


def write_inputs(name: str, folder: Path) -> None:
    value = random.Random(1).randrange
    for relation, (left, right, rows) in PROGRAMS[name].items():
        pairs = sorted({f"{value(left)}\t{value(right)}\n" for _ in range(rows)})
        (folder / f"{relation}.facts").write_text("".join(pairs))


def in_bad_order(program: str) -> str:
    """Swaps the second and third atom of each body, so that the first two share no variable."""
    atom = r"\w+\(\w+, \w+\)"
    return re.sub(rf":- ({atom}), ({atom}), ({atom})", r":- \1, \3, \2", program)


def measure(command: Command, answers: set[bytes]) -> Usage:
    """GNU time starts the command, since a child of this process would be charged with its memory."""
    start = time.perf_counter()
    done = subprocess.run(["time", "--format=%U %S %M", *command], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    answers.add(done.stdout)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Usage(user + system, seconds, kilobytes / 1024)


def main(arguments: argparse.Namespace) -> bool:
    peers = build_peers()
    engines = [f"{engine} (s, MB)" for engine in ("loopfacts", *PEERS)]
    print_header("Program", "Rows", *engines, "Time over Ascent's", "Memory over Ascent's", "Gain of two threads")
    ratios = []
    for name, is_reordered in sorted([(name, False) for name in PROGRAMS] + [(name, True) for name in REORDERED]):
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(name, Path(folder))
            text, program = (ROOT / f"engines/programs/{name}.dl").read_text(), Path(folder, "program.dl")
            program.write_text(in_bad_order(text) if is_reordered else text)
            commands: list[Command] = [[LOOPFACTS, "datalog", program, "-F", folder, jobs] for jobs in ("-j2", "-j1")]
            commands += [[peers, peer.lower(), name, folder] for peer in PEERS]
            answers: set[bytes] = set()
            # The commands take turns, so that a busy spell falls on them all.
            rounds = [[measure(command, answers) for command in commands] for _ in range(arguments.rounds)]
        if len(answers) > 1:
            print(f"{name}: the engines disagree: {answers}")
            return False
        on_two, *alone = (Usage(*map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True))
        ours, ascent = alone[:2]
        gain = ours.wall_seconds / on_two.wall_seconds
        ratios.append((ours.cpu_seconds / ascent.cpu_seconds, ours.megabytes / ascent.megabytes, gain))
        label, rows = name.replace("_", " ") + ", bad order" * is_reordered, int(answers.pop().split()[1])
        usages = (f"{usage.cpu_seconds:.2f}, {usage.megabytes:.0f}" for usage in alone)
        print_row([label, f"{rows:,}", *usages, *(f"{ratio:.2f}" for ratio in ratios[-1])])
    means = (f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    print_row(["Geometric mean", "", *("" for _ in engines), *means])
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    add_rounds(parser)
    parser.set_defaults(run=main)
