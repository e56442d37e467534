"""A loop nest in its function, as formulas."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from .aliases import Aliases
from .flow import Flow, Loop
from .frames import Frame, literal
from .ir import Instruction, Operand
from .memory import Event, Memory
from .operations import defined
from .terms import TRUE, Sum
from .visits import Summarised, Unrolled, Visit
from .words import Word, Words


@dataclass
class Hypotheses:
    """Each is proved at any moment, from all of them holding until then."""

    kept: set[Instruction] = field(default_factory=set)
    """Loads that give what memory held as the nest started."""
    steps: dict[Instruction, int | None] = field(default_factory=dict)
    """Header phis that grow by a constant, or with None by the operands that they add in the first iteration."""
    cursors: dict[Instruction, tuple[int, int]] = field(default_factory=dict)
    """Loads that give that much more than memory held in the first iteration, and then grow by a constant."""
    pending: set[Instruction] = field(default_factory=set)
    """Those that cannot be taken to hold for ever."""


class Model:
    def __init__(self, aliases: Aliases, root: Loop, patience: float, resumes: bool, basis: Hypotheses | int) -> None:
        """`basis` is what to summarise loops with, or how far to unroll them. If it `resumes`, the root is entered in any iteration."""
        self.flow: Flow = aliases.flow
        self.aliases, self.root, self.words = aliases, root, Words(patience)
        self.hypotheses, self.bound = (Hypotheses(), basis) if isinstance(basis, int) else (basis, 0)
        self.memory, self.constant, self.points = Memory(self), cache(self.make_constant), cache(self.iterations)
        self.facts: list[str] = []
        self.limit: Sum | None = None
        """Only that many iterations of the root are examined."""
        self.outside, resumed = Frame(self, None, Sum()), None
        for loop in root.path()[1:]:
            self.facts.append(self.outside.reaches(loop.header))
            if loop is not root or resumes:
                visit = self.outside.inner(loop)
                self.facts.append(visit.reached(index := visit.indexes(0)[0]))
                self.outside, resumed = (self.outside, visit.at(index)) if loop is root else (visit.at(index), None)
        self.run: Visit = (Unrolled if self.bound else Summarised)(self, self.outside, root, True, resumed)
        self.first = self.run.at(Sum())

    def visit(self, parent: Frame, loop: Loop) -> Visit:
        return (Unrolled if self.bound and parent.is_inside else Summarised)(self, parent, loop, parent.is_inside)

    def make_constant(self, operand: Operand) -> Word:
        bits = self.flow.function.module.bits(operand.type) or 64
        return literal(operand, bits) or self.words.arbitrary(bits, False)

    def entering(self, word: Word) -> Word:
        """What the nest takes from the code before it is not poison."""
        self.facts.append(self.words.no(word.poison))
        return defined(word)

    def iterations(self, loop: Loop, copy: int) -> list[tuple[Frame, str]]:
        """Each with the condition that it runs."""
        words = self.words
        if loop is self.root or not loop.parent:
            visits = [(self.run, TRUE)]
        else:
            visits = [
                (it.inner(loop), words.all(runs, it.reaches(loop.header)))
                for it, runs in self.points(loop.parent, copy)
            ]
        found = []
        for visit, entered in visits:
            for index in visit.indexes(copy):
                ending = visit.ends_after(index) if isinstance(visit, Summarised) else TRUE
                within = words.below(index, self.limit) if self.limit and loop is self.root else TRUE
                found.append((visit.at(index), words.all(entered, visit.reached(index), ending, within)))
        return found

    def events(self, instruction: Instruction, copy: int = 0) -> list[Event]:
        points = self.points(self.flow.loop_of[instruction.block], copy)
        return [
            Event(instruction, frame, self.words.all(runs, frame.reaches(instruction.block))) for frame, runs in points
        ]

    def may_foresee(self, visit: Visit) -> bool:
        """Whether later iterations are known as well as earlier ones. They are not if the way out rests on a hypothesis."""
        ends = [self.flow.function.blocks[block][-1] for block, _ in self.flow.exits(visit.loop)]
        return not self.slice(ends) & self.hypotheses.pending

    def slice(self, instructions: Iterable[Instruction]) -> set[Instruction]:
        """With all in the nest that their values depend on, other than through memory."""
        found, pending, function = set(), list(instructions), self.flow.function
        while pending:
            if (instruction := pending.pop()) not in found and instruction.block in self.root.blocks:
                found.add(instruction)
                pending += [function.values[it.name] for it in instruction.operands if it.name in function.values]
                if instruction.opcode == "phi" and instruction.block != self.flow.loop_of[instruction.block].header:
                    pending += [function.blocks[block][-1] for block in self.root.blocks]
        return found
