"""Evaluates a recipe as `facts/src/plan.rs` defines it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .frames import Frame
from .ir import Instruction, Operand
from .model import Model
from .operations import frozen
from .terms import TRUE, Sum
from .words import Word, exactly

Json = Any


class Preload(NamedTuple):
    like: Instruction
    address: Word
    condition: str


class Recipe:
    def __init__(
        self,
        model: Model,
        recipe: Json,
        operand: Callable[[int], Operand],
        frame: Frame,
        rows: dict[int, Sum] | None = None,
    ) -> None:
        """`rows` has the numbers that stand for some loops' iterations."""
        self.model, self.words, self.operand, self.frame, self.rows = model, model.words, operand, frame, rows or {}
        self.passes = TRUE
        """The numbers are right only while this holds."""
        self.results: list[Any] = []
        """A formula for a boolean, and else a word."""
        self.loaded: dict[int, Word] = {}
        self.preloads: list[Preload] = []
        for operation in recipe["operations"]:
            [(kind, operands)] = operation.items()
            result = self.evaluate(kind, operands)
            self.results.append(exactly(result, 64, True) if isinstance(result, Sum) else result)

    @property
    def last(self) -> Sum:
        return self.at(-1)

    def at(self, slot: int) -> Sum:
        return self.words.read(self.results[slot], True)

    def require(self, condition: str) -> None:
        self.passes = self.words.all(self.passes, condition)

    def number(self, word: Word, is_signed: bool) -> Word:
        return self.words.resize("sext" if is_signed else "zext", set(), word, 64)

    def evaluate(self, kind: str, operands: Json) -> Word | Sum | str | None:
        words, results = self.words, self.results
        match kind:
            case "Constant":
                return Sum(operands)
            case "Read":
                return self.number(frozen(words, self.frame.value(self.operand(operands["value"]))), operands["signed"])
            case "Iteration":
                return self.rows.get(operands) or self.frame.around(self.operand(operands).name).index
            case "Load":
                like = self.model.flow.function.values[self.operand(operands["like"]).name]
                base = self.loaded.get(operands["base"]) or self.frame.value(self.operand(operands["base"]))
                address = Word(base.bits, base.congruent + results[operands["offset"]].congruent)
                self.preloads.append(Preload(like, address, self.passes))
                word = self.model.memory.at(address, self.model.flow.function.module.bits(like.type) or 64)
                return self.number(self.loaded.setdefault(operands["like"], word), operands["signed"])
            case "Arithmetic":
                opcode, flags = operands["operator"][:3].lower(), {"nsw"} if operands["checked"] else set()
                word = words.ring(opcode, flags, results[operands["left"]], results[operands["right"]])
                self.require(words.no(word.poison))
                return word.signed or word
            case "Wrap":
                return words.read(Word(operands["bits"], results[operands["value"]].congruent), operands["signed"])
            case "Require":
                self.require(results[operands])
                return None
        if kind in ("Both", "Either"):
            return (words.all if kind == "Both" else words.any)(*(results[slot] for slot in operands))
        one, other = map(self.at, operands)
        if kind == "Divide":
            self.require(words.below(0, other))
            return words.quotient(one, other)
        if kind in ("Min", "Max"):
            return words.choose(words.at_most(one, other), *((one, other) if kind == "Min" else (other, one)))
        return words.at_most(one, other)
