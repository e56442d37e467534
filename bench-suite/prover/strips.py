"""What reordering assumes: that lanes take the same path, and that no two accesses that change order conflict."""

from collections.abc import Iterator

from .claims import Claim, Step
from .flow import Loop
from .hypotheses import changes
from .ir import Instruction
from .memory import Event
from .model import Model
from .recipes import Recipe
from .terms import FALSE, Sum


class Reorder(Step):
    @property
    def start(self) -> int:
        """The first iteration that is in a strip."""
        return 1 if self.step["triangle"] else 0

    @property
    def sunk(self) -> list[Loop]:
        return [self.loop(each) for each in self.step["sunk"]]

    def assume(self, model: Model) -> str:
        words, count = model.words, self.recipe(model, self.step["iterations"])
        model.limit = count.last + self.start
        conditions = [count.passes, words.at_most(self.step["lanes"] if self.step["unrolled"] else 1, count.last)]
        conditions += [super().assume(model), self.recipe(model, self.step["precondition"]).passes]
        if rows := self.step["rows"]:
            last = self.recipe(model, rows["last"])
            conditions += [last.passes, words.at_most(0, last.last)]
            # The test passed for every row, so for those that the claims speak of.
            points = [frame for copy in (0, 1) for frame, _ in model.points(self.loop(rows["of"]), copy)]
            for row in dict.fromkeys([Sum(), *(frame.index for frame in points)]):
                passes = Recipe(model, rows["precondition"], self.operand, model.first, {rows["of"]: row}).passes
                conditions.append(words.any(words.below(last.last, row), passes))
        return words.all(*conditions)

    def stage(self, instruction: Instruction, within: Loop) -> tuple[int, ...]:
        """Orders the segments and sunk loops that lie directly in `within`."""
        if self.step["passes"]:
            numbers = (
                at for at, members in enumerate(self.step["passes"]) if instruction in map(self.instruction, members)
            )
            return (next(numbers, len(self.step["passes"])),)
        place = self.flow.place(instruction, within)
        starts = [(self.flow.order[loop.header], -1) for loop in within.children if loop in self.sunk]
        return sum(start < place for start in starts), place in starts

    def in_one_strip(self, model: Model, first: Sum, second: Sum) -> str:
        words = model.words
        return words.all(
            words.at_most(self.start, first),
            words.below(first, second),
            words.below(second, first + self.step["lanes"]),
        )

    def overtakes(self, model: Model, early: Event, late: Event) -> str:
        """Whether `late`, of a later lane, can now run first."""
        shared = [it for it in early.frame.loop.path() if it in self.sunk and late.instruction.block in it.blocks]
        stages = [self.stage(event.instruction, [self.root, *shared][-1]) for event in (late, early)]
        indexes = [(late.frame.index_of(loop), early.frame.index_of(loop)) for loop in shared]
        is_first = stages[0] < stages[1] or (stages[0] == stages[1] and bool(shared) and self.step["independent"])
        lanes = [event.frame.index_of(self.root) for event in (early, late)]
        return model.words.all(self.in_one_strip(model, *lanes), model.memory.ordered(indexes, is_first))

    def reversed_conflicts(self, model: Model, one: Instruction, other: Instruction) -> Iterator[str]:
        for early in model.events(one):
            for late in model.events(other, 1):
                if (order := self.overtakes(model, early, late)) != FALSE:
                    yield model.words.all(model.memory.conflict(early, late), order, early.condition, late.condition)

    def taken(self, model: Model, source: str, target: str) -> Iterator[str]:
        for _, frame, runs in model.events(self.flow.function.blocks[source][-1]):
            yield model.words.all(
                runs, model.words.at_most(self.start, frame.index_of(self.root)), frame.edge(source, target)
            )

    def miscounts(self, model: Model) -> Iterator[str]:
        words, [latch] = model.words, self.root.latches
        [exit_] = [target for source, target in self.flow.exits(self.root) if source == latch]
        for _, frame, runs in model.events(self.flow.function.blocks[latch][-1]):
            is_last = FALSE if self.start else words.equal(frame.index + 1, model.limit or 0)
            wrong = words.either(is_last, frame.edge(latch, self.root.header), frame.edge(latch, exit_))
            yield words.all(runs, wrong, words.at_most(self.start, frame.index))

    def disagreements(self, model: Model, loop: Loop) -> Iterator[str]:
        """One lane leaves a sunk loop where another goes on. In a triangle, only the shortest may."""
        words, [latch] = model.words, loop.latches
        end, triangle = self.flow.function.blocks[latch][-1], self.step["triangle"]
        [exit_] = [target for source, target in self.flow.exits(loop) if source == latch]
        for _, early, early_runs in model.events(end):
            for _, late, late_runs in model.events(end, 1):
                in_step = [words.equal(early.index_of(it), late.index_of(it)) for it in loop.path() if it in self.sunk]
                ways = [
                    words.all(one.edge(latch, loop.header), other.edge(latch, exit_))
                    for one, other in ((early, late), (late, early))
                ]
                if triangle and self.loop(triangle["inner"]) is loop:
                    del ways[triangle["grows"]]
                lanes = self.in_one_strip(model, early.index_of(self.root), late.index_of(self.root))
                yield words.all(early_runs, late_runs, lanes, *in_step, words.any(*ways))

    def claims(self, model: Model) -> Iterator[Claim]:
        yield "the count is right", self.miscounts(model)
        dead = [(self.names[str(source)], self.names[str(target)]) for source, target in self.step["dead_edges"]]
        others = [edge for loop in self.root.nest() for edge in self.flow.exits(loop) if edge[0] not in loop.latches]
        for edge in dict.fromkeys(dead + others):
            yield f"{edge[0]} does not go to {edge[1]}", self.taken(model, *edge)
        for loop in self.sunk:
            yield f"lanes agree on {loop.header}", self.disagreements(model, loop)
        for load in map(self.instruction, self.step["hoisted"]):
            yield f"{load.name} keeps its value", changes(model, load)
        yield from self.apart(model, self.start)
        accesses = [each for each in self.flow.instructions(self.root) if model.aliases.accesses(each)]
        for one in accesses:
            for other in accesses:
                yield f"{other.name} may pass {one.name}", self.reversed_conflicts(model, one, other)
