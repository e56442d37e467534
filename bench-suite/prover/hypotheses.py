"""Guesses which loads keep their values and which values grow evenly, and keeps the guesses that can be proved."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from . import counters
from .ir import Instruction
from .model import Hypotheses, Model
from .terms import TRUE, Sum
from .words import Word

Build = Callable[[Hypotheses | int], tuple[Model, str]]
"""Gives a model, with the condition under which the fast copy runs."""


def is_invariant(model: Model, name: str, loads: set[Instruction]) -> bool:
    """If `loads` are."""
    instruction = model.flow.function.values.get(name)
    if not instruction or instruction.block not in model.root.blocks:
        return True
    if instruction.opcode == "phi":
        # Perhaps a load that the compiler has carried round the back edge.
        inputs = [model.flow.function.values.get(operand.name) for operand in instruction.operands]
        return any(each and each.opcode == "load" and each.block in model.root.blocks for each in inputs)
    is_pure = instruction.opcode not in ("load", "call", "invoke") or instruction in loads
    return is_pure and all(is_invariant(model, operand.name, loads) for operand in instruction.operands)


def guess(build: Build, named: list[Instruction], has_rows: bool) -> Hypotheses:
    """By a run of two iterations. `named` are the values that the plan speaks of."""
    model, assumed = build(2)
    flow, words, found = model.flow, model.words, Hypotheses()
    nest, module = flow.instructions(model.root), flow.function.module
    fixed: set[Instruction] = set()
    for load in (each for each in nest if each.opcode == "load" and module.bits(each.type)):
        if not load.flags and (has_rows or is_invariant(model, load.operands[0].name, fixed)):
            fixed.add(load)
    stores = [each for each in nest if each.opcode == "store" and is_invariant(model, each.operands[1].name, fixed)]
    addresses = [it.address.name for each in nest for it in model.aliases.accesses(each) if it.address]
    ends = [flow.function.blocks[block][-1] for block in model.root.blocks]
    needed = model.slice([*ends, *named, *(flow.function.values[it] for it in addresses if it in flow.function.values)])
    cells = {model.first.value(store.operands[1]).congruent: store for store in stores if not model.root.children}
    cursors = [it for it in nest if it in fixed and cells and model.first.value(it.operands[0]).congruent in cells]
    needed |= model.slice(cells[model.first.value(it.operands[0]).congruent] for it in cursors if it in needed)
    found.kept = (fixed & needed) - set(cursors)
    for loop in model.root.nest():
        phis = [
            it
            for it in flow.function.blocks[loop.header]
            if it.opcode == "phi" and it in needed and module.bits(it.type)
        ]
        traced = {phi: counters.trace(flow, loop, phi) for phi in phis}
        for phi, counter in traced.items():
            inner = (
                [
                    it
                    for it in counter.amounts
                    if it in flow.function.values and flow.function.values[it].block in loop.blocks
                ]
                if counter
                else []
            )
            if inner and all(is_invariant(model, name, fixed) for name in inner):
                found.steps[phi] = None
            elif counter and not inner:
                phis.remove(phi)
        moving = [it for it in phis if it not in found.steps] + [it for it in cursors if it in needed]
        if moving:
            (first, _), (second, runs) = model.points(loop, 0)[:2]
            starts = [model.memory.initial(first, it) if it.opcode == "load" else first.own(it) for it in moving]
            pairs = [(first.own(it), second.own(it)) for it in moving] + [
                (start, first.own(it)) for start, it in zip(starts, moving, strict=True)
            ]
            gaps = [words.read(Word(one.bits, other.congruent - one.congruent), True) for one, other in pairs]
            conditions = [second.goes_on(True), *(words.no(word.poison) for pair in pairs for word in pair)]
            values = words.solve(words.all(assumed, runs, *conditions, *model.facts), gaps).values
            for value, step, offset in zip(moving, values, values[len(moving) :], strict=False):
                if value.opcode == "load":
                    found.cursors[value] = offset, step
                else:
                    found.steps[value] = step
    return found


def changes(model: Model, load: Instruction) -> Iterator[str]:
    """Ways in which a store comes before the load, and reaches it."""
    writers = [
        it for it in model.flow.instructions(model.root) if any(access.writes for access in model.aliases.accesses(it))
    ]
    for read in model.events(load):
        for write in (event for writer in writers for event in model.events(writer, 1)):
            yield model.words.all(
                model.memory.conflict(write, read), read.condition, write.condition, model.memory.earlier(write, read)
            )


def strays(model: Model, value: Instruction) -> Iterator[str]:
    """Ways in which a phi or a cursor is not what its hypothesis says."""
    words, memory, [(_, frame, runs)] = model.words, model.memory, model.events(value)
    assert frame.visit
    previous, first = frame.visit.at(frame.index - 1), frame.visit.at(Sum())

    def differs(actual: Word, claimed: Word) -> str:
        return words.all(words.no(actual.poison), words.any(claimed.poison, words.no(words.same(actual, claimed))))

    if value.opcode == "phi":
        actual = previous.next_value(value)
    else:
        at_first = memory.after(memory.events(first, TRUE, value), first, value, memory.initial(first, value))
        yield words.all(
            first.reaches(value.block), words.below(0, model.limit or 1), differs(at_first, first.own(value))
        )
        events = [*memory.events(previous, TRUE), *memory.events(frame, TRUE, value)]
        actual = memory.after(events, frame, value, words.arbitrary(at_first.bits), recalls=True)
    yield words.all(runs, words.below(0, frame.index), previous.goes_on(True), differs(actual, frame.own(value)))


def establish(build: Build, guessed: Hypotheses) -> Hypotheses:
    """Drops hypotheses until the rest prove each other."""
    model, _ = build(guessed)
    writes = [it for each in model.flow.instructions(model.root) for it in model.aliases.accesses(each) if it.writes]
    safe = {
        it
        for it in guessed.kept
        if not any(model.aliases.may_alias(write, *model.aliases.accesses(it)) for write in writes)
    }
    while pending := {*guessed.kept, *guessed.steps, *guessed.cursors} - safe:
        model, assumed = build(guessed := replace(guessed, pending=pending))
        words, failed = model.words, set()
        for value in sorted(pending, key=lambda each: each.name):
            ways = words.any(*(changes if value in guessed.kept else strays)(model, value))
            if words.solve(words.all(ways, assumed, *model.facts)).is_possible is not False:
                failed.add(value)
        if not failed:
            break
        steps = {phi: step for phi, step in guessed.steps.items() if phi not in failed}
        guessed = Hypotheses(
            guessed.kept - failed, steps, {it: how for it, how in guessed.cursors.items() if it not in failed}
        )
    return replace(guessed, pending=pending)
