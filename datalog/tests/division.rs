//! Which relations can be derived from one piece of the input at a time.

use loopfacts_datalog::{Division, Program, Spread};

const INPUTS: &str = "
.decl edge(from: number, to: number)
.decl name(node: number, text: symbol)
.decl link(from: number, to: number)
.decl known(text: symbol)
.input edge, name, link, known
";

/// What is kept of each piece in order to derive `r`.
fn piecewise(rules: &str) -> String {
    let (program, _) =
        Program::load_query(("inputs", INPUTS), "rules", &|_| Ok(rules.into())).unwrap();
    let name = |relation: usize| &*program.relations()[relation].name;
    let spread = |relation| match name(relation) {
        "edge" => Spread::Piecewise(vec![true, true]),
        "name" => Spread::Piecewise(vec![true, false]),
        "link" => Spread::Whole,
        _ => Spread::Everywhere,
    };
    let division = Division::new(&program, &[program.relation("r").unwrap()], &spread);
    let mut names = Vec::from_iter(division.piecewise.into_iter().map(name));
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn rules_that_stay_within_a_unit_run_on_each_piece() {
    for rules in [
        "r(a, c) :- edge(a, b), edge(b, c).",
        "r(a, b) :- edge(a, b). r(a, c) :- r(a, b), edge(b, c).",
        "r(a) :- name(a, t), !edge(a, _), !known(t).",
        "r(a, n) :- name(a, _), n = count : { edge(a, b), edge(b, _) }.",
        "r(a) :- known(t), name(a, t).",
        "r(a) :- edge(a, b), name(c, _), b = c.",
        "t(x) :- name(_, x). t(\"more\"). r(x) :- t(x), known(x).",
    ] {
        assert_eq!(piecewise(rules), "r", "{rules}");
    }
}

#[test]
fn rules_that_look_across_units_wait_for_all_pieces() {
    for (rules, kept) in [
        ("r(a, b) :- name(a, t), name(b, t).", "name"),
        ("r(a) :- edge(a, _), name(_, \"x\").", "edge name"),
        ("r(t) :- known(t), !name(_, t).", "name"),
        ("r(a) :- edge(a, b), edge(b + 1, _).", "edge"),
        (
            "r(a, n) :- edge(a, _), n = count : { edge(a, _), name(_, _) }.",
            "edge name",
        ),
        (
            "e(a) :- edge(a, b), name(b, _). r(n) :- n = count : e(_).",
            "e",
        ),
        (
            "t(x) :- name(_, x). r(a) :- name(a, x), !t(cat(x, x)).",
            "name t",
        ),
        ("r(a) :- name(a, _). r(b) :- r(a), link(a, b).", "name"),
        // One rule puts a plain number in the column, so it no longer says whose row it is.
        (
            "s(a) :- edge(a, _). s(a + 1) :- s(a), a < 9. r(a) :- s(a), name(a, _).",
            "name s",
        ),
        ("r(ord(t)) :- name(_, t).", "name"),
    ] {
        assert_eq!(piecewise(rules), kept, "{rules}");
    }
}
