"""Proves or refutes each step of a module's plans."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from .aliases import Aliases
from .claims import Run, Split, Step, Version, WidenGuard
from .flow import Flow
from .hypotheses import establish, guess
from .ir import Function, Module
from .model import Hypotheses, Model
from .preloads import needless
from .recipes import Json
from .strips import Reorder

OUTCOMES = ("never runs", "proved", "proved for a few iterations", "timed out", "refuted")
VACUOUS, PROVED, BOUNDED, UNDECIDED, REFUTED = OUTCOMES
KINDS: dict[str, type[Step]] = {
    "Version": Version,
    "Split": Split,
    "WidenGuard": WidenGuard,
    "Runs": Run,
    "Reorder": Reorder,
}


class Verdict(NamedTuple):
    function: str
    loop: str
    kind: str
    outcome: str
    claim: str
    """The first that was not proved for all iterations."""


class Proof:
    def __init__(self, step: Step, patience: float) -> None:
        self.step, self.patience, self.aliases = step, patience, Aliases(step.flow, step.root)

    def build(self, basis: Hypotheses | int) -> tuple[Model, str]:
        model = Model(self.aliases, self.step.root, self.patience, self.step.resumes, basis)
        return model, self.step.assume(model)

    def by_induction(self) -> Iterator[str]:
        """The claims that it does not prove."""
        hypotheses = establish(self.build, guess(self.build, self.step.named(), bool(self.step.step.get("rows"))))
        model, _ = self.build(hypotheses)
        # What holds only up to a limit says nothing of the iterations after it.
        model, assumed = self.build(hypotheses if model.limit else replace(hypotheses, pending=set()))
        for claim, ways in self.step.claims(model):
            if (
                model.words.solve(model.words.all(model.words.any(*ways), assumed, *model.facts)).is_possible
                is not False
            ):
                yield claim

    def of_preloads(self) -> Iterator[tuple[str, str]]:
        model = Model(self.aliases, self.step.root, self.patience, self.step.resumes, 1)
        for preload in (each for recipe in self.step.preloading(model) for each in recipe.preloads):
            answer = model.words.solve(model.words.all(model.words.any(*needless(model, preload)), *model.facts))
            if answer.is_possible is not False:
                yield (
                    REFUTED if answer.is_possible and answer.is_exact else UNDECIDED,
                    f"{preload.like.name} may be loaded early",
                )

    def outcome(self) -> tuple[str, str]:
        if not (open_claims := list(self.by_induction())):
            model, assumed = self.build(Hypotheses())
            runs = model.words.all(model.points(self.step.root, 0)[0][1], assumed, *model.facts)
            return VACUOUS if model.words.solve(runs).is_possible is False else PROVED, ""
        model, assumed = self.build(2 if self.step.root.children else 4)
        words, outcome = model.words, BOUNDED
        for claim, ways in self.step.claims(model):
            if claim in open_claims:
                answer = words.solve(words.all(words.any(*ways), assumed, *model.facts))
                if answer.is_possible and answer.is_exact:
                    return REFUTED, claim
                outcome = outcome if answer.is_possible is False else UNDECIDED
        # With no second iteration among those examined, that has shown nothing.
        second = model.points(self.step.root, 0)[1][1]
        is_shown = outcome == BOUNDED and words.solve(words.all(second, assumed, *model.facts)).is_possible
        return BOUNDED if is_shown else UNDECIDED, open_claims[0]


def steps_of(module: Module, plan: Json) -> Iterator[tuple[str, list[Step]]]:
    """Each with its kind. A step of the kind `Runs` has a part for each kind of run."""
    flow, before = Flow(Function(module, plan["function"])), list[Step]()
    for [(kind, step)] in (each.items() for each in plan["steps"]):
        if kind in KINDS:
            same = [each for each in before if each.step["target"] == step["target"]]
            earlier: list[Step] = [each for each in same if isinstance(each, Version | WidenGuard)]
            resumes = kind == "Runs" or len(earlier) < len(same)
            parts = [KINDS[kind](flow, plan["names"], step | run, earlier, resumes) for run in step.get("runs", [{}])]
            before += parts
            yield kind, parts


def prove(module: Module, plan: Json, patience: float) -> Iterator[Verdict]:
    for kind, parts in steps_of(module, plan):
        proofs = [Proof(part, patience) for part in parts]
        outcomes = [outcome for proof in proofs for outcome in (proof.outcome(), *proof.of_preloads())]
        yield Verdict(
            plan["function"], parts[0].root.header, kind, *max(outcomes, key=lambda each: OUTCOMES.index(each[0]))
        )
