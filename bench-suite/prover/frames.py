"""One iteration of a loop, whose values and paths are worked out when they are asked for."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from .flow import Loop
from .ir import Instruction, Operand, is_pointer
from .operations import compute, in_promised_range
from .terms import FALSE, TRUE, Sum
from .words import Word, constant

if TYPE_CHECKING:
    from .model import Model
    from .visits import Visit

CONDITIONAL = ("@llvm.assume", "@llvm.experimental.guard")


class Frame:
    """The function's own frame belongs to no visit."""

    def __init__(self, model: Model, visit: Visit | None, index: Sum) -> None:
        self.model, self.visit, self.index, self.words, self.flow = model, visit, index, model.words, model.flow
        self.loop: Loop = visit.loop if visit else model.flow.whole
        self.is_inside: bool = bool(visit and visit.is_inside)
        self.own, self.reaches, self.edge = cache(self.evaluate), cache(self.path_to), cache(self.takes)
        self.inner = cache(lambda loop: model.visit(self, loop))

    def around(self, block: str) -> Frame:
        return self.visit.parent.around(block) if self.visit and block not in self.loop.blocks else self

    def value(self, operand: Operand) -> Word:
        if not (instruction := self.flow.function.values.get(operand.name)):
            return self.model.constant(operand)
        home = self.around(instruction.block)
        if child := self.flow.child_at(home.loop, instruction.block):
            word = home.inner(child).result(operand) if home.is_inside else home.own(instruction)
        else:
            word = home.own(instruction)
        return self.model.entering(word) if self.is_inside and not home.is_inside else word

    def evaluate(self, instruction: Instruction) -> Word:
        function, word = self.flow.function, None
        if self.flow.loop_of[instruction.block] is not self.loop:
            pass
        elif instruction.opcode == "phi":
            word = (
                self.visit.carried(self, instruction)
                if self.visit and instruction.block == self.loop.header
                else self.merged(instruction)
            )
        elif instruction.opcode == "load" and self.visit and self.is_inside:
            word = self.visit.loaded(self, instruction)
        else:
            word = compute(self.words, function, instruction, self.value)
        word = word or self.words.arbitrary(
            function.module.bits(instruction.type) or 64, not is_pointer(instruction.type)
        )
        return in_promised_range(self.words, function.module, instruction, word)

    def merged(self, phi: Instruction) -> Word | None:
        inputs = [
            (it, source) for it, source in zip(phi.operands, phi.labels, strict=True) if source in self.flow.order
        ]
        if not self.is_inside and len({operand for operand, _ in inputs}) > 1:
            return None
        word = self.value(inputs[0][0])
        for operand, source in inputs[1:]:
            word = self.words.select(
                self.arrives(source, phi.block) if self.is_inside else FALSE, self.value(operand), word
            )
        return word

    def test(self, name: str) -> Word:
        """A boolean, or for a switch whether it takes one of its cases."""
        switch = self.flow.function.values.get(name)
        if not switch or switch.opcode != "switch":
            return self.value(Operand("i1", name))
        selector, *cases = map(self.value, switch.operands)
        return self.words.boolean(self.words.any(*(self.words.same(selector, case) for case in cases)), selector.poison)

    def takes(self, source: str, target: str) -> str:
        """Whether control goes on to `target`, given that it is in `source`. To branch on poison is to go nowhere."""
        words, (*body, last) = self.words, self.flow.function.blocks[source]
        passed = [words.has_outcome(self.value(each.operands[0]), True) for each in body if each.detail in CONDITIONAL]
        if last.opcode == "br" and last.operands:
            condition = self.value(last.operands[0])
            ways = [words.has_outcome(condition, outcome) for outcome in (True, False)]
        elif last.opcode == "switch":
            selector, *cases = map(self.value, last.operands)
            ways = [words.all(words.no(selector.poison), words.same(selector, case)) for case in cases]
            ways.insert(0, words.has_outcome(self.test(last.name), False))
        else:
            choice = words.unknown(0, len(last.labels) - 1) if len(last.labels) > 1 else Sum()
            ways = [words.equal(choice, number) for number in range(len(last.labels))]
        return words.all(*passed, words.any(*(way for way, to in zip(ways, last.labels, strict=True) if to == target)))

    def arrives(self, source: str, target: str) -> str:
        if child := self.flow.child_at(self.loop, source):
            return self.words.all(self.reaches(child.header), self.inner(child).leaves_by(source, target))
        return self.words.all(self.reaches(source), self.edge(source, target))

    def path_to(self, block: str) -> str:
        """Whether the iteration gets to `block`. Outside the nest that is being proved, only what that implies."""
        if block == self.loop.header or not self.is_inside:
            return self.implied_by(block)
        sources = [
            source for source in self.flow.predecessors[block] if self.flow.order[source] < self.flow.order[block]
        ]
        return self.words.any(*(self.arrives(source, block) for source in sources))

    def implied_by(self, block: str) -> str:
        """The branches of this iteration that every path to `block` takes."""
        conditions = []
        while block != self.loop.header:
            above = self.flow.dominator[block]
            sources = [source for source in self.flow.predecessors[block] if not self.flow.dominates(block, source)]
            if sources == [above] and self.flow.loop_of[above] is self.loop:
                conditions.append(self.edge(above, block))
            block = above
        return self.words.all(TRUE, *conditions)

    def goes_on(self, is_exact: bool) -> str:
        """Whether another iteration follows, or only what that implies."""
        words, header = self.words, self.loop.header
        if is_exact:
            return words.any(*(self.arrives(latch, header) for latch in self.loop.latches))
        own = {latch: self.edge(latch, header) for latch in self.loop.latches if self.flow.loop_of[latch] is self.loop}
        return words.any(*(words.all(self.implied_by(latch), own.get(latch, TRUE)) for latch in self.loop.latches))

    def next_value(self, phi: Instruction) -> Word:
        """What a phi of the header takes if another iteration follows."""
        inputs = [
            (it, source) for it, source in zip(phi.operands, phi.labels, strict=True) if source in self.loop.latches
        ]
        word = self.value(inputs[0][0])
        for operand, source in inputs[1:]:
            word = self.words.select(self.arrives(source, self.loop.header), self.value(operand), word)
        return word

    def index_of(self, loop: Loop) -> Sum:
        return self.around(loop.header).index


def literal(operand: Operand, bits: int) -> Word | None:
    named = {"true": "1", "false": "0", "null": "0", "zeroinitializer": "0"}.get(operand.name, operand.name)
    return constant(int(named), bits) if named.lstrip("-").isdigit() else None
