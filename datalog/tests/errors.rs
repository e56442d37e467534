//! Faulty programs get a message that names the place and the cause.

use loopfacts_datalog::Program;
use std::io;

const PRELUDE: &str = ".type Loop <: number .type Block <: number .type Thing = Loop | Block \
    .decl loop(l: Loop) .decl block(b: Block) .decl thing(t: Thing) .decl n(x: number) .decl s(x: symbol) \
    .functor header(l: Loop): Block\n";

fn faults(text: &str) -> Vec<String> {
    let Err(error) = Program::parse("t.dl", &format!("{PRELUDE}{text}")) else {
        return Vec::new();
    };
    error
        .diagnostics
        .iter()
        .map(|fault| format!("{}:{} {}", fault.location.line, fault.column, fault.message))
        .collect()
}

#[test]
fn each_fault_is_reported_once_at_its_place() {
    let cases = [
        ("n(1) n(2).", "2:6 expected `:-` or `.`, found `n`"),
        (
            "n(x) :- n(x)",
            "2:13 expected `,`, `;` or `.`, found the end of the file",
        ),
        ("s(\"open).", "2:3 this string is not closed on its line"),
        ("/* open", "2:1 this comment is never closed"),
        (
            "n(é).",
            "2:3 this character has no meaning outside a string or comment",
        ),
        (
            "n(99999999999999999999).",
            "2:3 `99999999999999999999` is not a 64-bit number",
        ),
        (
            "n(9223372036854775808).",
            "2:3 9223372036854775808 is out of range for the type number",
        ),
        (".ouput n", "2:1 unknown directive `.ouput`"),
        ("n(1, 2).", "2:1 `n` takes 1 argument, but is given 2"),
        ("n(x) :- blok(x).", "2:9 unknown relation `blok`"),
        (".output m", "2:9 unknown relation `m`"),
        (
            ".decl n(y: number)",
            "2:7 `n` is already declared at t.dl:1",
        ),
        (".decl m(x: Lop) m(1).", "2:12 unknown type `Lop`"),
        (".type A = A", "2:7 the definition of `A` is circular"),
        (
            ".type A = Loop | symbol",
            "2:7 the members of `A` have different primitive types",
        ),
        (
            "n(\"one\").",
            "2:3 `\"one\"` is a symbol, but a number is needed here",
        ),
        (
            "block(l) :- loop(l).",
            "2:7 `l` has type Loop, but Block is needed here",
        ),
        (
            "n(l) :- loop(l), block(l).",
            "2:24 `l` has type Loop, but Block is needed here",
        ),
        (
            "n(l) :- loop(l), !block(l).",
            "2:25 `l` has type Loop, but Block is needed here",
        ),
        (
            "n(l) :- loop(l), block(b), l != b.",
            "2:33 `b` has type Block, but Loop is needed here",
        ),
        (
            "loop(t) :- thing(t).",
            "2:6 `t` has type Thing, but Loop is needed here",
        ),
        (
            "loop(@header(l)) :- loop(l).",
            "2:6 `@header(l)` has type Block, but Loop is needed here",
        ),
        (
            "block(@header(b)) :- block(b).",
            "2:15 `b` has type Block, but Loop is needed here",
        ),
        (
            "block(m) :- m = min l : loop(l).",
            "2:7 `m` has type Loop, but Block is needed here",
        ),
        ("n(@heder(1)).", "2:4 unknown functor `heder`"),
        ("n(x) :- n(y); n(z).", "2:3 `x` is not bound"),
        ("n(1) :- !n(y), s(_).", "2:12 `y` is not bound"),
        ("n(x) :- x = y + 1.", "2:13 `y` is not bound"),
        ("n(_).", "2:3 `_` is not bound"),
        (
            "n(x) :- s(_), x = count : { loop(l); block(l) }.",
            "2:19 the body of an aggregate cannot hold a disjunction",
        ),
        (
            "n(x) :- thing(x), !loop(x). loop(1) :- n(_).",
            "2:20 `n` depends on itself through negation: n -> loop -> n",
        ),
        (
            "n(x) :- x = count : n(_).",
            "2:21 `n` depends on itself through an aggregate: n -> n",
        ),
        (".type P = [a: Lop]", "2:15 unknown type `Lop`"),
        (
            "n([1]).",
            "2:3 `[1]` is a record, but a number is needed here",
        ),
        (
            ".type P = [a: number] .decl p(p: P) p([1, 2]).",
            "2:39 `P` takes 1 argument, but is given 2",
        ),
        (
            ".type P = [a: number] .decl p(p: P) p([\"a\"]).",
            "2:40 `\"a\"` is a symbol, but a number is needed here",
        ),
        (
            ".type P = [] .type T = A {} .decl p(p: P) p($A).",
            "2:45 `$A` is a record, but one of another type is needed here",
        ),
        (
            ".type T = A {} .decl t(t: T) t([]).",
            "2:32 T is not a record type",
        ),
        (
            ".type T = A {} | A {}",
            "2:18 the branch `A` is already declared",
        ),
        ("n(1) :- $Leaf = _.", "2:10 unknown branch `Leaf`"),
        (".init a = C", "2:11 unknown component `C`"),
        (
            ".comp C<T> {} .init a = C",
            "2:25 `C` takes 1 argument, but is given 0",
        ),
        (
            ".comp C : C {} .init a = C",
            "2:11 this makes too many instances",
        ),
        (".comp C { n(1) }", "2:16 expected `:-` or `.`, found `}`"),
        (
            ".comp B { .decl r() } .comp C : B { .override r } .init a = C",
            "2:47 no base component declares `r` as `overridable`",
        ),
        (
            "n(x) <= loop(y) :- x < y.",
            "2:9 a row can be subsumed only by one of the same relation",
        ),
        (
            ".decl r(a: number) choice-domain b",
            "2:34 unknown column `b`",
        ),
        (
            "#include \"gone.dl\"",
            "2:1 cannot read gone.dl: entity not found",
        ),
    ];
    let found: Vec<String> = cases
        .iter()
        .map(|(text, _)| faults(text).join(" | "))
        .collect();
    let wrong: Vec<_> = cases
        .iter()
        .zip(&found)
        .filter(|((_, expected), found)| expected != found)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn types_narrow_and_widen() {
    let text = "loop(t) :- thing(t), loop(t).
        loop(t) :- thing(t), t = l, loop(l).
        thing(l), n(l) :- loop(l).
        loop(3). loop(l + 1) :- loop(l), loop(m), l < m, l != 2.
        loop(as(x, Loop)) :- n(x).
        .decl first(l: Loop) first(m) :- m = min l : loop(l).";
    assert_eq!(faults(text), [""; 0]);
}

#[test]
fn several_faults_come_at_once_with_snippets() {
    assert_eq!(faults("n(1 2).\nn(3).\nn(,).").len(), 2);
    let error = Program::parse(
        "t.dl",
        ".decl edge(a: number)\nedge(x) :- egde(x).\nedge(y).",
    )
    .unwrap_err();
    let text = error.to_string();
    for part in [
        "--> t.dl:2:12",
        "2 | edge(x) :- egde(x).",
        "^^^^",
        "did you mean `edge`?",
        "--> t.dl:3:6",
    ] {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}

#[test]
fn huge_nesting_is_refused() {
    let deep = [
        format!("n({}1).", "(".repeat(9999)),
        format!("n(1{}).", "+1".repeat(9999)),
        format!("n(1) :- {}n(1).", "!".repeat(9999)),
    ];
    for text in deep {
        assert!(faults(&text)[0].ends_with("this is nested too deeply"));
    }
    assert!(
        faults(&format!("n(1) :- {}n(1).", "(n(1); n(2)), ".repeat(40)))[0]
            .contains("more than 4096 branches")
    );
}

#[test]
fn damaged_programs_never_panic() {
    let whole = format!(
        "{PRELUDE}// é\nn(x + -1), s(cat(\"é\\\"\", y)) :- (n(x), s(y); !(x < 2.5e-1)), z = @@header (l) : 0x1, {{ loop(l) }}, x = max(1, sum (v) : n(v))."
    );
    let boundaries: Vec<usize> = whole.char_indices().map(|(at, _)| at).collect();
    for pair in boundaries.windows(2) {
        for text in [
            whole[..pair[0]].to_owned(),
            format!("{}{}", &whole[..pair[0]], &whole[pair[1]..]),
        ] {
            if let Err(error) = Program::parse("t.dl", &text) {
                assert!(error.to_string().contains("t.dl:"), "{error}");
            }
        }
    }
}

#[test]
fn files_are_included_once_with_their_comments() {
    let program = Program::load("main.dl", &|name| match name {
        "main.dl" => Ok("\u{feff}.include \"sets/a.dl\"\r\n#include \"./base.dl\"".into()),
        "sets/a.dl" => Ok(".include \"base.dl\"\n.include \"../main.dl\"\n// Far.\n\n// One,\r\n// two.\r\na(1). a(2).".into()),
        "base.dl" => Ok("/// Shown.\r\n.decl a(x: number) brie\r\n.output a(delimiter=\"\\t\", headers=true)\n/// Internal.\n.decl b()\n.input b\n.decl c()".into()),
        _ => Err(io::ErrorKind::NotFound.into()),
    })
    .unwrap();
    let names: Vec<&str> = program
        .sources()
        .iter()
        .map(|source| &*source.name)
        .collect();
    assert_eq!(names, ["main.dl", "sets/a.dl", "base.dl"]);
    let relations: Vec<_> = program
        .relations()
        .iter()
        .map(|relation| (&*relation.doc, relation.is_public()))
        .collect();
    assert_eq!(
        relations,
        [("Shown.", true), ("Internal.", false), ("", false)]
    );
    assert_eq!(
        program.relations()[0].directives[0].parameter("delimiter"),
        Some("\t")
    );
    let rules: Vec<_> = program
        .rules()
        .iter()
        .map(|rule| format!("{} {}", rule.location, rule.comment))
        .collect();
    assert_eq!(rules, ["sets/a.dl:7 One,\ntwo.", "sets/a.dl:7 "]);
}
