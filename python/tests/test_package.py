"""The installed wheel, used from a scratch folder."""

import contextlib
import io
import re
import shutil
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

import loopfacts

ROOT = Path(__file__).resolve().parents[2]


class Package(unittest.TestCase):
    facts: loopfacts.Facts

    @classmethod
    def setUpClass(cls) -> None:
        cls.enterClassContext(contextlib.chdir(cls.enterClassContext(tempfile.TemporaryDirectory())))
        shutil.copy(ROOT / "tests/cli/inputs/gain.c", ".")
        shutil.copytree(ROOT / "examples", "examples")
        cls.facts = cls.enterClassContext(loopfacts.load("gain.c"))

    def test_a_workspace_follows_an_edit(self) -> None:
        source = Path("edited.c")
        source.write_text("void f(int *p) { for (int i = 0; i < 300; i++) p[i] = i; }")
        with loopfacts.Workspace(source, queries="counts(n) :- trip_count(_, n).") as workspace:
            self.assertEqual(workspace.refresh().added, [[("300",)]])
            source.write_text(source.read_text().replace("300", "400"))
            update = workspace.refresh()
            self.assertEqual((update.analysed, update.removed, workspace.answer()), (1, [[("300",)]], [("400",)]))
            self.assertEqual([(change.before, change.after) for change in update.changes], [("300", "400")])
            source.write_text("void f(")
            self.assertIn("edited.c", workspace.refresh().errors[0])

    def test_the_package_is_the_installed_one(self) -> None:
        self.assertTrue(Path(loopfacts.__file__).is_relative_to(sys.prefix))

    def test_the_examples_in_the_docs_print_what_they_say(self) -> None:
        for page in ("README.md", "docs/python.md"):
            examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
            self.assertTrue(examples, page)
            for code in examples:
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(code, {})  # noqa: S102
                self.assertEqual(printed.getvalue().splitlines(), re.findall(r"# prints: (.*)", code))

    def test_loops_have_the_ids_and_verdicts_that_queries_see(self) -> None:
        loops = self.facts.loops
        self.assertEqual(list(self.facts.query("d(l, d) :- loop_depth(l, d).")), [(it.id, it.depth) for it in loops])
        first = loops[0]
        self.assertEqual((first.function, str(first.location), first.version.legal), ("brighten", "gain.c:4:3", True))
        self.assertIn("bound-not-invariant", [reason.code for reason in first.scop.reasons])

    def test_added_facts_join_and_convert_to_pandas(self) -> None:
        self.facts.add("cost", [(self.facts.loops[0], 0.5, 'a"\n\t')])
        self.facts.add("cost", [(self.facts.loops[1], 2, "b")])
        frame = self.facts.query("r(line, c, s) :- cost(l, c, s), source(l, _, line, _).").to_pandas()
        self.assertEqual(frame.to_dict("list"), {"line": [4, 9], "c": [0.5, 2.0], "s": ['a"\n\t', "b"]})
        self.facts.add("lines", frame["line"].to_numpy())
        self.assertEqual(self.facts.query(".output lines").rows, [(4,), (9,)])

    def test_why_takes_a_loop_or_a_place(self) -> None:
        text = self.facts.why(self.facts.loops[0], "scop")
        self.assertIn('"bound-not-invariant"', text)
        self.assertEqual(text, self.facts.why("gain.c:4", "scop"))

    def test_rewrite_writes_a_module_and_lists_its_changes(self) -> None:
        changes = self.facts.rewrite("gain.c", "fast.ll", only="version")
        self.assertEqual((changes[0].function, changes[0].overlap_checks), ("brighten", 1))
        self.assertIn("!noalias", Path("fast.ll").read_text())

    def test_errors_carry_the_message_and_leave_the_facts_usable(self) -> None:
        facts = self.facts
        refused: dict[str, Callable[[], object]] = {
            "did you mean `loop_depth`": lambda: facts.query("a(l) :- loop_dept(l, _)."),
            "cannot read standard input": lambda: facts.query(".decl a(x: number) .input a(IO=stdin) .output a"),
            "it is built in": lambda: facts.add("edge", [(1, 2)]),
            "not a name": lambda: facts.add("a(x). b", [1]),
            "row 2 does not fit": lambda: facts.add("mixed", [1, "two"]),
            "no named query `nope`": lambda: facts.named("nope"),
            "no loop has the id": lambda: facts.why(0),
            "would replace a source": lambda: facts.rewrite("gain.c", "gain.c"),
            "missing.ll: cannot read it": lambda: loopfacts.load("missing.ll"),
            "no setting `forse`": lambda: loopfacts.load("gain.c", settings={"forse": 1}),
        }
        for message, action in refused.items():
            with self.subTest(message), self.assertRaisesRegex(loopfacts.Error, message):
                action()
        self.assertEqual(len(facts.named("not-scops")), 3)

    def test_a_limit_stops_a_query_and_closing_stops_all(self) -> None:
        with self.assertWarnsRegex(UserWarning, "missing.ll"):
            facts = loopfacts.load("missing.ll", max_rows=100, keep_going=True)
        with facts, self.assertRaisesRegex(loopfacts.Error, "limit of 100 rows"):
            facts.query("n(0). n(x + 1) :- n(x).")
        with self.assertRaisesRegex(loopfacts.Error, "closed"):
            facts.query("n(0).")
