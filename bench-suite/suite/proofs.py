"""Prove the plans for some modules of LLVM IR with an SMT solver.

Fails if a plan is refuted, or too few are proved. Needs `pip install z3-solver`.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .tools import LOOPFACTS, print_header, print_row, run

if TYPE_CHECKING:
    from prover.proof import Verdict


def prepare(source: Path, module: Path) -> None:
    """Leaves loopfacts nothing to normalise, so that the prover reads the very IR that the plans are for."""
    run("opt-22", "-S", "-strip-debug", "-passes=function(loop-simplify,lcssa)", source, "-o", module)


def plans_of(module: Path, options: list[str]) -> list[Any]:
    """With the plans that splitting overrules, if all are forced."""
    found: list[Any] = []
    variants = [options, [*options, "--set=apply-split=0"]] if "--force" in options else [options]
    for variant in variants:
        made = json.loads(run("timeout", "120", LOOPFACTS, "plans", "--as-is", "-j1", *variant, module))
        found += [plan for plan in made if plan not in found]
    return found


def verdicts(source: Path, options: list[str], patience: float) -> list["Verdict"]:
    from prover.ir import Module
    from prover.proof import prove

    sys.setrecursionlimit(100_000)
    with tempfile.TemporaryDirectory() as folder:
        prepare(source, module := Path(folder, "module.ll"))
        saved = source.with_suffix(".plans.json")
        plans = json.loads(saved.read_bytes()) if saved.exists() else plans_of(module, options)
        parsed = Module(module.read_text(errors="replace"))
    return [verdict for plan in plans for verdict in prove(parsed, plan, patience)]


def main(arguments: argparse.Namespace) -> bool:
    from prover.proof import BOUNDED, OUTCOMES, PROVED, REFUTED

    found = (each for path in arguments.inputs for each in ([path] if path.is_file() else sorted(path.rglob("*"))))
    sources = [path for path in found if path.suffix in (".ll", ".bc")]
    options = ["--force"] * arguments.force + ["--rules", arguments.rules] * bool(arguments.rules)
    counts: dict[str, Counter[str]] = {}
    with ProcessPoolExecutor() as pool:
        for source, results in zip(
            sources, pool.map(partial(verdicts, options=options, patience=arguments.patience), sources), strict=True
        ):
            for function, loop, kind, outcome, claim in results:
                counts.setdefault(kind, Counter())[outcome] += 1
                if outcome != PROVED:
                    print(f"{source}: {function}, {kind} at {loop}: {outcome}: {claim}", file=sys.stderr, flush=True)
    total = sum(counts.values(), Counter[str]())
    print_header("Step", "Plans", *map(str.capitalize, OUTCOMES))
    for kind, count in [*sorted(counts.items()), ("All", total)]:
        print_row([kind, count.total(), *(count[outcome] for outcome in OUTCOMES)])
    return not total[REFUTED] and 100 * (total[PROVED] + total[BOUNDED]) >= arguments.need * total.total() > 0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        help=".ll and .bc files, or folders. NAME.plans.json beside one replaces its plans",
    )
    parser.add_argument("--force", action="store_true", help="every legal rewrite, and not only those that pay")
    parser.add_argument("--rules", help="a folder of edited rules")
    parser.add_argument(
        "--patience", type=float, default=1, help="multiplies the time for one query, which is 1.5 seconds"
    )
    parser.add_argument("--need", type=float, default=90, metavar="PERCENT", help="the share that must be proved")
    parser.set_defaults(run=main)
