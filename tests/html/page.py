"""Opens reports in Chromium, and uses them with the mouse and the keyboard."""

import csv
import io
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from suite.browser import Browser
from suite.tools import LOOPFACTS, run

INPUTS = Path(__file__).resolve().parent.parent / "cli/inputs"
# Both loops need the call lifted, and the third needs its volatile access lifted too.
CALLS = """void tell(int);
void nested(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      tell(j);
}
void both(int n, volatile int *flag) {
  for (int i = 0; i < n; i++) {
    *flag = i;
    tell(i);
  }
}
"""
MARKUP = "</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>"


def counted_loop(name: str, trips: int) -> str:
    return f"""define void @"{name}"() {{
entry:
  br label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, {trips}
  br i1 %more, label %body, label %done
done:
  ret void
}}
"""


class Page(unittest.TestCase):
    browser: Browser
    root: Path
    study: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(Browser())
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.write("study/image/gain.c", (INPUTS / "gain.c").read_text())
        cls.write("study/log/calls.c", CALLS)
        cls.study = cls.analyze("study")

    @classmethod
    def write(cls, name: str, text: str) -> None:
        (cls.root / name).parent.mkdir(parents=True, exist_ok=True)
        (cls.root / name).write_text(text)

    @classmethod
    def analyze(cls, name: str, *options: str, code: int = 0) -> Path:
        page = cls.root / f"{name}.html"
        command = [LOOPFACTS, "analyze", "--format=html", name, "-o", str(page), *options]
        done = subprocess.run(command, cwd=cls.root, capture_output=True, check=False)
        assert done.returncode == code, done.stderr
        return page

    def tearDown(self) -> None:
        problems, self.browser.problems = self.browser.problems, []
        self.assertEqual(problems, [])
        self.assertEqual([url for url in self.browser.requests[1:] if not url.startswith("data:")], [])

    def shows(self, selector: str, *expected: str) -> None:
        self.assertEqual(self.browser.texts(selector), list(expected), selector)

    def blockers(self) -> dict[str, tuple[int, int]]:
        figures = list(map(int, self.browser.texts("#blockers .number")))
        pairs = zip(figures[::2], figures[1::2], strict=True)
        return dict(zip(self.browser.texts("#blockers tbody th"), pairs, strict=True))

    def test_the_table_has_the_rows_of_the_csv_report(self) -> None:
        self.browser.open(self.study)
        rows = csv.DictReader(io.StringIO(run(LOOPFACTS, "analyze", "--format=csv", "study", cwd=self.root).decode()))
        expected = [
            (
                f"{Path(row['file']).name}:{row['line']}:{row['column']}",
                row["function"],
                row["depth"],
                row["trip_count"],
            )
            for row in rows
        ]
        columns = [self.browser.texts(f"#loops td.{name}") for name in ["place", "function", "depth", "trips"]]
        self.assertCountEqual(zip(*columns, strict=True), expected)
        self.assertEqual(columns[1][0], "nested")

    def test_the_charts_count_by_project_and_follow_the_choice_of_one(self) -> None:
        self.browser.open(self.study)
        self.shows("#tiles b", "8", "7", "1", "2", "1", "1")
        self.shows("#projects tbody th", "All", "image", "log")
        self.shows("#projects tbody tr:nth-child(2) .number", "5", "20%", "80%", "40%")
        self.browser.choose("#counting", "each source loop once")
        self.shows("#shown", "7 of 7")
        self.browser.click("#projects tbody tr:nth-child(3) button")
        self.shows("#tiles b", "3", "3", "0", "0", "1", "0")
        self.shows("#loops td.function", "nested", "both", "nested")

    def test_lifting_a_blocker_admits_the_loops_that_have_no_other(self) -> None:
        self.browser.open(self.study, "#chart=scop")
        self.browser.choose("#project", "log")
        expected = {"call-with-effects": (2, 2), "inner-loop-not-scop": (1, 0), "volatile-access": (1, 0)}
        self.assertEqual(self.blockers(), expected)
        self.browser.click('[aria-label="Lift volatile-access"]')
        self.shows("#lifted b", "0 loops")
        self.browser.click('[aria-label="Lift call-with-effects"]')
        self.shows("#lifted b", "3 loops")
        self.browser.click("#blockers tbody tr:nth-child(3) button")
        self.shows("#loops td.function", "both")
        self.browser.click("#blocker-filter")
        self.shows("#shown", "3 of 3")

    def test_sorting_and_filtering(self) -> None:
        self.browser.open(self.study)
        self.browser.click("#loops th.function button")
        ascending = ["again", "both", "brighten", "clear", "clear", "nested", "nested", "once"]
        self.shows("#loops td.function", *ascending)
        self.browser.press("Enter")
        self.shows("#loops td.function", *reversed(ascending))
        self.browser.choose("#verdict", "Not in a SCoP")
        self.browser.fill("#search", "GAIN.c")
        self.shows("#loops td.function", "once", "brighten", "again")
        self.browser.fill("#search", "calls.c:8")
        self.shows("#loops td.function", "both")
        self.browser.fill("#search", "bound-not-invariant image")
        self.shows("#loops td.function", "brighten")
        self.browser.fill("#search", "zebra")
        self.shows("#loops td", "No loop matches.")

    def test_a_loop_opens_with_its_nest_and_annotated_source(self) -> None:
        self.browser.open(self.study)
        self.browser.fill("#search", "brighten")
        self.browser.click("#loops td.place")
        self.shows("#summary", "1 overlap check before line 4")
        self.shows(".line.inside .number", "4", "5")
        self.shows(".line:has(+ .note) .number", "5")
        self.browser.click("#verdicts button:nth-last-child(2)")
        self.shows(".line:has(+ .note) mark", "width")
        self.shows(".note .code", "bound-not-invariant")
        self.browser.fill("#search", "gain.c:10")
        self.browser.click("#loops td.place")
        self.shows("#nest code", "gain.c:9:3", "└ gain.c:10:5")
        self.browser.click("#nest button")
        link = self.browser.value("location.hash")
        self.browser.open(self.study, link)
        self.shows("#detail h2", "gain.c:9:3")
        self.shows(".line.inside .number", "9", "10", "11")

    def test_the_keyboard_is_enough(self) -> None:
        self.browser.open(self.study)
        self.browser.press("/")
        self.browser.call("Input.insertText", text="calls")
        self.browser.press("Enter", "End", "Enter")
        self.shows("#detail h2", "calls.c:3:3")
        self.browser.press("Home", "ArrowRight")
        self.shows("#detail h2", "calls.c:4:5")
        self.shows(".note .code", "call-with-effects")
        self.browser.press("Escape")
        self.shows("#detail")
        self.browser.press("Tab", "Enter")
        self.shows("#loops [aria-sort]", "Loop")

    def test_only_the_rows_in_view_exist_and_the_last_can_be_reached(self) -> None:
        self.write("many.ll", "".join(counted_loop(f"f{trips}", trips) for trips in range(2, 602)))
        self.browser.open(self.analyze("many.ll"))
        self.browser.click("#loops th.trips button")
        trips = self.browser.texts("#loops td.trips")
        self.assertEqual(trips, [str(601 - row) for row in range(len(trips))])
        self.assertIn(len(trips), range(15, 40))
        self.browser.click("#loops td.place")
        self.shows("#detail p code", "f601")
        self.assertIn("Compile with -g", self.browser.texts("#no-source")[0])
        self.browser.value("document.getElementById('scroller').scrollTop = 1e9")
        self.browser.settle()
        self.assertEqual(self.browser.texts("#loops td.function")[-1], "f2")
        self.browser.press("ArrowDown")
        self.shows('[aria-selected="true"] .function', "f600")

    def test_names_sources_and_errors_stay_text(self) -> None:
        folder = "hostile/<b onclick=x>=cmd()"
        self.write(f"{folder}/named.ll", counted_loop(MARKUP, 9))
        self.write(f"{folder}/<script>.c", CALLS.replace("tell(j);", f"tell(j); // é {MARKUP}"))
        self.write("hostile/other/<i>.ll", MARKUP)
        self.write("hostile/other/fine.ll", counted_loop("fine", 9))
        self.browser.open(self.analyze("hostile", code=1))
        self.assertIn(MARKUP, self.browser.texts("#loops td.function"))
        self.assertIn("<b onclick=x>=cmd()", self.browser.texts("#projects th"))
        self.browser.click("#failures summary")
        self.shows("#failures dt", "hostile/other/<i>.ll")
        self.browser.fill("#search", "<script>.c:4")
        self.browser.click("#loops td.place")
        self.shows(".comment", f"// é {MARKUP}")
        self.assertEqual(self.browser.value("document.querySelectorAll('img, main script, [onclick]').length"), 0)

    def test_findings_are_listed_as_text(self) -> None:
        self.write("linted/named.ll", counted_loop(MARKUP, 9))
        self.write("lint.dl", 'finding(f, "error", "name", name) :- function_name(f, name).')
        self.browser.open(self.analyze("linted", "--lints", "lint.dl"))
        self.shows("#findings summary", "1 finding of the lints")
        self.shows("#findings dd", f"error[name]: {MARKUP}")

    def test_without_the_source_the_reasons_keep_their_positions(self) -> None:
        self.write("gone/calls.c", CALLS)
        run("clang-22", "-O1", "-g", "-c", "-emit-llvm", "gone/calls.c", cwd=self.root)
        shutil.rmtree(self.root / "gone")
        self.browser.open(self.analyze("calls.bc"))
        self.browser.fill("#search", "both")
        self.browser.click("#loops td.place")
        self.shows("#no-source", "gone/calls.c could not be read when this report was made.")
        self.assertTrue(any("10:5" in note for note in self.browser.texts(".note")))

    def test_a_store_gives_the_figures_of_analyze_and_can_count_duplicates_once(self) -> None:
        shutil.copytree(self.root / "study", self.root / "corpus")
        self.write("corpus/log/again.c", f"{CALLS}int other;\n")
        self.write("corpus/log/broken.ll", MARKUP)
        views = []
        command = [LOOPFACTS, "corpus", "index", "corpus", "--store", "store"]
        subprocess.run(command, cwd=self.root, capture_output=True, check=False)
        run(LOOPFACTS, "corpus", "report", "--store", "store", "-o", "store.html", cwd=self.root)
        for page in [self.analyze("corpus", "--no-observe", code=1), self.root / "store.html"]:
            self.browser.open(page)
            view = self.browser.texts("#failures summary, #tiles dd, #projects tbody tr, #blockers tr, #loops tr")
            self.browser.click("#loops td.place")
            views.append(view + self.browser.texts("#summary, .line"))
        self.assertEqual(views[0], views[1])
        self.shows("#shown", "11 of 11")
        self.browser.choose("#counting", "duplicate functions once")
        self.shows("#shown", "8 of 8")

    def travel(self, steps: int) -> None:
        self.browser.value(f"new Promise((done) => {{ addEventListener('popstate', () => done(1)); history.go({steps}); }})")
        self.browser.settle()

    def test_back_forward_and_reloading_keep_controls_and_figures_together(self) -> None:
        self.browser.open(self.study)
        self.browser.choose("#project", "log")
        self.browser.fill("#search", "both")
        self.browser.click("#loops td.place")
        link = self.browser.value("location.hash")
        self.travel(-1)
        self.shows("#detail")
        self.shows("#shown", "1 of 3")
        self.travel(-1)
        self.shows("#shown", "8 of 8")
        self.assertEqual(self.browser.value("[project.value, search.value]"), ["-1", ""])
        self.travel(2)
        self.shows("#detail h2", "calls.c:8:3")
        self.browser.open(self.study, link)
        self.shows("#shown", "1 of 3")
        self.assertEqual(self.browser.value("[project.selectedOptions[0].text, search.value]"), ["log", "both"])

    def test_a_link_finds_its_loop_in_the_next_report(self) -> None:
        self.browser.open(self.study)
        self.browser.fill("#search", "both")
        self.browser.click("#loops td.place")
        link = self.browser.value("location.hash")
        self.write("later.c", "void first(volatile int *a) { while (*a); }\n" + CALLS)
        self.browser.open(self.analyze("later.c"), link)
        self.shows("#detail h2", "later.c:9:3")

    def test_a_search_finds_any_line_of_a_loop(self) -> None:
        self.browser.open(self.study)
        self.browser.fill("#search", "calls.c:10")
        self.shows("#loops td.place", "calls.c:8:3")

    def test_a_double_click_opens_the_loop_under_it_and_leaves_the_chart(self) -> None:
        self.browser.open(self.study)
        chart = self.browser.texts("#blockers tr, #analyses [aria-pressed=true]")
        self.browser.fill("#search", "gain.c")
        row = self.browser.texts("#loops td.function").index("brighten") + 1
        self.browser.click(f"#loops tbody tr:nth-child({row}) td.place")
        other = f"#loops tbody tr:not(:nth-child({row})) td"
        self.browser.value(f"document.querySelector('{other}').dispatchEvent(new MouseEvent('click', {{detail: 2}}))")
        self.browser.settle()
        self.shows("#detail h2", "gain.c:4:3")
        self.assertIn("loopfacts cc", self.browser.texts("#help")[0])
        self.assertEqual(self.browser.texts("#blockers tr, #analyses [aria-pressed=true]"), chart)

    def test_the_chosen_blocker_is_in_sight(self) -> None:
        self.browser.open(self.study, "#blocker=vectorise+volatile-access")
        self.browser.value("document.querySelector('#blockers').parentNode.style.maxHeight = '60px'")
        self.browser.choose("#counting", "each source loop once")
        edges = "[...document.querySelectorAll('.chart:has(#blockers), #blockers .chosen')].map((e) => e.getBoundingClientRect().bottom)"
        chart, row = self.browser.value(edges)
        self.assertLessEqual(row, chart + 1)

    def test_lifting_admits_a_nest_only_if_all_of_it_is_then_perfect(self) -> None:
        body = "{ *a = i; for (int j = 0; j < n; j++) { for (int k = 0; k < n; k++) *a = k; while (*a) *a = j; } }"
        self.write("nest.c", f"void f(volatile int *a, int n) {{ for (int i = 0; i < n; i++) {body} }}\n")
        self.browser.open(self.analyze("nest.c"), "#chart=perfect&lift=code-between-loops")
        self.assertEqual(self.blockers()["code-between-loops"], (1, 0))

    def test_the_chart_of_time_ranks_by_samples(self) -> None:
        spin = "for (unsigned i = 0; i < {}; i++) h = (h ^ i) * 16777619u;"
        self.write("spin.c", f"int main(int h) {{\n{spin.format(50000000)}\n{spin.format(250000000)}\nreturn h == 7; }}\n")
        run("clang-22", "-O2", "-g", "-w", "spin.c", "-o", "spin", cwd=self.root)
        run(LOOPFACTS, "analyze", "spin.c", "--run", "./spin", "-o", "spin.html", cwd=self.root)
        self.browser.open(self.root / "spin.html")
        self.shows("#time th", "spin.c:3:1", "spin.c:2:1")
        self.shows("#loops td.is-vectorise", "scalar", "scalar")
        self.assertEqual(self.browser.texts("#loops td.time"), self.browser.texts("#time .number"))

    def test_the_table_is_readable_in_a_narrow_window(self) -> None:
        self.addCleanup(self.browser.resize, 1440, 900)
        for width in [1440, 1100, 800, 500]:
            self.browser.resize(width, 800)
            self.browser.open(self.study)
            self.assertGreater(self.browser.value("document.querySelector('#loops td.place').offsetWidth"), 100)
            self.assertLessEqual(self.browser.value("loops.offsetWidth - scroller.clientWidth"), 0)

    def test_the_first_tab_stop_leads_to_the_table(self) -> None:
        self.browser.open(self.study)
        self.browser.press("Tab", "Enter", "Enter")
        self.assertEqual(self.browser.texts("#detail h2"), self.browser.texts("#loops td.place")[:1])

    def test_no_loops(self) -> None:
        self.write("none.ll", "define void @f() {\n  ret void\n}\n")
        self.browser.open(self.analyze("none.ll"))
        self.shows("#no-loops", "No loops in 1 module.")
        self.shows("h2")

    def test_a_phone_needs_no_sideways_scrolling(self) -> None:
        self.browser.resize(390, 800)
        self.addCleanup(self.browser.resize, 1440, 900)
        self.browser.open(self.study, "#loop=both:for(inti=0;i<n;i%2B%2B){")
        self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), 390)


if __name__ == "__main__":
    unittest.main()
