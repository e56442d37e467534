#!/usr/bin/env python3
"""Follows the help of each reason that `parallel` and `vectorise` give, and sees the verdict change.

A line `//? ANALYSIS REASON FUNCTION` in help/ says that the reason blocks a loop of the function, and that
FUNCTION_helped has more loops that the analysis accepts. With a fourth word, the help is that compiler flag.
Exits 1 if a case fails, or if some language's help has no case. LOOPFACTS names the binary.
"""

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

LANGUAGES = {".c": "c", ".cpp": "c++", ".rs": "rust", ".comp": "glsl"}
QUERY = """
.decl answer(function: symbol, analysis: symbol, word: symbol, loop: number)
answer(name, analysis, word, as(loop, number)) :-
    (blocker(loop, analysis, word, _); accepted(loop, analysis), word = "legal"),
    natural_loop(loop, function), function_name(function, name).
answer("", language, code, 0) :- language_help(code, language, _).
"""


@cache
def answers(source: Path, *flags: str) -> list[tuple[str, str, str]]:
    command = [os.environ.get("LOOPFACTS", "loopfacts"), "query", "--format=json", *sys.argv[1:], str(source), "-e", QUERY]
    rows = json.loads(subprocess.run([*command, "--", *flags], check=True, stdout=subprocess.PIPE).stdout)
    # A shader's function has its parameters in its name.
    return [(row["function"].partition("(")[0], row["analysis"], row["word"]) for row in rows]


def main() -> None:
    faults, tried, declared = [], set(), set()
    for source in sorted(Path(__file__).with_name("help").iterdir()):
        before = answers(source)
        declared |= {(language, code) for function, language, code in before if not function}
        for case in re.findall(r"^//\? (.*)", source.read_text(), re.MULTILINE):
            analysis, code, function, *flags = case.split()
            after, helped = answers(source, *flags), function if flags else f"{function}_helped"
            tried.add((LANGUAGES[source.suffix], code))
            if (function, analysis, code) not in before:
                faults.append(f"{source.name}: {case}: it has {[row[2] for row in before if row[:2] == (function, analysis)]}")
            if after.count((helped, analysis, "legal")) <= before.count((function, analysis, "legal")):
                faults.append(f"{source.name}: {case}: the help leaves {[row[2] for row in after if row[:2] == (helped, analysis)]}")
    faults += [f"no case follows the {language} help for {code}" for language, code in sorted(declared - tried)]
    print(*faults, f"{len(tried)} kinds of help, {len(faults)} faults", sep="\n")
    sys.exit(bool(faults) or not tried)


if __name__ == "__main__":
    main()
