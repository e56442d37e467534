"""Time the HTML report in headless Chromium, on a corpus and on many copies of it.

Times are wall-clock, from the action to the next frame. Fails if an action other than loading takes
half a second.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from .browser import Browser
from .tools import LOOPFACTS, add_rounds, print_header, print_row, run


def make_page(corpus: Path, copies: int, folder: Path) -> Path:
    page, inputs = folder / f"{copies}.html", folder / f"{copies}-copies"
    if not page.exists():
        for module in corpus.resolve().glob("*/*.bc"):
            for copy in range(copies):
                (project := inputs / f"{module.parent.name}-{copy}").mkdir(parents=True, exist_ok=True)
                (project / module.name).symlink_to(module)
        run(LOOPFACTS, "analyze", "--format=html", inputs, "-o", page)
    return page


def actions(browser: Browser, page: Path) -> dict[str, Callable[[], object]]:
    def go_to_end() -> None:
        browser.value("document.getElementById('loops').focus()")
        browser.press("End")

    return {
        "Load": lambda: browser.open(page),
        "Sort by function": lambda: browser.click("#loops th.function button"),
        "Go to the last row": go_to_end,
        "Open a loop": lambda: browser.press("Enter"),
        "Search": lambda: browser.fill("#search", "decode"),
        "Rank other blockers": lambda: browser.click("#analyses button:last-child"),
        "Count source loops once": lambda: browser.choose("#counting", "each source loop once"),
    }


def main(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch, Browser() as browser:
        pages = [
            make_page(arguments.corpus, copies, arguments.keep or Path(scratch)) for copies in [1, arguments.copies]
        ]
        titles, seconds = [], dict[str, list[float]]()
        for column, page in enumerate(pages):
            for _ in range(arguments.rounds):
                for name, action in actions(browser, page).items():
                    start = time.perf_counter()
                    action()
                    least = seconds.setdefault(name, [float("inf")] * len(pages))
                    least[column] = min(least[column], time.perf_counter() - start)
            browser.open(page)
            titles.append(f"{browser.texts('#tiles b')[0]} loops")
        print_header("", *titles)
        print_row(["File (MB)", *(f"{page.stat().st_size / 1e6:.1f}" for page in pages)])
        for name, row in seconds.items():
            print_row([f"{name} (ms)", *(f"{1000 * each:.0f}" for each in row)])
        return not browser.problems and all(max(row) < 0.5 for name, row in seconds.items() if name != "Load")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--copies", type=int, default=18)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the pages, and find made ones")
    add_rounds(parser)
    parser.set_defaults(run=main)
