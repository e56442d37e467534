"""A function's dominators and natural loops."""

from collections import defaultdict
from dataclasses import dataclass, field

from .ir import Function, Instruction


@dataclass(eq=False)
class Loop:
    """The function as a whole is one too, with no parent."""

    header: str
    blocks: set[str]
    latches: list[str]
    parent: "Loop | None" = None
    children: list["Loop"] = field(default_factory=list)

    def path(self) -> list["Loop"]:
        return [*(self.parent.path() if self.parent else []), self]

    def nest(self) -> list["Loop"]:
        return [self, *(loop for child in self.children for loop in child.nest())]


class Flow:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.order = {block: number for number, block in enumerate(self.reverse_postorder())}
        self.predecessors: dict[str, list[str]] = defaultdict(list)
        for block in self.order:
            for successor in self.successors(block):
                self.predecessors[successor].append(block)
        self.dominator = self.dominators()
        self.whole = Loop(function.entry, set(self.order), [])
        self.loop_of = dict.fromkeys(self.order, self.whole)
        for header in self.order:
            if latches := [source for source in self.predecessors[header] if self.dominates(header, source)]:
                loop, pending = Loop(header, {header}, latches, self.loop_of[header]), list(latches)
                while pending:
                    if (block := pending.pop()) not in loop.blocks:
                        loop.blocks.add(block)
                        pending += self.predecessors[block]
                self.loop_of[header].children.append(loop)
                self.loop_of |= dict.fromkeys(loop.blocks, loop)

    def successors(self, block: str) -> list[str]:
        return list(dict.fromkeys(self.function.blocks[block][-1].labels))

    def reverse_postorder(self) -> list[str]:
        seen, finished = set(), []

        def visit(block: str) -> None:
            seen.add(block)
            for successor in self.successors(block):
                if successor not in seen:
                    visit(successor)
            finished.append(block)

        visit(self.function.entry)
        return finished[::-1]

    def dominators(self) -> dict[str, str]:
        entry, *others = self.order
        found, before = {entry: entry}, None
        while found != before:
            before = dict(found)
            for block in others:
                candidates = {source for source in self.predecessors[block] if source in found}
                while len(candidates) > 1:
                    latest = max(candidates, key=self.order.__getitem__)
                    candidates = candidates - {latest} | {found[latest]}
                found[block] = candidates.pop()
        return found

    def dominates(self, block: str, other: str) -> bool:
        while self.order[other] > self.order[block]:
            other = self.dominator[other]
        return other == block

    def instructions(self, loop: Loop) -> list[Instruction]:
        blocks = sorted(loop.blocks, key=self.order.__getitem__)
        return [instruction for block in blocks for instruction in self.function.blocks[block]]

    def exits(self, loop: Loop) -> list[tuple[str, str]]:
        return [(block, to) for block in sorted(loop.blocks) for to in self.successors(block) if to not in loop.blocks]

    def child_at(self, loop: Loop, block: str) -> Loop | None:
        return next((child for child in loop.children if block in child.blocks), None)

    def place(self, instruction: Instruction, loop: Loop) -> tuple[int, int]:
        """Orders what one iteration of `loop` does. An inner loop is one thing."""
        if child := self.child_at(loop, instruction.block):
            return self.order[child.header], -1
        return self.order[instruction.block], instruction.position
