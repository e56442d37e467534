"""LLVM's integers and pointers, with wrapping and poison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .terms import FALSE, TRUE, Sum, Terms


@dataclass(frozen=True)
class Word:
    """Unless it is poison, its value is congruent to the first sum, and equals whichever other forms it has."""

    bits: int
    congruent: Sum
    signed: Sum | None = None
    unsigned: Sum | None = None
    poison: str = FALSE
    truth: str | None = None


def limits(bits: int, is_signed: bool) -> tuple[int, int]:
    low = -(1 << bits - 1) if is_signed else 0
    return low, low + (1 << bits) - 1


def constant(value: int, bits: int) -> Word:
    signed = Sum((value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1))
    return Word(bits, signed, signed, Sum(value % (1 << bits)))


def exactly(value: Sum, bits: int, is_signed: bool, poison: str = FALSE) -> Word:
    return Word(bits, value, value if is_signed else None, None if is_signed else value, poison)


class Words(Terms):
    def arbitrary(self, bits: int, is_signed: bool = True, is_exact: bool = True) -> Word:
        return exactly(self.unknown(*limits(bits, is_signed), is_exact), bits, is_signed)

    def read(self, word: Word, is_signed: bool) -> Sum:
        own, other = (word.signed, word.unsigned) if is_signed else (word.unsigned, word.signed)
        if own or not other:
            return own or self.wrap(word.congruent, limits(word.bits, is_signed)[0], 1 << word.bits)
        if is_signed:
            return self.choose(self.below(other, 1 << word.bits - 1), other, other - (1 << word.bits))
        return self.choose(self.at_most(0, other), other, other + (1 << word.bits))

    def boolean(self, truth: str, poison: str = FALSE) -> Word:
        return replace(exactly(self.choose(truth, 1, 0), 1, False, poison), truth=truth)

    def holds(self, word: Word) -> str:
        return word.truth or self.equal(self.read(word, False), 1)

    def has_outcome(self, word: Word, outcome: bool) -> str:
        return self.all(self.no(word.poison), self.holds(word) if outcome else self.no(self.holds(word)))

    def poisoned(self, word: Word, *causes: str) -> Word:
        return replace(word, poison=self.any(word.poison, *causes))

    def outside(self, value: Sum, bits: int, is_signed: bool) -> str:
        return self.no(self.within(value, *limits(bits, is_signed)))

    def same(self, one: Word, other: Word) -> str:
        if (gap := (one.congruent - other.congruent).number) is not None:
            return FALSE if gap % (1 << one.bits) else TRUE
        is_signed = bool(one.signed) + bool(other.signed) > bool(one.unsigned) + bool(other.unsigned)
        return self.equal(self.read(one, is_signed), self.read(other, is_signed))

    def select(self, condition: str, one: Word, other: Word) -> Word:
        if condition in (TRUE, FALSE) or one == other:
            return one if condition == TRUE else other
        poison = self.either(condition, one.poison, other.poison)
        if one.bits == 1:
            return self.boolean(self.either(condition, self.holds(one), self.holds(other)), poison)
        is_signed = bool(one.signed) + bool(other.signed) >= bool(one.unsigned) + bool(other.unsigned)
        value = self.choose(condition, self.read(one, is_signed), self.read(other, is_signed))
        return exactly(value, one.bits, is_signed, poison)

    def ring(self, opcode: str, flags: set[str], left: Word, right: Word) -> Word:
        """`add`, `sub` or `mul`."""

        def apply(one: Sum, other: Sum) -> Sum:
            return one + other if opcode == "add" else one - other if opcode == "sub" else self.product(one, other)

        forms: list[Sum | None] = []
        causes = [left.poison, right.poison]
        for flag, is_signed in (("nsw", True), ("nuw", False)):
            forms.append(
                form := apply(self.read(left, is_signed), self.read(right, is_signed)) if flag in flags else None
            )
            causes += [self.outside(form, left.bits, is_signed)] if form else []
        return Word(left.bits, apply(left.congruent, right.congruent), forms[0], forms[1], self.any(*causes))

    def offset(self, base: Word, offset: Sum, flags: set[str], poison: str = FALSE) -> Word:
        """`getelementptr`, whose indexes make `offset` when they are read as its flags say."""
        if not flags & {"inbounds", "nusw", "nuw"}:
            return Word(base.bits, base.congruent + offset, poison=self.any(base.poison, poison))
        address = self.read(base, False) + offset
        wraps = self.outside(address, base.bits, False), self.outside(offset, base.bits, flags != {"nuw"})
        backward = self.below(offset, 0) if "nuw" in flags else FALSE
        return Word(base.bits, base.congruent + offset, None, address, self.any(base.poison, poison, backward, *wraps))

    def divide(self, opcode: str, flags: set[str], left: Word, right: Word) -> Word:
        is_signed = opcode[0] == "s"
        dividend, divisor = self.read(left, is_signed), self.read(right, is_signed)
        negative = self.below(dividend, 0), self.below(divisor, 0)
        sizes = [self.choose(sign, each * -1, each) for sign, each in zip(negative, (dividend, divisor), strict=True)]
        quotient = self.quotient(*sizes)
        rest = sizes[0] - self.product(quotient, sizes[1])
        poison = self.any(left.poison, right.poison, self.equal(divisor, 0))
        if opcode.endswith("rem"):
            return exactly(self.choose(negative[0], rest * -1, rest), left.bits, is_signed, poison)
        quotient = self.choose(self.either(negative[0], self.no(negative[1]), negative[1]), quotient * -1, quotient)
        inexact = self.below(0, rest) if "exact" in flags else FALSE
        return exactly(quotient, left.bits, is_signed, self.any(poison, inexact))

    def shift(self, opcode: str, flags: set[str], left: Word, amount: int) -> Word:
        if opcode == "shl":
            factor = Sum(1 << amount)
            return self.ring("mul", flags, left, Word(left.bits, factor, factor, factor))
        value = self.read(left, opcode == "ashr")
        quotient = self.quotient(value, 1 << amount)
        inexact = self.below(quotient * (1 << amount), value) if "exact" in flags else FALSE
        return exactly(quotient, left.bits, opcode == "ashr", self.any(left.poison, inexact))

    def masked(self, left: Word, right: Word) -> Sum:
        """Their `and`, as an unsigned number."""
        left, right = (right, left) if left.congruent.number is not None else (left, right)
        value, mask = self.read(left, False), self.read(right, False)
        if mask.number is None:
            result = self.unknown(*limits(left.bits, False), is_exact=False)
            self.constrain(result, self.any(left.poison, right.poison, self.at_most(result, self.least(value, mask))))
            # A divisor of a power of two is one itself.
            is_low = self.equal(self.product(self.quotient(Sum(1 << 62), mask + 1), mask + 1), 1 << 62)
            remainder = value - self.product(self.quotient(value, mask + 1), mask + 1)
            self.constrain(result, self.any(left.poison, right.poison, self.no(is_low), self.equal(result, remainder)))
            return result
        # Each run of ones is the difference of two remainders.
        total, edges, sign = Sum(), mask.number ^ mask.number << 1, 1
        for bit in (bit for bit in range(left.bits, -1, -1) if edges >> bit & 1):
            total += (value if bit == left.bits else self.wrap(left.congruent, 0, 1 << bit)) * sign
            sign = -sign
        return total

    def bitwise(self, opcode: str, left: Word, right: Word) -> Word:
        poison = self.any(left.poison, right.poison)
        if left.bits == 1:
            one, other = self.holds(left), self.holds(right)
            truths = {"and": (other, FALSE), "or": (TRUE, other), "xor": (self.no(other), other)}
            return self.boolean(self.either(one, *truths[opcode]), poison)
        if opcode == "xor" and right.congruent.number == -1:
            signed, unsigned = (
                left.signed and Sum(-1) - left.signed,
                left.unsigned and self.read(right, False) - left.unsigned,
            )
            return Word(left.bits, Sum(-1) - left.congruent, signed, unsigned, poison)
        both, total = self.masked(left, right), self.read(left, False) + self.read(right, False)
        return exactly({"and": both, "or": total - both, "xor": total - both * 2}[opcode], left.bits, False, poison)

    def binary(self, opcode: str, flags: set[str], left: Word, right: Word) -> Word:
        if opcode in ("add", "sub", "mul"):
            return self.ring(opcode, flags, left, right)
        if "disjoint" in flags and left.bits > 1:
            return self.ring("add", {"nsw", "nuw"}, left, right)
        if opcode in ("and", "or", "xor"):
            return self.bitwise(opcode, left, right)
        if opcode not in ("shl", "lshr", "ashr"):
            return self.divide(opcode, flags, left, right)
        if (amount := right.congruent.number) is not None and 0 <= amount < left.bits:
            return self.shift(opcode, flags, left, amount)
        result = self.arbitrary(left.bits, False, is_exact=False)
        if opcode == "lshr":
            self.constrain(
                result.congruent, self.any(left.poison, self.at_most(result.congruent, self.read(left, False)))
            )
        return result

    def compare(self, predicate: str, flags: set[str], left: Word, right: Word) -> Word:
        poison = self.any(left.poison, right.poison)
        if "samesign" in flags:
            one_sign, other_sign = (self.below(self.read(word, True), 0) for word in (left, right))
            poison = self.any(poison, self.either(one_sign, self.no(other_sign), other_sign))
        if predicate in ("eq", "ne"):
            return self.boolean(
                self.same(left, right) if predicate == "eq" else self.no(self.same(left, right)), poison
            )
        one, other = (self.read(word, predicate[0] == "s") for word in (left, right))
        one, other = (other, one) if predicate[1] == "g" else (one, other)
        return self.boolean(self.at_most(one + (predicate[2] == "t"), other), poison)

    def resize(self, opcode: str, flags: set[str], word: Word, bits: int) -> Word:
        if bits == word.bits:
            return word
        if bits > word.bits:
            is_signed = opcode == "sext" or ("nneg" in flags and word.unsigned is None)
            value = self.read(word, is_signed)
            poison = self.no(self.within(value, 0, (1 << word.bits - 1) - 1)) if "nneg" in flags else FALSE
            return Word(bits, value, value, None if opcode == "sext" else value, self.any(word.poison, poison))
        signed = self.read(word, True) if "nsw" in flags else None
        unsigned = self.read(word, False) if "nuw" in flags else None
        causes = [self.outside(form, bits, form is signed) for form in (signed, unsigned) if form]
        return Word(bits, word.congruent, signed, unsigned, self.any(word.poison, *causes))

    def intrinsic(self, name: str, operands: Sequence[Word]) -> Word | None:
        first, is_signed = operands[0], name[0] == "s" or name == "abs"
        poison = self.any(*(operand.poison for operand in operands))
        one, other = (self.read(operand, is_signed) for operand in (first, operands[-1]))
        low, high = map(Sum, limits(first.bits, is_signed))
        if name in ("umin", "smin", "umax", "smax"):
            value = (
                self.least(one, other) if name.endswith("min") else self.choose(self.at_most(one, other), other, one)
            )
        elif name in ("uadd.sat", "sadd.sat", "usub.sat", "ssub.sat"):
            value = self.least(one + other if "add" in name else one - other, high)
            value = self.choose(self.below(value, low), low, value)
        elif name == "abs":
            value, is_signed = self.choose(self.below(one, 0), one * -1, one), False
        else:
            return first if name.startswith("expect") else None
        return exactly(value, first.bits, is_signed, poison)
