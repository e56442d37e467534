"""Loading modules, and asking about them."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from ._child import Child, ChildOwner, Error
from ._records import Change, Loop, Table, Value, read_change, read_loop, read_table

PathName: TypeAlias = str | os.PathLike[str]


def _words(words: str | Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def serve_arguments(
    as_is: bool, settings: Mapping[str, int] | None, options: Mapping[str, object], flags: str | Iterable[str]
) -> list[str]:
    arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
    arguments += [f"--set={name}={int(value)}" for name, value in (settings or {}).items()]
    return [*arguments, *(["--as-is"] if as_is else []), "--", *_words(flags)]


class Facts(ChildOwner):
    """Loaded modules; `load` makes one. A child process holds them until `close`, or the end of a `with`."""

    def __init__(self, child: Child) -> None:
        self._child = child

    @cached_property
    def loops(self) -> tuple[Loop, ...]:
        """Every loop, with its verdicts."""
        return tuple(map(read_loop, self._child.ask("loops", {})))

    def query(self, rules: str) -> Table:
        """Run Datalog rules, and give the rows of their `.output` or else of their last head."""
        return read_table(self._child.ask("query", rules))

    def named(self, name: str) -> Table:
        """Run a query that ships with loopfacts, such as "not-scops"."""
        return read_table(self._child.ask("named", name))

    def add(self, relation: str, rows: Iterable[Sequence[Value | Loop] | Value | Loop]) -> None:
        """Add rows to a relation of your own, for later queries. A row of one column may be a bare value."""
        whole = ([row] if isinstance(row, str) or not isinstance(row, Iterable) else row for row in rows)
        cells = [[cell.id if isinstance(cell, Loop) else cell for cell in row] for row in whole]
        for number, row in enumerate(cells, 1):
            if any(cell is None or isinstance(cell, bool) for cell in row):
                raise Error(f"cannot add to `{relation}`: row {number} holds what is neither a number nor a string")
        self._child.ask("add", {"relation": relation, "rows": cells})

    def why(self, loop: Loop | int | str, about: str | Iterable[str] = (), *, full: bool = False) -> str:
        """The derivation of the verdicts on a loop, given as an object, an id, FILE:LINE or FUNCTION:HEADER."""
        target = loop.id if isinstance(loop, Loop) else loop
        return str(self._child.ask("why", {"target": target, "about": _words(about), "full": full}))

    def rewrite(
        self, module: PathName, output: PathName, *, only: str | Iterable[str] = (), force: bool = False
    ) -> list[Change]:
        """Rewrite one file as `loopfacts rewrite` does, with the options of `load`. It is read again."""
        request = {"input": Path(module), "output": Path(output), "only": _words(only), "force": force}
        done = self._child.ask("rewrite", request)
        _warn(done["warnings"])
        return [read_change(change) for change in done["changes"]]


def load(
    *inputs: PathName,
    flags: str | Iterable[str] = (),
    as_is: bool = False,
    settings: Mapping[str, int] | None = None,
    rules: PathName | None = None,
    observe: bool = False,
    samples: PathName | None = None,
    jobs: int | None = None,
    max_rows: int | None = None,
    timeout: int | None = None,
    max_memory: int | None = None,
    keep_going: bool = False,
) -> Facts:
    """Read any inputs that `loopfacts analyze` takes, and derive their verdicts.

    The options are those of the command line; `flags` go to the compiler of sources. An input that fails raises
    `Error`, or with `keep_going` gives a warning.
    """
    given = {"rules": rules, "jobs": jobs, "max-rows": max_rows, "timeout": timeout, "max-memory": max_memory}
    sources = [f"--input={os.fspath(each)}" for each in inputs]
    measures = ["--observe"] if observe else []
    child = Child([*sources, *measures, *serve_arguments(as_is, settings, {**given, "samples": samples}, flags)])
    errors = child.greeting["errors"]
    if errors and not keep_going:
        child.close()
        raise Error("\n".join(errors))
    _warn(errors + child.greeting["warnings"])
    return Facts(child)
