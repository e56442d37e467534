#!/usr/bin/env python3
"""Follows the help of each reason that `parallel` and `vectorise` give, and sees the verdict change.

A line `//? ANALYSIS REASON FUNCTION` in help/ says that the reason blocks a loop of the function, and that
FUNCTION_helped has more loops that the analysis accepts. With a fourth word, the help is that compiler flag.
Exits 1 if a case fails, or if some help has no case. LOOPFACTS names the binary.
"""

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

LANGUAGES = {".c": "c", ".cpp": "c++", ".rs": "rust"}
REASONS = [Path(__file__).parents[2] / "rules/reasons" / name for name in ("dependences.dl", "vectorise.dl")]
#: Only Rust has such loops, so the general help is never shown.
ONLY_IN_RUST = {"inclusive-range"}
QUERY = """
.decl answer(function: symbol, analysis: symbol, word: symbol, loop: number)
answer(name, analysis, word, as(loop, number)) :-
    (blocker(loop, analysis, word, _); accepted(loop, analysis), word = "accepted"),
    natural_loop(loop, function), function_name(function, name).
answer(name, "vectorise", "vectorised", as(loop, number)) :-
    observed_loop(loop, width, _), width > 1, natural_loop(loop, function), function_name(function, name).
answer("", language, code, 0) :- language_help(code, language, _).
answer("", "", code, 0) :- reason(code, _, _, help), help != "".
"""


@cache
def answers(source: Path, *flags: str) -> list[tuple[str, str, str]]:
    binary = os.environ.get("LOOPFACTS", "loopfacts")
    command = [binary, "query", "--format=json", "--observe", str(source), "-e", QUERY, "--", *flags]
    rows = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return [(row["function"], row["analysis"], row["word"]) for row in rows]


def said(rows: list[tuple[str, str, str]], function: str, analysis: str) -> list[str]:
    return [word for owner, speaker, word in rows if (owner, speaker) == (function, analysis)]


def main() -> None:
    own = {code for path in REASONS for code in re.findall(r'^reason\("(.*?)"', path.read_text(), re.MULTILINE)}
    faults: list[str] = []
    tried: set[tuple[str, str]] = set()
    declared: set[tuple[str, str]] = set()
    for source in sorted(Path(__file__).with_name("help").iterdir()):
        rows = answers(source)
        # The general help is tried in C.
        declared |= {(language or "c", code) for function, language, code in rows if not function and code in own}
        for case in re.findall(r"^//\? (.*)", source.read_text(), re.MULTILINE):
            analysis, code, function, *flags = case.split()
            before = said(rows, function, analysis)
            after = said(answers(source, *flags), function if flags else f"{function}_helped", analysis)
            tried.add((LANGUAGES[source.suffix], code))
            # Where the rules had no objection, it is the optimiser that must change its mind.
            goal = "vectorised" if "optimiser-declined" in before else "accepted"
            if code not in before:
                faults.append(f"{source.name}: {case}: it has {before}")
            if after.count(goal) <= before.count(goal):
                faults.append(f"{source.name}: {case}: the help leaves {after}")
    untried = declared - tried - {("c", code) for code in ONLY_IN_RUST}
    faults += [f"no case follows the {language} help for {code}" for language, code in sorted(untried)]
    print(*faults, f"{len(tried)} kinds of help, {len(faults)} faults", sep="\n")
    sys.exit(bool(faults) or not tried)


if __name__ == "__main__":
    main()
