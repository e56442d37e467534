"""Analysis that follows edits."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ._child import Child, ChildOwner
from ._facts import PathName, _words, serve_arguments
from ._records import Value

Rows: TypeAlias = list[tuple[Value, ...]]


@dataclass(frozen=True)
class VerdictChange:
    """A verdict that differs, or a loop that came or went, as `loopfacts diff` gives it."""

    function: str
    id: str
    place: str | None
    analysis: str
    before: str
    after: str
    regression: bool
    reason: str | None


@dataclass(frozen=True)
class Update:
    """What a refresh found. `added` and `removed` have the rows of each standing query."""

    analysed: int
    reused: int
    changes: list[VerdictChange]
    added: list[Rows]
    removed: list[Rows]
    errors: list[str]
    warnings: list[str]


def _rows(rows: Iterable[Any]) -> Rows:
    return [tuple(row) for row in rows]


class Workspace(ChildOwner):
    """Keeps verdicts, and the answers to `queries`, up to date. The options are those of `load`."""

    def __init__(
        self,
        *inputs: PathName,
        queries: str | Iterable[str] = (),
        flags: str | Iterable[str] = (),
        as_is: bool = False,
        settings: Mapping[str, int] | None = None,
        rules: PathName | None = None,
    ) -> None:
        self._inputs = [os.path.abspath(path) for path in inputs]
        standing = [f"--standing={query}" for query in _words(queries)]
        options = serve_arguments(as_is, settings, {"rules": rules}, flags)
        self._child = Child(["--workspace", *standing, *options])

    def refresh(self) -> Update:
        """Read the inputs that changed. The first call reads them all."""
        update = self._child.ask("refresh", self._inputs)
        return Update(
            update["analysed"],
            update["reused"],
            [VerdictChange(**change) for change in update["changes"]],
            [_rows(query["added"]) for query in update["queries"]],
            [_rows(query["removed"]) for query in update["queries"]],
            [f"{error['path']}: {error['cause']}" for error in update["errors"]],
            update["warnings"],
        )

    def answer(self, query: int = 0) -> Rows:
        """The rows of the standing query at that position, with things by name."""
        return _rows(self._child.ask("answer", query))
