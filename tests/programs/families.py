"""The kinds of program that the generator makes."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import aimed
import kernels
import mixed
import nest_sources
import run_sources

LOOSE_TYPES = "-fno-strict-aliasing"


class Family(NamedTuple):
    """A program prints a hash of what each of its functions did, whatever its place among them."""

    suffix: str
    function: Callable[[Random, str], str]
    program: Callable[[list[str]], str]
    c_flags: list[str]
    settings: dict[str, int]


def drawing(
    language: mixed.C | nest_sources.Language | run_sources.Language, make: Callable[[str], str]
) -> Callable[[Random, str], str]:
    def function(random: Random, name: str) -> str:
        language.random = random
        return make(name)

    return function


def small_sizes(random: Random) -> dict[str, int]:
    """So that short loops have several strips and runs."""
    sizes = {
        "reorder-wide-lanes": [3, 8, 100],
        "reorder-narrow-lanes": [2, 3, 4],
        "reorder-rounds": [1, 2, 3],
        "split-min-run": [1, 2, 8],
    }
    return {name: random.choice(values) for name, values in sizes.items()}


def checks(random: Random, _suffix: str) -> Family:
    is_strict = random.random() < 0.5
    flags = ["-fstrict-aliasing" if is_strict else LOOSE_TYPES]
    return Family(".c", lambda random, name: kernels.kernel(random, name, is_strict), kernels.program, flags, {})


def bounds(_random: Random, _suffix: str) -> Family:
    return Family(".c", aimed.kernel, aimed.program, [LOOSE_TYPES], {})


def nests(random: Random, suffix: str) -> Family:
    language = nest_sources.Rust(random) if suffix == ".rs" else nest_sources.C(random)
    return Family(
        language.suffix,
        drawing(language, language.nest),
        lambda texts: "\n".join(texts) + language.driver(len(texts)),
        [],
        small_sizes(random),
    )


def runs(random: Random, suffix: str) -> Family:
    kinds: list[type[run_sources.Language]] = [run_sources.C, run_sources.Cpp, run_sources.Rust]
    language = next(kind for kind in kinds if kind.suffix == suffix)(random)
    return Family(suffix, drawing(language, language.loop), language.program, [LOOSE_TYPES], small_sizes(random))


def compositions(random: Random, suffix: str) -> Family:
    language = next(kind for kind in (mixed.C, mixed.Cpp, mixed.Rust) if kind.suffix == suffix)(random)
    return Family(suffix, drawing(language, language.function), language.program, [], small_sizes(random))


# Each with its languages, and their weights.
FAMILIES: dict[str, tuple[Callable[[Random, str], Family], dict[str, int]]] = {
    "mixed": (compositions, {".c": 16, ".cpp": 14, ".rs": 8}),
    "checks": (checks, {".c": 16}),
    "bounds": (bounds, {".c": 16}),
    "nests": (nests, {".c": 8, ".rs": 2}),
    "runs": (runs, {".c": 14, ".cpp": 2, ".rs": 4}),
}
