"""What loads read, and when two accesses meet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .aliases import Access
from .frames import Frame
from .ir import Instruction, Operand
from .terms import FALSE, TRUE, Sum
from .words import Word, exactly

if TYPE_CHECKING:
    from .model import Model


class Event(NamedTuple):
    """An instruction in one iteration, which runs if `condition` holds."""

    instruction: Instruction
    frame: Frame
    condition: str


class Memory:
    def __init__(self, model: Model) -> None:
        self.model, self.words, self.flow, self.aliases = model, model.words, model.flow, model.aliases

    def at(self, address: Word, bits: int) -> Word:
        """What memory holds as the nest starts."""
        return exactly(self.words.memory(self.words.read(address, False), bits), bits, True)

    def initial(self, frame: Frame, load: Instruction) -> Word:
        return self.at(frame.value(load.operands[0]), self.flow.function.module.bits(load.type) or 64)

    def span(self, access: Access, frame: Frame) -> tuple[Sum, Sum, str] | None:
        """Its first byte, the one after its last, and whether the access is defined."""
        if not access.address or access.size is None:
            return None
        address = frame.value(access.address)
        size = (
            self.words.read(frame.value(access.size), False) if isinstance(access.size, Operand) else Sum(access.size)
        )
        start = self.words.read(address, False)
        fits = self.words.all(self.words.below(0, size), self.words.below(start + size, 1 << address.bits))
        return start, start + size, self.words.all(self.words.no(address.poison), fits)

    def overlap(self, one: Access, one_frame: Frame, other: Access, other_frame: Frame) -> str:
        first, second, words = self.span(one, one_frame), self.span(other, other_frame), self.words
        if not first or not second:
            return TRUE
        return words.all(first[2], second[2], words.below(first[0], second[1]), words.below(second[0], first[1]))

    def conflict(self, one: Event, other: Event) -> str:
        """Whether one writes what the other touches, given that both run."""
        pairs = (
            (a, b) for a in self.aliases.accesses(one.instruction) for b in self.aliases.accesses(other.instruction)
        )
        return self.words.any(
            *(self.overlap(a, one.frame, b, other.frame) for a, b in pairs if self.may_conflict(a, b))
        )

    def may_conflict(self, one: Access, other: Access) -> bool:
        return self.aliases.may_alias(one, other) if one.writes else other.writes and self.aliases.may_alias(other, one)

    def earlier(self, one: Event, other: Event) -> str:
        """Whether `one` comes first, in the original order."""
        common = [loop for loop in one.frame.loop.path() if other.instruction.block in loop.blocks]
        places = [self.flow.place(each.instruction, common[-1]) for each in (one, other)]
        indexes = [
            (one.frame.index_of(loop), other.frame.index_of(loop)) for loop in common[len(self.model.root.path()) - 1 :]
        ]
        return self.ordered(indexes, places[0] < places[1])

    def ordered(self, pairs: list[tuple[Sum, Sum]], if_equal: bool) -> str:
        formula = TRUE if if_equal else FALSE
        for one, other in reversed(pairs):
            formula = self.words.any(
                self.words.below(one, other), self.words.all(self.words.equal(one, other), formula)
            )
        return formula

    def events(self, frame: Frame, condition: str, before: Instruction | None = None) -> Iterator[Event]:
        """The accesses of one iteration in their order, with those of its inner loops, which must be unrolled."""
        own = [each for each in self.flow.instructions(frame.loop) if self.aliases.accesses(each)]
        end, done = before and self.flow.place(before, frame.loop), set()
        for instruction in sorted(own, key=lambda each: self.flow.place(each, frame.loop)):
            if end and self.flow.place(instruction, frame.loop) >= end:
                return
            if not (child := self.flow.child_at(frame.loop, instruction.block)):
                yield Event(instruction, frame, self.words.all(condition, frame.reaches(instruction.block)))
            elif child not in done:
                done.add(child)
                visit = frame.inner(child)
                for index in visit.indexes(0):
                    yield from self.events(
                        visit.at(index), self.words.all(condition, frame.reaches(child.header), visit.reached(index))
                    )

    def history(self, frame: Frame, instruction: Instruction) -> Iterator[Event]:
        """All accesses of an unrolled nest before this one, given that it runs."""
        if frame.visit and frame.is_inside:
            yield from self.history(frame.visit.parent, instruction)
            for index in range(frame.index.constant):
                yield from self.events(frame.visit.at(Sum(index)), TRUE)
            yield from self.events(frame, TRUE, instruction)

    def after(
        self, events: Iterable[Event], frame: Frame, load: Instruction, word: Word, recalls: bool = False
    ) -> Word:
        """What `load` gives, if it would have given `word` before `events`. It `recalls` what it gave in one of them."""
        words, [read] = self.words, self.aliases.accesses(load)
        address = frame.value(load.operands[0])
        for instruction, other, condition in events:
            is_whole = self.flow.function.module.bits(instruction.type) == word.bits and instruction.opcode in (
                "load",
                "store",
            )
            if recalls and instruction is load:
                word = words.select(
                    words.all(condition, words.same(address, other.value(load.operands[0]))), other.own(load), word
                )
            for write in self.aliases.accesses(instruction):
                if (
                    write.writes
                    and self.aliases.may_alias(write, read)
                    and (hits := self.overlap(write, other, read, frame)) != FALSE
                ):
                    stored = words.arbitrary(word.bits)
                    if is_whole and write.address:
                        stored = words.select(
                            words.same(address, other.value(write.address)),
                            other.value(instruction.operands[0]),
                            stored,
                        )
                    word = words.select(words.all(condition, hits), stored, word)
        return word
