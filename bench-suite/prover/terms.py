"""Formulas over mathematical integers, and the solver.

A formula is SMT-LIB text. Each compound one gets a name, so a query holds only the definitions that it needs.
"""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import z3

TRUE, FALSE = "true", "false"
# z3's two solvers for arithmetic, which are quick on different queries, with their milliseconds.
ATTEMPTS = [(6, 1000), (2, 500)]
NAME = re.compile(r"\bx(\d+)")


@dataclass(frozen=True)
class Sum:
    """A constant plus multiples of named integers."""

    constant: int = 0
    multiples: tuple[tuple[str, int], ...] = ()

    def __add__(self, other: "Sum | int") -> "Sum":
        other, factors = as_sum(other), dict(self.multiples)
        for name, factor in other.multiples:
            factors[name] = factors.get(name, 0) + factor
        return Sum(self.constant + other.constant, tuple(sorted(each for each in factors.items() if each[1])))

    def __mul__(self, factor: int) -> "Sum":
        return Sum(self.constant * factor, tuple((name, each * factor) for name, each in self.multiples if factor))

    def __sub__(self, other: "Sum | int") -> "Sum":
        return self + other * -1

    def __str__(self) -> str:
        def number(value: int) -> str:
            return str(value) if value >= 0 else f"(- {-value})"

        parts = [name if factor == 1 else f"(* {number(factor)} {name})" for name, factor in self.multiples]
        parts += [number(self.constant)] * (self.constant != 0 or not parts)
        return parts[0] if len(parts) == 1 else f"(+ {' '.join(parts)})"

    @property
    def number(self) -> int | None:
        return None if self.multiples else self.constant


def as_sum(value: Sum | int) -> Sum:
    return value if isinstance(value, Sum) else Sum(value)


def named(name: str) -> Sum:
    return Sum(0, ((name, 1),))


@dataclass
class Symbol:
    sort: str
    body: str | None
    low: int = 0
    high: int = 0
    facts: list[str] = field(default_factory=list)
    is_exact: bool = True
    """False if it stands for the result of an operation that is not modelled."""


class Answer(NamedTuple):
    is_possible: bool | None
    """None if the solver gave up."""
    is_exact: bool = True
    values: tuple[int, ...] = ()


class Terms:
    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.symbols: list[Symbol] = []
        self.names: dict[str, str] = {}
        self.wrapped: dict[tuple[Sum, int], Sum] = {}

    def add(self, symbol: Symbol) -> str:
        name = f"x{len(self.symbols)}"
        if symbol.body and (known := self.names.setdefault(symbol.body, name)) != name:
            return known
        self.symbols.append(symbol)
        return name

    def defined(self, body: str, low: int, high: int) -> Sum:
        return Sum(low) if low == high else named(self.add(Symbol("Int", body, low, high)))

    def unknown(self, low: int, high: int, is_exact: bool = True, body: str | None = None) -> Sum:
        name = self.add(Symbol("Int", body, low, high, is_exact=is_exact))
        self.constrain(value := named(name), f"(<= {Sum(low)} {name} {Sum(high)})")
        return value

    def constrain(self, unknown: Sum, fact: str) -> None:
        """Some value must satisfy `fact`, whatever the others are."""
        self.symbols[int(unknown.multiples[0][0][1:])].facts.append(fact)

    def memory(self, address: Sum, bits: int) -> Sum:
        """The signed integer that memory starts with."""
        return self.unknown(-(1 << bits - 1), (1 << bits - 1) - 1, body=f"(memory {bits} {address})")

    def range(self, value: Sum) -> tuple[int, int]:
        low = high = value.constant
        for name, factor in value.multiples:
            symbol = self.symbols[int(name[1:])]
            ends = symbol.low * factor, symbol.high * factor
            low, high = low + min(ends), high + max(ends)
        return low, high

    def at_most(self, left: Sum | int, right: Sum | int) -> str:
        low, high = self.range(gap := as_sum(right) - left)
        return TRUE if low >= 0 else FALSE if high < 0 else self.add(Symbol("Bool", f"(<= 0 {gap})"))

    def below(self, left: Sum | int, right: Sum | int) -> str:
        return self.at_most(left + 1, right)

    def equal(self, left: Sum, right: Sum | int) -> str:
        low, high = self.range(gap := left - right)
        return TRUE if low == high == 0 else self.add(Symbol("Bool", f"(= 0 {gap})")) if low <= 0 <= high else FALSE

    def within(self, value: Sum, low: int, high: int) -> str:
        return self.all(self.at_most(low, value), self.at_most(value, high))

    @staticmethod
    def no(formula: str) -> str:
        inverse = formula[5:-1] if formula.startswith("(not ") else f"(not {formula})"
        return {TRUE: FALSE, FALSE: TRUE}.get(formula, inverse)

    def all(self, *formulas: str) -> str:
        parts = [formula for formula in dict.fromkeys(formulas) if formula != TRUE]
        if FALSE in parts or any(self.no(part) in parts for part in parts[:4]):
            return FALSE
        return self.add(Symbol("Bool", f"(and {' '.join(parts)})")) if len(parts) > 1 else [*parts, TRUE][0]

    def any(self, *formulas: str) -> str:
        return self.no(self.all(*map(self.no, formulas)))

    def either(self, condition: str, then: str, otherwise: str) -> str:
        return (
            then if then == otherwise else self.any(self.all(condition, then), self.all(self.no(condition), otherwise))
        )

    def choose(self, condition: str, then: Sum | int, otherwise: Sum | int) -> Sum:
        then, otherwise = as_sum(then), as_sum(otherwise)
        if condition in (TRUE, FALSE) or then == otherwise:
            return then if condition == TRUE else otherwise
        ends = (*self.range(then), *self.range(otherwise))
        return self.defined(f"(ite {condition} {then} {otherwise})", min(ends), max(ends))

    def least(self, one: Sum, other: Sum) -> Sum:
        return self.choose(self.at_most(one, other), one, other)

    def product(self, left: Sum, right: Sum) -> Sum:
        """Multiplied out, so that equal parts of two products cancel."""
        total = left * right.constant + Sum(0, right.multiples) * left.constant
        for (one, one_factor), (other, other_factor) in itertools.product(left.multiples, right.multiples):
            ends = [a * b for a in self.range(named(one)) for b in self.range(named(other))]
            total += self.defined(f"(* {min(one, other)} {max(one, other)})", min(ends), max(ends)) * (
                one_factor * other_factor
            )
        return total

    def quotient(self, dividend: Sum, divisor: Sum | int) -> Sum:
        """Rounds down. A divisor that is not positive counts as 1."""
        low, high = self.range(dividend)
        if (number := as_sum(divisor).number) is None:
            divisor = self.choose(self.at_most(1, divisor), divisor, 1)
            return self.defined(f"(div {dividend} {divisor})", min(low, 0), max(high, 0))
        number = max(number, 1)
        if all(factor % number == 0 for _, factor in dividend.multiples):
            return Sum(dividend.constant // number, tuple((name, each // number) for name, each in dividend.multiples))
        return self.defined(f"(div {dividend} {number})", low // number, high // number)

    def wrap(self, value: Sum, low: int, size: int) -> Sum:
        """The integer from `low` on that is congruent to `value` modulo `size`."""
        value = Sum(value.constant, tuple(each for each in value.multiples if each[1] % size))
        first, last = ((end - low) // size for end in self.range(value))
        if first == last:
            return value - first * size
        # Solvers are slow to relate two remainders, so this one starts from the most similar.
        related = [value - whole + rest for (whole, modulus), rest in self.wrapped.items() if modulus % size == 0]
        whole, value = (
            value,
            min([value, *related] if last - first > 2 else [value], key=lambda each: len(each.multiples)),
        )
        first, last = ((end - low) // size for end in self.range(value))
        if last - first > 2:
            turns = f"(div {value - low} {size})"
            body = f"(ite {self.within(value, low, low + size - 1)} {value} (- {value} (* {size} {turns})))"
        else:
            body = str(value - last * size)
            for turn in range(last - 1, first - 1, -1):
                body = f"(ite {self.below(value, low + (turn + 1) * size)} {value - turn * size} {body})"
        result = self.defined(body, low, low + size - 1)
        if last - first > 2 and whole is value:
            self.wrapped[whole, size] = result
        return result

    def needed(self, texts: Iterable[str]) -> list[int]:
        found: set[int] = set()
        pending = list(texts)
        while pending:
            for number in {int(digits) for digits in NAME.findall(pending.pop())} - found:
                found.add(number)
                pending += [self.symbols[number].body or "", *self.symbols[number].facts]
        return sorted(found)

    def script(self, formula: str, numbers: list[int]) -> str:
        lines = ["(declare-fun memory (Int Int) Int)"]
        for number in numbers:
            sort, body = self.symbols[number].sort, self.symbols[number].body
            lines.append(f"(define-fun x{number} () {sort} {body})" if body else f"(declare-const x{number} {sort})")
        facts = [fact for number in numbers for fact in dict.fromkeys(self.symbols[number].facts)]
        return "\n".join([*lines, *(f"(assert {fact})" for fact in [*facts, formula])])

    def solve(self, formula: str, wanted: Iterable[Sum] = ()) -> Answer:
        """Whether `formula` can hold, and then with what values of `wanted`."""
        if formula == FALSE:
            return Answer(False)
        shown = [(self.unknown(*self.range(value)), value) for value in wanted]
        formula = f"(and true {formula} {' '.join(f'(= {name} {value})' for name, value in shown)})"
        numbers = self.needed([formula])
        for arithmetic, milliseconds in ATTEMPTS:
            solver = z3.SimpleSolver()
            solver.set("arith.solver", arithmetic, "timeout", round(milliseconds * self.patience))
            solver.from_string(self.script(formula, numbers))
            if (outcome := solver.check()) != z3.unknown:
                break
        if outcome != z3.sat:
            return Answer(False if outcome == z3.unsat else None)
        values = tuple(solver.model().eval(z3.Int(str(name)), True).as_long() for name, _ in shown)
        return Answer(True, all(self.symbols[number].is_exact for number in numbers), values)
