"""What `Facts` hands back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas

Value: TypeAlias = int | float | str
Json: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    """The answer to a query. Iterating gives its rows, which ascend and do not repeat."""

    relation: str
    columns: tuple[str, ...]
    rows: list[tuple[Value, ...]]

    def __iter__(self) -> Iterator[tuple[Value, ...]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """Needs pandas, which the extra `loopfacts[pandas]` installs."""
        import pandas

        return pandas.DataFrame(self.rows, columns=list(self.columns))


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


@dataclass(frozen=True)
class Reason:
    code: str
    kind: str
    """One of "illegal", "unsupported", "unprofitable" and "nothing-to-do"."""
    message: str
    location: Location | None
    help: str | None


@dataclass(frozen=True)
class Verdict:
    legal: bool
    profitable: bool
    outcome: str
    reasons: tuple[Reason, ...]
    """Why it is not legal, or does not pay."""


@dataclass(frozen=True)
class Loop:
    id: int
    """As queries give it."""
    module: str
    function: str
    header: str
    location: Location | None
    depth: int
    trip_count: str | None
    perfect: bool
    time_share: float | None
    """Its own share of the samples, if there are any."""
    vectorise: Verdict = field(repr=False)
    parallel: Verdict = field(repr=False)
    scop: Verdict = field(repr=False)
    version: Verdict = field(repr=False)
    predicate: Verdict = field(repr=False)
    peel: Verdict = field(repr=False)
    split: Verdict = field(repr=False)
    reorder: Verdict = field(repr=False)
    report: Json = field(repr=False, compare=False)
    """Everything that `analyze --format json` says of the loop."""


@dataclass(frozen=True)
class Change:
    """What a rewrite did to one loop."""

    function: str
    header: str
    location: Location | None
    rewrites: tuple[str, ...]
    overlap_checks: int
    removed_checks: int
    widened_tests: int
    peeled_first: int
    peeled_last: int


def read_table(data: Json) -> Table:
    return Table(data["relation"], tuple(data["columns"]), [tuple(row) for row in data["rows"]])


def _location(holder: Json) -> Location | None:
    data = holder["location"]
    return Location(data["file"], data["line"], data["column"]) if data else None


def _verdict(data: Json) -> Verdict:
    reasons = (
        Reason(each["code"], each["class"], each["message"], _location(each), each.get("help"))
        for each in data["reasons"]
    )
    return Verdict(data["legal"], data["profitable"], data["outcome"], tuple(reasons))


def read_loop(data: Json) -> Loop:
    report = data["report"]
    plain = {name: report[name] for name in ("header", "depth", "trip_count", "perfect")}
    analyses = ("vectorise", "parallel", "scop", "version", "predicate", "peel", "split", "reorder")
    verdicts: Json = {name: _verdict(report[name]) for name in analyses}
    return Loop(**data, **plain, **verdicts, location=_location(report), time_share=report.get("time_share"))


def read_change(data: Json) -> Change:
    fields: Json = {**data, "location": _location(data), "rewrites": tuple(data["rewrites"])}
    return Change(**fields)
