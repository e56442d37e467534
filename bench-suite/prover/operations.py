"""The value of an instruction that touches no memory, from those of its operands."""

import re
from collections.abc import Callable

from .ir import BINARY, CASTS, Function, Instruction, Module, Operand
from .terms import FALSE, Sum
from .words import Word, Words, exactly

Evaluate = Callable[[Operand], Word]


def indexed(words: Words, module: Module, instruction: Instruction, value: Evaluate) -> tuple[Sum, str]:
    """The bytes that `getelementptr` adds, and when an index is poison."""
    type_, offset, poison = instruction.detail, Sum(), FALSE
    for position, operand in enumerate(instruction.operands[1:]):
        if position:
            members, length, _ = module.members(type_)
            if length is None:
                offset, type_ = offset + module.layout(type_)[2][int(operand.name)], members[int(operand.name)]
                continue
            type_ = members[0]
        index = words.resize("sext", set(), value(operand), module.bits(instruction.type) or 64)
        number = words.read(index, instruction.flags != {"nuw"}) if instruction.flags else index.congruent
        offset, poison = offset + number * module.layout(type_)[0], words.any(poison, index.poison)
    return offset, poison


def overflowing(words: Words, call: Instruction, part: str, value: Evaluate) -> Word | None:
    if not (found := re.match(r"@llvm\.([su])(add|sub|mul)\.with\.overflow\.i", str(call.detail))):
        return None
    left, right = map(value, call.operands)
    if part == "0":
        return words.ring(found[2], set(), left, right)
    overflows = words.ring(found[2], {f"n{found[1]}w"}, left, right).poison
    return words.boolean(overflows, words.any(left.poison, right.poison))


def compute(words: Words, function: Function, instruction: Instruction, value: Evaluate) -> Word | None:
    """None for what is not modelled."""
    module, opcode, flags, operands = function.module, instruction.opcode, instruction.flags, instruction.operands
    if opcode == "extractvalue" and (call := function.values.get(operands[0].name)):
        return overflowing(words, call, operands[1].name, value)
    if not operands or not all(module.bits(operand.type) for operand in operands):
        return None
    if opcode in BINARY:
        return words.binary(opcode, flags, value(operands[0]), value(operands[1]))
    if opcode == "icmp":
        return words.compare(str(instruction.detail), flags, value(operands[0]), value(operands[1]))
    if opcode in CASTS and opcode != "addrspacecast" and (bits := module.bits(instruction.type)):
        return words.resize(opcode, flags, value(operands[0]), bits)
    if opcode == "select":
        condition, one, other = map(value, operands)
        return words.poisoned(words.select(words.holds(condition), one, other), condition.poison)
    if opcode == "freeze":
        return frozen(words, value(operands[0]))
    if opcode == "getelementptr":
        offset, poison = indexed(words, module, instruction, value)
        return words.offset(value(operands[0]), offset, flags, poison)
    if found := re.fullmatch(r"@llvm\.([\w.]+)\.i\d+", str(instruction.detail)):
        return words.intrinsic(found[1], list(map(value, operands)))
    return None


def defined(word: Word) -> Word:
    return Word(word.bits, word.congruent, word.signed, word.unsigned, FALSE, word.truth)


def frozen(words: Words, word: Word) -> Word:
    return word if word.poison == FALSE else words.select(word.poison, words.arbitrary(word.bits), defined(word))


def in_promised_range(words: Words, module: Module, instruction: Instruction, word: Word) -> Word:
    """Makes the value poison outside the range that its metadata or attribute gives."""
    declared = instruction.parts[0] if instruction.opcode == "argument" else ()
    text = instruction.metadata.get("range", "") + "".join(
        str(declared[at + 1]) for at, it in enumerate(declared) if it == "range"
    )
    ends = module.node(instruction.metadata.get("!range", "")) or re.findall(r"(?<![\w-])-?\d+", text)
    if not ends or word.bits == 1:
        return word
    options = []
    for low, high in zip(map(int, ends[::2]), map(int, ends[1::2]), strict=True):
        value = words.read(word, True)
        sides = words.at_most(low, value), words.below(value, high)
        options.append(words.all(*sides) if low < high else words.any(*sides))
    is_natural = (
        len(ends) == 2 and int(ends[0]) >= 0 and (int(ends[0]) < int(ends[1]) or int(ends[1]) == -(1 << word.bits - 1))
    )
    word = exactly(words.read(word, True), word.bits, True, word.poison)
    word = Word(word.bits, word.congruent, word.signed, word.signed if is_natural else None, word.poison)
    return words.poisoned(word, words.no(words.any(*options)))
