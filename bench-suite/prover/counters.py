"""Header phis that add the same amount in each iteration, found by their instructions alone."""

from typing import NamedTuple

from .flow import Flow, Loop
from .ir import Instruction
from .operations import Evaluate, indexed
from .terms import Sum
from .words import Word, Words


class Counter(NamedTuple):
    links: list[Instruction]
    """What leads from the phi to its next value. Each has one operand on that path."""
    amounts: list[str]
    """The other operands."""


def trace(flow: Flow, loop: Loop, phi: Instruction) -> Counter | None:
    inputs = {operand.name for operand, source in zip(phi.operands, phi.labels, strict=True) if source in loop.blocks}

    def back(name: str) -> Counter | None:
        link = flow.function.values.get(name)
        if link is phi or not link or flow.loop_of[link.block] is not loop:
            return Counter([], []) if link is phi else None
        commutes = link.opcode == "add" or "disjoint" in link.flags
        for at in range(2 if commutes else link.opcode in ("sub", "getelementptr")):
            if earlier := back(link.operands[at].name):
                amounts = [operand.name for other, operand in enumerate(link.operands) if other != at]
                return Counter([*earlier.links, link], earlier.amounts + amounts)
        return None

    return back(inputs.pop()) if len(inputs) == 1 else None


def amount(words: Words, flow: Flow, counter: Counter, value: Evaluate, is_signed: bool | None) -> Sum:
    """What one iteration adds: read as signed or unsigned, or with None only up to wrapping."""
    total = Sum()
    for link in counter.links:
        if link.opcode == "getelementptr":
            total += indexed(words, flow.function.module, link, value)[0]
        else:
            word = value(next(operand for operand in link.operands if operand.name in counter.amounts))
            added = word.congruent if is_signed is None else words.read(word, is_signed)
            total += added * (-1 if link.opcode == "sub" else 1)
    return total


def advanced(words: Words, flow: Flow, counter: Counter, start: Word, times: Sum, value: Evaluate) -> Word:
    """If each link has a flag against wrapping, the counter is poison once it has left that range."""

    def after(first: Sum, is_signed: bool | None) -> Sum:
        return first + words.product(times, amount(words, flow, counter, value, is_signed))

    def is_kept(link: Instruction, is_signed: bool) -> bool:
        flags = {"nsw", "disjoint"} if is_signed else {"nuw", "disjoint", "inbounds", "nusw"}
        return bool(link.flags & flags)

    forms = [
        after(words.read(start, is_signed), is_signed)
        if all(is_kept(link, is_signed) for link in counter.links)
        else None
        for is_signed in (True, False)
    ]
    causes = [
        words.outside(form, start.bits, is_signed) for form, is_signed in zip(forms, (True, False), strict=True) if form
    ]
    return Word(start.bits, after(start.congruent, None), forms[0], forms[1], words.any(start.poison, *causes))
