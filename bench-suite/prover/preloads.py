"""A recipe loads only what the first iteration would, or what is known to be readable."""

from collections.abc import Iterator

from .ir import Instruction
from .model import Model
from .recipes import Preload


def is_readable(model: Model, like: Instruction) -> bool:
    """By what the IR says of its object, whose size is not checked, or by an access before the loop."""
    flow, address = model.flow, like.operands[0].name

    def is_declared(name: str) -> bool:
        value = flow.function.values.get(name)
        return (
            not value
            or value.opcode == "alloca"
            or "dereferenceable" in value.flags
            or "!dereferenceable" in value.metadata
        )

    def touches(instruction: Instruction) -> bool:
        return any(access.address and access.address.name == address for access in model.aliases.accesses(instruction))

    earlier = (each for each in flow.instructions(flow.whole) if each.block not in model.root.blocks and touches(each))
    return all(map(is_declared, model.aliases.objects(address))) or any(
        flow.dominates(each.block, model.root.header) for each in earlier
    )


def needless(model: Model, preload: Preload) -> Iterator[str]:
    """The first iteration ends without having touched that place."""
    words, first, flow = model.words, model.first, model.flow
    if not is_readable(model, preload.like):
        accesses = [
            each
            for each in flow.instructions(model.root)
            if each.opcode in ("load", "store") and flow.loop_of[each.block] is model.root
        ]
        touched = (
            words.all(first.reaches(each.block), words.same(first.value(each.operands[-1]), preload.address))
            for each in accesses
        )
        ends = words.any(first.goes_on(True), *(first.arrives(*edge) for edge in flow.exits(model.root)))
        yield words.all(
            preload.condition,
            ends,
            words.no(first.value(preload.like.operands[0]).poison),
            words.no(words.any(*touched)),
        )
