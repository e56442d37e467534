"""Drop each premise of the rules that legality rests on, in turn, and see what notices.

A mutant meets the rules' fixtures first. Then its plans for generated functions are compared with the real
ones. Those that differ go to the prover, and their programs are run. What nothing catches needs an argument in
harmless.txt. Needs cargo and `pip install z3-solver`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from .premises import Premise, bearings, premises
from .proofs import plans_of, prepare
from .tools import ROOT, print_header, print_row, run

RULES, GENERATOR = ROOT.parent / "rules", ROOT.parent / "tests/programs/generate.py"
# By folder of rules, the families and languages that use them most. Other folders get the first.
BATCHES = {
    "plans": [("checks", "c"), ("bounds", "c"), ("mixed", "rs")],
    "reorder": [("nests", "c"), ("nests", "rs")],
    "split": [("runs", "c"), ("runs", "rs"), ("mixed", "c")],
}
# How many changed plans of a batch the prover is given.
MOST_PROOFS = 6

ILL_FORMED, FIXTURE, PROOF, RUN, RESTRAINED, SAME, SAFE, CHANGED, UNSEEN = OUTCOMES = (
    "Caught by the checker: a variable is no longer bound",
    "Caught by a fixture",
    "Caught by the prover",
    "Caught by the generator",
    "Harmless by its place in the rules: it can only refuse more, or test more at run time",
    "Harmless by argument: no plan changes",
    "Harmless by argument: plans may change, and each is still right",
    "Survived: it changes plans, and none is shown to be wrong",
    "Survived: it changes no plan",
)
# By kind of argument and result of the trial. One that says that no plan changes is refuted if one does.
ARGUED = {("same", UNSEEN): SAME, ("safe", UNSEEN): SAFE, ("safe", CHANGED): SAFE}


class Batch(NamedTuple):
    command: list[str | Path]
    module: Path
    plans: list[Any]


def plans(module: Path, rules: Path) -> list[Any]:
    return plans_of(module, ["--force", f"--rules={rules}"])


def arguments_given() -> dict[tuple[str, str], str]:
    """The kind of argument, by relation and mutation."""
    kinds, kind, relation = {}, "", ""
    for line in (ROOT / "harmless.txt").read_text().splitlines():
        if line.startswith(" "):
            kinds[relation, line.strip()] = kind
        elif line and not line.startswith("#"):
            kind, relation = line.partition(":")[0].split()
    return kinds


def make_batch(family: str, language: str, work: Path) -> Batch:
    options = [
        "--family",
        family,
        "--language",
        language,
        "--functions=100",
        "--mode=forced",
        "--bits=64",
        "--level=0",
        "--no-shrink",
    ]
    command: list[str | Path] = [sys.executable, GENERATOR, *options]
    run(*command, "--keep", kept := work / f"{family}-{language}.bc")
    prepare(kept, module := kept.with_suffix(".ll"))
    return Batch(command, module, plans(module, RULES))


def fixture_test() -> str:
    options = ["--release", "--package=loopfacts-rules", "--no-default-features", "--test=rules", "--no-run"]
    built = run("cargo", "test", *options, "--message-format=json", cwd=ROOT.parent)
    messages = map(json.loads, built.splitlines())
    return str(
        next(each["executable"] for each in messages if each.get("executable") and each["target"]["name"] == "rules")
    )


def is_refuted(module: Path, changed: list[Any]) -> bool:
    from prover.ir import Module
    from prover.proof import REFUTED, prove

    sys.setrecursionlimit(100_000)
    parsed = Module(module.read_text())
    return any(verdict.outcome == REFUTED for plan in changed[:MOST_PROOFS] for verdict in prove(parsed, plan, 0.2))


def trial(rules: Path, batches: list[Batch], test: str) -> str:
    command = ["timeout", "60", test, "each_fixture_gets_the_answers_it_states"]
    done = subprocess.run(command, check=False, capture_output=True, env=os.environ | {"MUTATED_RULES": str(rules)})
    if done.returncode:
        return ILL_FORMED if b"Text(" in done.stdout else FIXTURE
    outcome = UNSEEN
    for batch in batches:
        try:
            if changed := [plan for plan in plans(batch.module, rules) if plan not in batch.plans]:
                outcome = CHANGED
                run(*batch.command, "--rules", rules)
                if is_refuted(batch.module, changed):
                    return PROOF
        except subprocess.CalledProcessError:
            return RUN
    return outcome


def mutate(premise: Premise, batches: dict[str, list[Batch]], test: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(shutil.copytree(RULES, Path(folder, "rules"), ignore=shutil.ignore_patterns("src", "tests")))
        (rules / premise.file.relative_to(RULES)).write_text(premise.dropped())
        return trial(rules, batches.get(premise.file.parent.name, batches["plans"]), test)


def main(arguments: argparse.Namespace) -> bool:
    bearing = bearings(RULES, of_plans={True, False})
    restraints = {name for name, signs in bearings(RULES, of_plans={True}).items() if False in signs}
    files = [file for name in arguments.paths for file in sorted((RULES / name).rglob("*.dl")) or [RULES / name]]
    chosen = [premise for file in files for premise in premises(file, restraints) if premise.relation in bearing]
    print(f"{len(chosen):,} premises")
    chosen = Random(0).sample(chosen, len(chosen))[: arguments.sample]
    risky = [premise for premise in chosen if premise.is_case or True in bearing[premise.relation]]
    counts, test = Counter({RESTRAINED: len(chosen) - len(risky)}), fixture_test()
    earlier = dict(line.split("\t") for line in arguments.again.read_text().splitlines()) if arguments.again else {}
    caught = {name: outcome for name, outcome in earlier.items() if outcome in (ILL_FORMED, FIXTURE, PROOF, RUN)}
    kinds = arguments_given()
    unused = set(kinds if arguments.paths == list(BATCHES) and arguments.sample is None else [])
    with tempfile.TemporaryDirectory() as work, ProcessPoolExecutor(arguments.jobs) as pool:
        batches = {folder: [make_batch(*each, Path(work)) for each in batch] for folder, batch in BATCHES.items()}
        if trial(RULES, [], test) != UNSEEN:
            raise OSError("the fixtures fail with the rules as they are")
        pending = (premise for premise in risky if premise.name() not in caught)
        outcomes = pool.map(partial(mutate, batches=batches, test=test), pending)
        for premise in risky:
            outcome = caught.get(premise.name()) or next(outcomes)
            if (key := (premise.relation, premise.change())) in kinds and outcome in (CHANGED, UNSEEN):
                outcome = ARGUED.get((kinds[key], outcome), outcome)
                unused.discard(key)
            counts[outcome] += 1
            print(premise.name(), outcome, sep="\t", file=sys.stderr, flush=True)
    for relation, change in sorted(unused):
        print(f"harmless.txt: no surviving mutant of `{relation}` is `{change}`")
    print_header("Mutants", "Count")
    for outcome in OUTCOMES:
        print_row([outcome, f"{counts[outcome]:,}"])
    return not (counts[CHANGED] or counts[UNSEEN] or unused)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=list(BATCHES), help="files or folders under rules/")
    parser.add_argument(
        "--sample", type=int, metavar="COUNT", help="only that many, chosen at random with a fixed seed"
    )
    parser.add_argument("--again", type=Path, metavar="LOG", help="skip those that this standard error has as caught")
    parser.add_argument("--jobs", type=int)
    parser.set_defaults(run=main)
