//! Texts that are deep or long in one way each.

use crate::exercise;

const LONG: usize = 10_000;
const HEAD: &str = ".decl n(x: number)\n.decl m(x: number)\nm(1).\n";

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inner + &close.repeat(depth)
}

fn each(count: usize, between: &str, item: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(item)).join(between)
}

fn deep(depth: usize) -> Vec<String> {
    let value = |open, close| format!("n({}).", nested(open, "1", close, depth));
    let body = |open, close| format!("n(1) :- {}.", nested(open, "m(1)", close, depth));
    vec![
        value("(", ")"),
        value("- ", ""),
        value("1 + ", ""),
        value("1 ^ ", ""),
        value("max(1, ", ")"),
        value("as(", ", number)"),
        value("range(0, 1 + ", ")"),
        value("sum ", " : m(_)"),
        body("(", ")"),
        body("!!", ""),
        body("(m(1), ", ")"),
        body("(m(2); ", ")"),
        body("1 = count : { ", " }"),
        body("1 = min x : { m(x), ", " }"),
    ]
}

fn long(size: usize) -> Vec<String> {
    let chain = |item: &dyn Fn(usize, usize) -> String| each(size, "\n", |i| item(i, i + 1));
    let list = |item: &dyn Fn(usize) -> String| each(size, ", ", item);
    let columns = list(&|i| format!("c{i}: number"));
    vec![
        chain(&|i, next| format!(".type T{i} <: T{next}")) + &format!("\n.type T{size} <: number"),
        chain(&|i, next| format!(".type T{i} = T{next} | T{next}"))
            + &format!("\n.type T{size} <: number\n.decl t(x: T0)\nt(x) :- t(x)."),
        chain(&|i, next| format!(".type T{i} = T{}", next % size)),
        chain(&|i, next| format!("r{i}(x) :- r{next}(x).")) + &format!("\nr{size}(1)."),
        chain(&|i, next| format!(".decl r{i}(x: number)\nr{i}(x) :- r{}(x).", next % size))
            + "\nr0(1).",
        chain(&|i, next| format!(".decl r{i}(x: number)\nr{i}(1) :- !r{}(1).", next % size)),
        chain(&|i, _| format!("n({i}).")),
        chain(&|i, _| format!("n(x) :- m(x), x != {i}.")),
        chain(&|i, _| format!("n(x) :- missing{i}(x).")),
        format!(
            "n(x0) :- {}, m(x{size}).",
            list(&|i| format!("x{i} = x{} + x{0}", i + 1))
        ),
        format!("n(x0) :- {}.", list(&|i| format!("m(x{i})"))),
        format!("n(x) :- {}.", list(&|_| "n(x)".into())),
        format!("n(1) :- {}.", list(&|i| format!("m(range(0, {i} + 2))"))),
        format!("n(1) :- {}.", list(&|i| format!("0 < count : m({i})"))),
        format!("n(1) :- {}.", list(&|_| "(m(1); m(2))".into())),
        format!("{} :- m(1).", list(&|i| format!("n({i})"))),
        format!("n(max({})).", list(&|i| i.to_string())),
        format!(
            ".decl w({columns})\nw({0}) :- w({0}).",
            list(&|i| format!("x{i}"))
        ),
        format!(
            "n(1) :- match(\"{}\", \"a\").",
            nested("(", "a", ")*", size)
        ),
    ]
}

#[test]
fn nesting_is_run_or_refused() {
    assert!(
        deep(3)
            .iter()
            .all(|text| exercise(&format!("{HEAD}{text}")))
    );
    for depth in [20, 45, 90, 190, LONG] {
        for text in deep(depth) {
            let loads = exercise(&format!("{HEAD}{text}"));
            assert!(!loads || depth < LONG, "{text:.80}");
        }
    }
}

#[test]
fn length_is_run_or_refused() {
    let loaded = |size| {
        long(size)
            .iter()
            .filter(|text| exercise(&format!("{HEAD}{text}")))
            .count()
    };
    assert_eq!(loaded(3), 16);
    assert_eq!(loaded(300), 15);
    assert!(loaded(LONG) > 0);
}
