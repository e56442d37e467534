//! Texts in `datalog`: through files, and through the string functors.

use crate::harness::Folder;

const COUNT: &str = ".decl word(text: symbol) .input word .printsize word";

fn with_program(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("p.dl", text);
    folder
}

#[test]
fn a_blank_symbol_is_a_row_and_an_unclear_line_is_refused() {
    let folder = with_program(COUNT);
    folder.write("word.facts", "a\n \nb\n\n");
    assert_eq!(folder.ok("loopfacts datalog p.dl"), "word\t3\n");
    folder.write("word.facts", "a\n\nb\n");
    let run = folder.run("loopfacts datalog p.dl");
    assert!(
        run.code == 1 && run.err.contains("word.facts: line 2"),
        "{run:?}"
    );
}

#[test]
fn what_is_written_reads_back_or_is_refused() {
    for (row, fault) in [
        (r#""a\tb", "c""#, Some("holds the delimiter")),
        (r#""a\nb", "c""#, Some("holds a line break")),
        (r#""", """#, Some("is empty")),
        (r#"" ", """#, None),
    ] {
        for layout in ["", ", rfc4180=true"] {
            let relation = ".decl pair(a: symbol, b: symbol)";
            let file = format!("pair(filename=\"rows\"{layout})");
            let folder = with_program(&format!("{relation} .output {file} pair({row})."));
            let run = folder.run("loopfacts datalog p.dl");
            if let Some(fault) = fault.filter(|_| layout.is_empty()) {
                assert!(run.code == 1 && run.err.contains(fault), "{run:?}");
                assert!(!folder.path("rows").exists());
                continue;
            }
            let same = format!(".decl same() .printsize same same() :- pair({row}).");
            folder.write("p.dl", format!("{relation} .input {file} {same}"));
            assert_eq!(
                folder.ok("loopfacts datalog p.dl"),
                "same\t1\n",
                "{row}{layout}"
            );
        }
    }
}

#[test]
fn string_functors_agree_with_souffle() {
    let claims = [
        r#"strlen("né") = 3"#,
        r#"substr("né!", 1, 2) = "é""#,
        r#"substr("World!", 3, 6) = "ld!""#,
        r#"substr("ab", 5, 1) = """#,
        r#"to_number(" -12.9kg") = -12"#,
        r#"to_number("0x1Fh") = 31"#,
        r#"to_float("2.5e1em") = 25.0"#,
        r#"ord("Homer") < ord("Bart")"#,
        r#"contains("ab", "bdab")"#,
        r#"match("a.*", "abba"), !match("a", "abba")"#,
    ];
    let rules = (claims.iter().enumerate()).map(|(at, claim)| format!("holds({at}) :- {claim}.\n"));
    let head = ".decl holds(claim: number) .output holds\n";
    let folder = with_program(&(head.to_owned() + &String::from_iter(rules)));
    folder.ok("loopfacts datalog p.dl");
    let all = String::from_iter((0..claims.len()).map(|at| format!("{at}\n")));
    assert_eq!(folder.read("holds.csv"), all);

    for pattern in ["a(?=b)b", r"(a)\\1"] {
        folder.write(
            "p.dl",
            format!("{head}holds(0) :- match(\"{pattern}\", \"ab\")."),
        );
        let run = folder.run("loopfacts datalog p.dl");
        assert!(
            run.code == 1 && run.err.contains("not supported"),
            "{run:?}"
        );
    }
}
