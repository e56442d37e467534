"""One run of a loop, from entry to exit: summarised for any number of iterations, or unrolled for a few."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from . import counters
from .flow import Loop
from .frames import Frame
from .ir import Instruction, Operand
from .terms import TRUE, Sum
from .words import Word

if TYPE_CHECKING:
    from .model import Model

MOST_ITERATIONS = (1 << 63) - 1


class Visit:
    def __init__(self, model: Model, parent: Frame, loop: Loop, is_inside: bool, resumes: Frame | None = None) -> None:
        """With `resumes`, its first iteration starts in the state that that one does."""
        self.model, self.parent, self.loop, self.is_inside, self.resumes = model, parent, loop, is_inside, resumes
        self.words, self.flow = model.words, model.flow
        self.at = cache(lambda index: Frame(model, self, index))
        self.initial, self.reached = cache(self.first_value), cache(self.gets_to)

    def first_value(self, phi: Instruction) -> Word:
        inputs = {it for it, source in zip(phi.operands, phi.labels, strict=True) if source not in self.loop.blocks}
        if self.resumes or len(inputs) == 1:
            word = self.resumes.own(phi) if self.resumes else self.parent.value(inputs.pop())
            return self.model.entering(word) if self.is_inside and not self.parent.is_inside else word
        return self.words.arbitrary(self.flow.function.module.bits(phi.type) or 64)

    def indexes(self, copy: int) -> list[Sum]:
        """Together they stand for every iteration that is examined. Two copies are independent."""
        raise NotImplementedError

    def gets_to(self, index: Sum) -> str:
        raise NotImplementedError

    def carried(self, frame: Frame, phi: Instruction) -> Word | None:
        raise NotImplementedError

    def loaded(self, frame: Frame, load: Instruction) -> Word | None:
        raise NotImplementedError

    def leaves_by(self, source: str, target: str) -> str:
        raise NotImplementedError

    def result(self, operand: Operand) -> Word:
        """The value in the last iteration."""
        raise NotImplementedError


class Unrolled(Visit):
    """Exact, but has only the first iterations."""

    def indexes(self, copy: int) -> list[Sum]:
        return [Sum(index) for index in range(self.model.bound)]

    def frames(self) -> list[Frame]:
        return [self.at(index) for index in self.indexes(0)]

    def gets_to(self, index: Sum) -> str:
        return self.words.all(self.reached(index - 1), self.at(index - 1).goes_on(True)) if index.constant else TRUE

    def carried(self, frame: Frame, phi: Instruction) -> Word:
        return self.at(frame.index - 1).next_value(phi) if frame.index.constant else self.initial(phi)

    def loaded(self, frame: Frame, load: Instruction) -> Word:
        memory = self.model.memory
        word = memory.after(memory.history(frame, load), frame, load, memory.initial(frame, load))
        return self.words.poisoned(word, frame.value(load.operands[0]).poison)

    def leaves_by(self, source: str, target: str) -> str:
        return self.words.any(
            *(self.words.all(self.reached(it.index), it.arrives(source, target)) for it in self.frames())
        )

    def result(self, operand: Operand) -> Word:
        word = self.at(Sum()).value(operand)
        for frame in self.frames()[1:]:
            word = self.words.select(self.reached(frame.index), frame.value(operand), word)
        return word


class Summarised(Visit):
    """Knows of any iteration its counters, what the model's hypotheses say, and that some earlier ones went on."""

    @cached_property
    def symbols(self) -> list[Sum]:
        return [self.words.unknown(0, MOST_ITERATIONS) for _ in range(3)]

    def indexes(self, copy: int) -> list[Sum]:
        return [self.symbols[copy]]

    @property
    def last(self) -> Frame:
        return self.at(self.symbols[2])

    def is_outside(self, name: str) -> bool:
        instruction = self.flow.function.values.get(name)
        return not instruction or instruction.block not in self.loop.blocks

    def carried(self, frame: Frame, phi: Instruction) -> Word | None:
        start, first = self.initial(phi), self.at(Sum())
        if frame is first:
            return start
        counter = counters.trace(self.flow, self.loop, phi)
        if counter and all(map(self.is_outside, counter.amounts)):
            return counters.advanced(self.words, self.flow, counter, start, frame.index, first.value)
        if not self.is_inside or phi not in self.model.hypotheses.steps:
            return None
        if (
            counter
            and any(not self.is_outside(name) for name in counter.amounts)
            and self.model.hypotheses.steps[phi] is None
        ):
            return counters.advanced(self.words, self.flow, counter, start, frame.index, first.value)
        step = self.model.hypotheses.steps[phi] or 0
        return Word(start.bits, start.congruent + frame.index * step, poison=start.poison) if step else start

    def loaded(self, frame: Frame, load: Instruction) -> Word | None:
        hypotheses = self.model.hypotheses
        if load in hypotheses.kept:
            return self.model.memory.initial(frame, load)
        if load not in hypotheses.cursors:
            return None
        start, (offset, step) = self.model.memory.initial(frame, load), hypotheses.cursors[load]
        return Word(start.bits, start.congruent + frame.index * step + offset)

    def slope(self, name: str, depth: int = 0) -> int:
        """A guess at what each iteration adds to a value. A wrong one only weakens what is known."""
        instruction, hypotheses = self.flow.function.values.get(name), self.model.hypotheses
        if not instruction or self.is_outside(name) or depth > 12:
            return 0
        opcode, module = instruction.opcode, self.flow.function.module
        if opcode == "phi" and (counter := counters.trace(self.flow, self.loop, instruction)):
            return counters.amount(self.words, self.flow, counter, self.at(Sum()).value, None).number or 0
        if opcode in ("phi", "load"):
            return hypotheses.steps.get(instruction) or hypotheses.cursors.get(instruction, (0, 0))[1]
        slopes = [self.slope(operand.name, depth + 1) for operand in instruction.operands]
        if opcode == "getelementptr":
            element = instruction.detail if len(slopes) == 2 else "i8"
            return slopes[0] + slopes[-1] * module.layout(element)[0] * (len(slopes) > 1)
        if opcode in ("mul", "shl"):
            factor = self.at(Sum()).value(instruction.operands[1]).congruent.number or 0
            return slopes[0] * (factor if opcode == "mul" else 1 << factor % 64)
        return (
            slopes[0] - sum(slopes[1:]) if opcode in ("sub", "icmp") else -slopes[0] if opcode == "xor" else sum(slopes)
        )

    def comparisons(self, name: str) -> Iterator[Instruction]:
        if not self.is_outside(name) and (test := self.flow.function.values[name]).opcode in (
            "icmp",
            "and",
            "or",
            "xor",
            "select",
            "freeze",
        ):
            nested = (each for operand in test.operands for each in self.comparisons(operand.name))
            yield from [test] if test.opcode == "icmp" else nested

    @cached_property
    def crossings(self) -> list[Sum]:
        """The iterations at which an exit test's operands would meet."""
        found, first, words = [Sum()], self.at(Sum()), self.words
        ends = [
            self.flow.function.blocks[block][-1]
            for block, _ in self.flow.exits(self.loop)
            if self.flow.loop_of[block] is self.loop
        ]
        tests = [
            (test, test.operands)
            for end in ends
            if end.opcode == "br"
            for test in self.comparisons(end.operands[0].name)
        ]
        tests += [
            (end, [end.operands[0], case]) for end in ends if end.opcode == "switch" for case in end.operands[1:3]
        ]
        for test, (left, right) in tests:
            if (slope := self.slope(left.name) - self.slope(right.name)) and self.flow.function.module.bits(left.type):
                low, high = (first.value(each) for each in ((left, right) if slope > 0 else (right, left)))
                is_signed = str(test.detail).startswith("s")
                gap = words.read(high, is_signed) - words.read(low, is_signed)
                is_equality = test.detail in ("eq", "ne", "")
                meeting = words.quotient(words.wrap(gap, 0, 1 << low.bits) if is_equality else gap, abs(slope))
                found += [meeting] if is_equality else [meeting, meeting + 1]
        return list(dict.fromkeys(found))

    def gets_to(self, index: Sum) -> str:
        words = self.words
        earlier = [index - 1, *(self.crossings if index.number is None else [])]
        return words.all(
            *(words.any(words.below(it, 0), words.at_most(index, it), self.at(it).goes_on(False)) for it in earlier)
        )

    def ends_after(self, index: Sum) -> str:
        """The loop is taken to end, without undefined behaviour. That is of use only if it has one way to."""
        exits = self.flow.exits(self.loop)
        if len(exits) != 1 or self.flow.loop_of[exits[0][0]] is not self.loop or not self.model.may_foresee(self):
            return TRUE
        calls = [each for each in self.flow.instructions(self.loop) if each.opcode in ("call", "invoke", "callbr")]
        if any(not {"willreturn", "nounwind"} <= call.flags or "guard" in str(call.detail) for call in calls):
            return TRUE
        last = self.last
        return self.words.all(self.words.at_most(index, last.index), self.reached(last.index), last.edge(*exits[0]))

    def leaves_by(self, source: str, target: str) -> str:
        module, phis = self.flow.function.module, self.flow.function.blocks[target]
        has_results = any(each.opcode == "phi" and module.bits(each.type) for each in phis)
        if len(self.flow.exits(self.loop)) == 1 and not has_results:
            return TRUE
        return self.words.all(self.reached(self.last.index), self.last.arrives(source, target))

    def result(self, operand: Operand) -> Word:
        return self.last.value(operand)
