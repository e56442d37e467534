"""Makes a failing function smaller, by editing the random choices that it came from. So it stays well defined."""

from collections.abc import Callable, Iterator
from random import Random


class Tape(Random):
    """Records its choices, or plays some back and then gives zeros."""

    def __init__(self, source: Random | list[float]) -> None:
        super().__init__(0)
        self.source, self.drawn = source if isinstance(source, Random) else iter(source), list[float]()

    def random(self) -> float:
        self.drawn.append(self.source.random() if isinstance(self.source, Random) else next(self.source, 0.0))
        if len(self.drawn) > 5000:
            raise RecursionError
        return self.drawn[-1]

    def getrandbits(self, count: int, /) -> int:
        return int(self.random() * (1 << count))


def edits(choices: list[float]) -> Iterator[list[float]]:
    for length in (32, 16, 8, 5, 3, 2, 1):
        for start in range(0, len(choices), max(length // 4, 1)):
            yield choices[:start] + choices[start + length :]
    for at in range(len(choices)):
        for value in (0.0, 0.5):
            yield [*choices[:at], value, *choices[at + 1 :]]


def shrink(
    choices: list[float],
    text_of: Callable[[list[float]], str],
    first_failing: Callable[[list[list[float]]], int | None],
) -> list[float]:
    """`first_failing` tries many at once."""
    while True:
        shorter, size = {}, len(text_of(choices))
        for edit in edits(choices):
            try:
                if len(text := text_of(edit)) < size:
                    shorter[text] = edit
            except RecursionError:
                continue
        candidates = [shorter[text] for text in sorted(shorter, key=len)][:300]
        if not candidates or (found := first_failing(candidates)) is None:
            return choices
        choices = candidates[found]
