"""The premises of the rules, and whether dropping one could let a wrong plan through."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

NOT_CODE = re.compile(r'//[^\n]*|"(?:\\.|[^"\\])*"|^\.\w[^\n]*', re.MULTILINE)
ATOM = re.compile(r"(!?)(?<![@\w])([a-z_]\w*)\(")
# More rows here, or in a relation of blockers, can only take rewrites away, or add to their run-time tests.
RESTRAINTS = {
    "overruled",
    "plan_require",
    "plan_require_before",
    "plan_reorder_if",
    "plan_reorder_require",
    "plan_run_limit",
}
# Every legal rewrite must be right, so what chooses among them has no bearing on that.
CHOICES = re.compile(r"profitable|promising|wide_loop|vector_lanes|\w+_drawback")


class Premise(NamedTuple):
    file: Path
    start: int
    end: int
    line: int
    text: str
    relation: str
    """The one that its rule derives."""
    is_case: bool
    """It is one way to derive a relation that stands in a rewrite's way, and so a premise that this does not hold."""

    def change(self) -> str:
        return "never " * self.is_case + self.text

    def name(self) -> str:
        return f"{self.file.parent.name}/{self.file.name}:{self.line}: {self.change()}"

    def dropped(self) -> str:
        whole = self.file.read_text()
        instead = f"0 = 1, {whole[self.start : self.end]}" if self.is_case else "0 = 0"
        return whole[: self.start] + instead + whole[self.end :]


def pieces(code: str, start: int, end: int, separators: str) -> Iterator[tuple[int, int]]:
    """Cuts at the separators that no bracket encloses, and trims."""
    depth = 0
    for at in range(start, end + 1):
        if at == end or (depth == 0 and code[at] in separators):
            text = code[start:at]
            yield start + len(text) - len(text.lstrip()), start + len(text.rstrip())
            start = at + 1
        else:
            depth += (code[at] in "({[") - (code[at] in ")}]")


def conjuncts(code: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for alternative in pieces(code, start, end, ";"):
        parts = list(pieces(code, *alternative, ","))
        for (first, last), before in zip(parts, [None, *parts], strict=False):
            # The comma after an aggregate's initial value parts nothing.
            if code[first] == "{" or (before and "@@" in code[slice(*before)] and "{" not in code[slice(*before)]):
                continue
            if "@@" not in code[first:last] and (len(parts) > 1 or alternative == (start, end)):
                yield first, last
            if code[first] == "(" and code[last - 1] == ")":
                yield from conjuncts(code, first + 1, last - 1)


def cases(code: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The innermost alternatives of a body, or else all of it."""
    for alternative in pieces(code, start, end, ";"):
        groups = [(first + 1, last - 1) for first, last in pieces(code, *alternative, ",") if code[first] == "("]
        inner = [case for group in groups if ";" in code[slice(*group)] for case in cases(code, *group)]
        yield from inner or [alternative]


def rules_of(file: Path) -> Iterator[tuple[str, str, int, int]]:
    """Each rule's relation, the file with blanks for all but code, and where the body lies in that."""
    code = NOT_CODE.sub(lambda found: ("_" if found[0][0] == '"' else " ") * len(found[0]), file.read_text())
    for start, end in pieces(code, 0, len(code), "."):
        if (neck := code.find(":-", start, end)) >= 0:
            yield code[start : code.index("(", start)], code, end - len(code[neck + 2 : end].lstrip()), end


def premises(file: Path, restraints: set[str]) -> Iterator[Premise]:
    whole = file.read_text()
    for relation, code, start, end in rules_of(file):
        for is_case, find in [(False, conjuncts), (True, cases)][: 1 + (relation in restraints)]:
            for first, last in find(code, start, end):
                text = " ".join(whole[first:last].split())
                yield Premise(file, first, last, whole.count("\n", 0, first) + 1, text, relation, is_case)


def bearings(folder: Path, of_plans: set[bool]) -> dict[str, set[bool]]:
    """By relation that legality or a plan rests on: True if more of its rows may permit more, False if they may permit less."""
    readers: dict[str, set[tuple[str, bool]]] = defaultdict(set)
    for relation, code, start, end in (rule for file in folder.rglob("*.dl") for rule in rules_of(file)):
        for atom in ATOM.finditer(code, start, end):
            before = code[start : atom.start()]
            is_aggregated = before.count("{") > before.count("}") or before.rstrip().endswith(":")
            readers[relation] |= {(atom[2], sign) for sign in ((True, False) if is_aggregated else (not atom[1],))}
    ends = {name: {False} for name in readers if name in RESTRAINTS or name.endswith("_blocker")} | {"legal": {True}}
    ends = {name: of_plans for name in readers if name.startswith("plan_")} | ends
    found: dict[str, set[bool]] = defaultdict(set, {name: set(signs) for name, signs in ends.items()})
    pending = [(name, sign) for name, signs in ends.items() for sign in signs]
    while pending:
        name, sign = pending.pop()
        for read, is_positive in readers[name]:
            if not CHOICES.fullmatch(read) and read not in ends and (sign == is_positive) not in found[read]:
                found[read].add(sign == is_positive)
                pending.append((read, sign == is_positive))
    return {name: signs for name, signs in found.items() if signs}
