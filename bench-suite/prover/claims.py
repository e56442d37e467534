"""What each kind of step assumes, as formulas that hold where it is wrong."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .flow import Flow, Loop
from .frames import Frame
from .hypotheses import changes
from .ir import Instruction, Operand
from .model import Model
from .recipes import Json, Recipe
from .terms import TRUE, Sum
from .words import Word

Claim = tuple[str, Iterable[str]]
"""What is claimed, and the ways in which it can fail."""


@dataclass
class Step:
    flow: Flow
    names: dict[str, str]
    step: Json
    earlier: list["Step"]
    """The steps whose fast copy this one changes."""
    resumes: bool
    """The loop may be entered after its first iteration."""

    def operand(self, number: int) -> Operand:
        name = self.names[str(number)]
        known = self.flow.function.values.get(name)
        # A plan names a constant only as a condition, and holds any other as a number.
        return known.result if known else Operand("i1" if name.lstrip("-").isdigit() else "ptr", name)

    def instruction(self, number: int) -> Instruction:
        return self.flow.function.values[self.names[str(number)]]

    def loop(self, number: int) -> Loop:
        return self.flow.loop_of[self.names[str(number)]]

    @property
    def root(self) -> Loop:
        return self.loop(self.step["target"]["original"])

    def named(self) -> list[Instruction]:
        """The instructions that claims are about, other than accesses and branches."""

        def walk(part: Json) -> Iterator[int]:
            for key, inner in (
                part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ()
            ):
                if key in ("condition", "index", "value"):
                    yield inner
                elif key not in ("operations", "runs"):
                    yield from walk(inner)

        names = (self.names[str(number)] for number in walk(self.step))
        return [self.flow.function.values[name] for name in names if name in self.flow.function.values]

    def recipe(self, model: Model, recipe: Json, frame: Frame | None = None) -> Recipe:
        return Recipe(model, recipe, self.operand, frame or model.first)

    def assume(self, model: Model) -> str:
        """Whether the fast copy runs. Also sets the model's limit."""
        return model.words.all(*(step.assume(model) for step in self.earlier))

    def claims(self, model: Model) -> Iterator[Claim]:
        raise NotImplementedError

    def preloading(self, model: Model) -> list[Recipe]:
        return []

    def other_outcomes(self, model: Model, fixed: Json, low: Sum | int = 0, end: Sum | None = None) -> Iterator[str]:
        """Of a condition in the root's iterations from `low` to before `end`."""
        words, name = model.words, self.names[str(fixed["condition"])]
        own = self.flow.function.values.get(name)
        inside = self.flow.instructions(self.root)
        places = (
            [own] if own and own in inside else [it for it in inside if any(each.name == name for each in it.operands)]
        )
        for _, frame, runs in (event for place in places for event in model.events(place)):
            index = frame.index_of(self.root)
            within = words.all(words.at_most(low, index), words.below(index, end) if end else TRUE)
            yield words.all(runs, within, words.has_outcome(frame.test(name), not fixed["outcome"]))

    def fixed(self, model: Model, conditions: Json, low: Sum | int = 0, end: Sum | None = None) -> Iterator[Claim]:
        for each in conditions:
            yield (
                f"{self.names[str(each['condition'])]} is {each['outcome']}",
                self.other_outcomes(model, each, low, end),
            )

    def apart(self, model: Model, low: int = 0) -> Iterator[Claim]:
        def meetings(one: Instruction, others: list[int]) -> Iterator[str]:
            for first in model.events(one):
                for second in (event for other in others for event in model.events(self.instruction(other), 1)):
                    within = (model.words.at_most(low, event.frame.index_of(self.root)) for event in (first, second))
                    yield model.words.all(
                        model.memory.conflict(first, second), first.condition, second.condition, *within
                    )

        for first, second in self.step["disjoint"]:
            for one in map(self.instruction, self.step["groups"][first]):
                yield f"{one.name} is apart from group {second}", meetings(one, self.step["groups"][second])


def differs(model: Model, actual: Word, claimed: Sum) -> str:
    return model.words.all(
        model.words.no(actual.poison), model.words.no(model.words.same(actual, Word(actual.bits, claimed)))
    )


class Version(Step):
    def assume(self, model: Model) -> str:
        return model.words.all(super().assume(model), self.recipe(model, self.step["precondition"]).passes)

    def preloading(self, model: Model) -> list[Recipe]:
        return [self.recipe(model, self.step["precondition"])]

    def wraps(self, model: Model, unwrapped: Json) -> Iterator[str]:
        words, extension = model.words, self.instruction(unwrapped["index"])
        for _, frame, runs in model.events(extension):
            moved, narrow = (
                frame.index_of(self.loop(unwrapped["within"])) * unwrapped["step"],
                frame.value(extension.operands[0]),
            )
            first = words.read(Word(narrow.bits, narrow.congruent - moved), extension.opcode == "sext")
            yield words.all(runs, differs(model, frame.own(extension), first + moved))

    def claims(self, model: Model) -> Iterator[Claim]:
        yield from self.fixed(model, self.step["fixed"])
        yield from self.apart(model)
        for each in self.step["unwrapped"]:
            yield f"{self.names[str(each['index'])]} does not wrap", self.wraps(model, each)


class Split(Step):
    def claims(self, model: Model) -> Iterator[Claim]:
        first, end = self.step["first"], None
        yield from self.fixed(model, self.step["fixed_first"], 0, Sum(first))
        if self.step["end"]:
            recipe = self.recipe(model, self.step["end"])
            end = model.words.choose(recipe.passes, recipe.last, 0)
        yield from self.fixed(model, self.step["fixed_middle"], first, end)


class WidenGuard(Step):
    def passes(self, model: Model, frame: Frame) -> str:
        recipes = [
            each.step["precondition"] for each in (*self.earlier, self) if each.step.get("guard") == self.step["guard"]
        ]
        return model.words.all(*(self.recipe(model, recipe, frame).passes for recipe in recipes))

    def assume(self, model: Model) -> str:
        return TRUE

    def named(self) -> list[Instruction]:
        return [*super().named(), self.instruction(self.step["guard"])]

    def claims(self, model: Model) -> Iterator[Claim]:
        words, guard = model.words, self.instruction(self.step["guard"])

        def holds(frame: Frame) -> str:
            kept = [words.has_outcome(frame.test(self.names[str(each)]), True) for each in self.step["kept"]]
            return words.all(self.passes(model, frame), *kept)

        places = [it[1:] for it in model.events(guard)] if guard.block in self.root.blocks else [(model.first, TRUE)]
        yield (
            "the guard passed before",
            (words.all(runs, holds(it), words.has_outcome(it.value(guard.operands[0]), False)) for it, runs in places),
        )
        for text, ways in self.fixed(model, self.step["fixed"]):
            yield text, (words.all(way, holds(places[0][0])) for way in ways)


class Run(Step):
    """One kind of run: the fields of the step, and those of the run."""

    def assume(self, model: Model) -> str:
        length = self.recipe(model, self.step["length"])
        model.limit = length.last
        words, conditions = model.words, []
        for index in dict.fromkeys(
            [Sum(), *(it.index - back for copy in (0, 1) for it, _ in model.points(self.root, copy) for back in (0, 1))]
        ):
            if (index.number or 0) >= 0:
                for each in self.probed:
                    hit = words.has_outcome(
                        model.run.at(index).test(self.names[str(each["condition"])]), not each["outcome"]
                    )
                    conditions.append(
                        words.no(words.all(hit, words.at_most(0, index), words.below(index, length.last)))
                    )
        return words.all(length.passes, words.at_most(self.step["least"], length.last), *conditions)

    @property
    def probed(self) -> Json:
        """The tests that the run has made ahead of time."""
        return self.step["probe"]["tests"] if self.step["probe"] else []

    def preloading(self, model: Model) -> list[Recipe]:
        return [self.recipe(model, self.step["length"])]

    def strays(self, model: Model, induction: Json) -> Iterator[str]:
        value, start = (
            self.instruction(induction["value"]),
            self.recipe(model, self.step["length"]).results[induction["start"]].congruent,
        )
        if value.opcode == "phi" and value.block == self.root.header:
            start = model.first.own(value).congruent
        for _, frame, runs in model.events(value):
            claimed = start + frame.index * induction["step"]
            if induction["period"]:
                claimed = model.words.wrap(model.words.read(Word(64, claimed), False), 0, induction["period"])
            yield model.words.all(runs, differs(model, frame.own(value), claimed))

    def leaves(self, model: Model, edges: list[tuple[str, str]], margin: int) -> Iterator[str]:
        for frame, runs in model.points(self.root, 0):
            is_early = model.words.below(frame.index + margin, model.limit or 0)
            yield model.words.all(runs, is_early, model.words.any(*(frame.arrives(*edge) for edge in edges)))

    def claims(self, model: Model) -> Iterator[Claim]:
        probed = self.probed
        yield from self.fixed(model, [each for each in self.step["fixed"] if each not in probed])
        yield from self.apart(model)
        for each in self.step["inductions"]:
            yield f"{self.names[str(each['value'])]} grows by {each['step']}", self.strays(model, each)
        if self.step["ends_at_latch"]:
            edges = [edge for edge in self.flow.exits(self.root) if edge[0] in self.root.latches]
            yield "the latch goes on", self.leaves(model, edges, 1)
        for load in (
            it for it in self.flow.instructions(self.root) if it.opcode == "load" and it in self.probe_inputs(probed)
        ):
            yield f"the probe reads what {load.name} does", changes(model, load)

    def probe_inputs(self, tests: Json) -> set[Instruction]:
        found, pending = set(), [self.instruction(each["condition"]) for each in tests]
        while pending:
            found.add(instruction := pending.pop())
            inputs = (self.flow.function.values.get(operand.name) for operand in instruction.operands)
            pending += [
                it for it in inputs if it and it.block in self.root.blocks and instruction.opcode not in ("load", "phi")
            ]
        return found
