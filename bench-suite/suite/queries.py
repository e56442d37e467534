"""Load modules from Python, then time the first run of several queries. Times are wall-clock.

Fails if a query takes a twentieth of the load time or more.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from .tools import LOOPFACTS, ROOT, print_header, print_row

QUERIES = {
    "Deep loops": "deep(l) :- loop_depth(l, d), d >= 2.",
    "Counted, in no SCoP": "r(l, n) :- trip_count(l, n), !in_scop(l, _).",
    "Loops in each function": "r(name, n) :- natural_loop(_, f), function_name(f, name), n = count : natural_loop(_, f).",
    "Ancestors": "up(l, p) :- loop_parent(l, p). up(l, q) :- up(l, p), loop_parent(p, q).",
    "Loops kept from a SCoP, by reason": """held(l, r) :- blocker(l, "scop", r, _).
        tally(r, n) :- held(_, r), n = count : held(_, r).""",
}


def main(arguments: argparse.Namespace) -> bool:
    os.environ["LOOPFACTS"] = LOOPFACTS
    sys.path.insert(0, str(ROOT.parent / "python"))
    import loopfacts

    start = time.perf_counter()
    with loopfacts.load(*arguments.inputs) as facts:
        loading, slowest = time.perf_counter() - start, 0.0
        print_header("Step", "Rows", "Time (ms)", "Of the load time")
        print_row(["Load", "", f"{1000 * loading:.0f}", 1])
        for name, rules in QUERIES.items():
            start = time.perf_counter()
            rows = len(facts.query(rules))
            seconds = time.perf_counter() - start
            slowest = max(slowest, seconds)
            print_row([name, rows, f"{1000 * seconds:.1f}", f"1/{loading / seconds:.0f}"])
    return slowest < loading / 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", help="such as CORPUS/sqlite")
    parser.set_defaults(run=main)
