//! Rules that would run for hours, or fill the memory, end at a limit.

use crate::harness::Folder;

const NUMBERS: &str = "n(x) :- x = range(0, 300000).";

fn is_stopped(rules: &str, limit: &str) {
    let folder = Folder::new();
    let declarations = ".decl n(x: number) .decl r(x: number) .output r";
    folder.write("p.dl", format!("{declarations}\n{rules}"));
    let run = folder.run(&format!("loopfacts datalog p.dl {limit}"));
    let advice = format!("raise {}", limit.split(' ').next().unwrap());
    assert!(
        run.code == 1 && run.err.contains(&advice),
        "{limit}: {run:?}"
    );
}

#[test]
fn a_cross_product_stops_within_its_one_key() {
    let rules = format!("{NUMBERS} r(x * 300000 + y) :- n(x), n(y).");
    is_stopped(&rules, "--max-rows 1500000");
    is_stopped(&rules, "--max-memory 100");
    is_stopped(
        &format!("{NUMBERS} r(x) :- n(x), n(y), x + y < 0."),
        "--timeout 1",
    );
}

#[test]
fn one_row_cannot_build_an_endless_string() {
    let doublings = (0..60).map(|at| format!("s{} = cat(s{at}, s{at})", at + 1));
    let body = Vec::from_iter(doublings).join(", ");
    let rules = format!("r(strlen(s60)) :- s0 = \"ab\", {body}.");
    is_stopped(&rules, "--max-rows 1000");
    is_stopped(&rules, "--max-memory 20 --max-rows 0");
}
