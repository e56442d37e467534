"""Compare `loopfacts analyze --as-is --format json` with LLVM 22 and Polly, loop by loop.

Example: bench.py agree CORPUS --need forest=100 counted.recall=95 --show scop
A figure is VERDICT.recall, VERDICT.precision (both in percent) or VERDICT.ratio (our count over
LLVM's). `forest` is the share of loops with the same header, parent, depth and blocks.
`perfect` is judged on loops that have subloops. Where LLVM's back-edge count is a constant, ours
counts only if it is that number, and another number fails the run. `version` and `predicate` count
only where `rewrite --force` really grows the function. For `vectorise`, LLVM's answer is whether it
vectorises the loop at a forced width, in floating-point order.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .corpus import canonicalise
from .reference import Loops, function_sizes, reference
from .tools import LOOPFACTS, print_header, print_row

# A verdict, LLVM's answer, ours, and the place.
Row = tuple[str, object, object, str]

CACHE = Path.home() / ".cache/loopfacts-reference"
VERDICTS: dict[str, Callable[[Any], object]] = {
    "perfect": lambda loop: loop["perfect"],
    "counted": lambda loop: loop["backedge_count"] is not None,
    "scop": lambda loop: loop["scop"]["legal"],
    "version": lambda loop: loop["version"]["legal"],
    "predicate": lambda loop: loop["predicate"]["legal"],
    "vectorise": lambda loop: loop["vectorise"]["legal"],
}


def prepared(source: Path) -> tuple[Path, Loops]:
    """Return the module in canonical form and LLVM's answers on it, both cached."""
    key = hashlib.sha256(
        source.read_bytes() + Path(__file__).with_name("reference.py").read_bytes()
    ).hexdigest()[:24]
    module, answers = CACHE / f"{key}.bc", CACHE / f"{key}.json"
    if not answers.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        canonicalise(source, module)
        answers.write_text(json.dumps(list(reference(module).items())))
    return module, {tuple(key): loop for key, loop in json.loads(answers.read_text())}


def analysed(module: Path) -> Loops:
    command = [LOOPFACTS, "analyze", "--as-is", "--format", "json", str(module)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"{module}: exit {done.returncode}: {done.stderr.strip()[:200]}")
        return {}
    (report,) = json.loads(done.stdout)["modules"]
    return {
        (f["name"], loop["header"]): loop
        for f in report["functions"]
        for loop in f["loops"]
    }


def withdraw_unapplied(module: Path, ours: Loops, rewrite: str) -> None:
    """Clear `legal` on loops in functions that the rewrite leaves as they were."""
    claimed = {
        key: loop[rewrite]
        for key, loop in ours.items()
        if (loop.get(rewrite) or {}).get("legal")
    }
    if not claimed:
        return
    with tempfile.TemporaryDirectory() as work:
        out = Path(work) / "out.bc"
        done = subprocess.run(
            [
                LOOPFACTS,
                "rewrite",
                "--as-is",
                "--force",
                "--only",
                rewrite,
                module,
                "-o",
                out,
            ],
            capture_output=True,
            check=False,
        )
        grown = (
            function_sizes(out) - function_sizes(module) if done.returncode == 0 else {}
        )
    for (function, _), verdict in claimed.items():
        verdict["legal"] = function in grown


def compare(source: Path) -> list[Row]:
    """Return a row for every loop and verdict."""
    module, theirs = prepared(source)
    ours = analysed(module)
    rows: list[Row] = []
    for rewrite in ("version", "predicate"):
        withdraw_unapplied(module, ours, rewrite)
    outer = {(function, loop["parent"]) for (function, _), loop in theirs.items()}
    for key in sorted(theirs.keys() | ours.keys()):
        want, got, place = (
            theirs.get(key, {}),
            ours.get(key, {}),
            f"{source} {key[0]} {key[1]}",
        )
        same = (
            bool(want and got)
            and all(want[k] == got[k] for k in ("parent", "depth"))
            and want["blocks"] == sorted(got["blocks"])
        )
        rows.append(("forest", True, same, place))
        for verdict, read in VERDICTS.items():
            if want and (verdict != "perfect" or key in outer):
                try:
                    answer = bool(read(got))
                except (
                    KeyError,
                    TypeError,
                ):  # the loop or this verdict is not in the report
                    answer = False
                if (
                    verdict == "counted"
                    and answer
                    and (want["backedge_count"] or "").isdigit()
                ):
                    answer = str(got["backedge_count"]) == want["backedge_count"]
                    if not answer and str(got["backedge_count"]).isdigit():
                        rows.append(
                            (
                                "wrong count",
                                want["backedge_count"],
                                got["backedge_count"],
                                place,
                            )
                        )
                rows.append((verdict, want[verdict], answer, place))
    return rows


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, help="modules, or folders of .ll and .bc files"
    )
    parser.add_argument(
        "--need",
        nargs="+",
        default=[],
        metavar="FIGURE=MIN",
        help="exit 1 if a figure is lower",
    )
    parser.add_argument(
        "--show",
        choices=["forest", *VERDICTS],
        help="list the loops where the answers differ",
    )
    parser.set_defaults(run=main)


def main(args: argparse.Namespace) -> bool:
    sources = [
        f
        for p in args.paths
        for f in (sorted(p.rglob("*")) if p.is_dir() else [p])
        if f.suffix in (".ll", ".bc")
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [row for module in pool.map(compare, sources) for row in module]
    if not rows:
        raise SystemExit("no loops found in the inputs")
    for verdict, want, got, place in rows:
        if verdict in (args.show, "wrong count") and want != got:
            print(f"llvm={want} ours={got} {place}")

    counts, figures = Counter(row[:3] for row in rows), {}
    print_header("Verdict", "LLVM", "loopfacts", "Both")
    for verdict in ("forest", *VERDICTS):
        both = counts[verdict, True, True]
        theirs, ours = (
            both + counts[verdict, True, False],
            both + counts[verdict, False, True],
        )
        print_row([verdict, theirs, ours, both])
        figures[f"{verdict}.recall"] = 100 * both / max(theirs, 1)
        figures[f"{verdict}.precision"] = 100 * both / max(ours, 1)
        figures[f"{verdict}.ratio"] = ours / max(theirs, 1)
    figures["forest"] = figures["forest.recall"]
    needs = {
        name: float(least) for name, least in (need.split("=") for need in args.need)
    }
    wrong = sum(row[0] == "wrong count" for row in rows)
    print()
    print(
        *(
            f"{name} {figures[name]:.1f} (need {least:g})"
            for name, least in needs.items()
        ),
        f"{wrong} wrong counts",
        sep=", ",
    )
    return wrong == 0 and all(figures[name] >= least for name, least in needs.items())
