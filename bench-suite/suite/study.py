"""Run the study in docs/study.md: build and index the crates, and answer each query on that page.

Building the crates runs their build scripts.
It prints the tables and writes STORE.html. With --update it also puts the tables in the page.
"""

import argparse
import contextlib
import csv
import io
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .tools import LOOPFACTS, ROOT, print_header, print_row, run

PAGE = ROOT.parent / "docs/study.md"
QUERY_AND_TABLE = re.compile(r"(```(sql|prolog)\n(.*?)```\n\n)(?:\|[^\n]*\n)+", re.DOTALL)


def answer(store: Path, language: str, query: str) -> Sequence[Sequence[object]]:
    """The names of the columns, and then the rows."""
    if language == "prolog":
        printed = run(LOOPFACTS, "corpus", "query", "--store", store, "--format=csv", "-e", query)
        return list(csv.reader(printed.decode().splitlines()))
    import duckdb

    with contextlib.chdir(store):
        result = duckdb.execute(query)
        return [[column[0] for column in result.description], *result.fetchall()]


def markdown(rows: Sequence[Sequence[object]]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as text:
        print_header(*map(str, rows[0]))
        for row in rows[1:]:
            print_row(row)
    return text.getvalue()


def main(arguments: argparse.Namespace) -> bool:
    store = arguments.store.resolve()
    subprocess.run([LOOPFACTS, "corpus", "index", "--crates", ROOT / "crates.txt", "--store", store], check=True)
    run(LOOPFACTS, "corpus", "report", "--store", store, "-o", f"{store}.html")

    def renew(found: re.Match[str]) -> str:
        section = found[1] + markdown(answer(store, found[2], found[3]))
        print(f"\n{section}", end="")
        return section

    page = QUERY_AND_TABLE.sub(renew, PAGE.read_text())
    if arguments.update:
        PAGE.write_text(page)
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", type=Path, metavar="STORE")
    parser.add_argument("--update", action="store_true", help="rewrite the tables of the page")
    parser.set_defaults(run=main)
