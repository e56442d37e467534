//! The prover accepts the plans of the fixtures, and refutes wrong ones.

use super::{ROOT, edited_rules};
use std::process::Command;

/// Whether it passes, and the last row of its table: the count of all plans first, and of the refuted last.
fn prove(arguments: &[&str]) -> (bool, [usize; 6]) {
    let output = Command::new(format!("{ROOT}/.venv/bin/python"))
        .args(["-B", "bench-suite/bench.py", "prove", "--force"])
        .args(arguments)
        .current_dir(ROOT)
        .env("LOOPFACTS", env!("CARGO_BIN_EXE_loopfacts"))
        .output()
        .expect("scripts/test has made .venv");
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    let table = String::from_utf8(output.stdout).unwrap();
    let cells = table.lines().last().expect("a table").split('|');
    let counts = Vec::from_iter(cells.filter_map(|cell| cell.trim().parse().ok()));
    (output.status.success(), counts.try_into().unwrap())
}

#[test]
fn the_plans_of_all_fixtures_are_proved() {
    let (passed, [plans, ..]) = prove(&["--need=97", "--patience=3", "rules/tests/fixtures"]);
    assert!(passed && plans > 200, "{plans} plans");
}

#[test]
fn released_plans_that_trust_an_overwritten_bound_are_refuted() {
    let (passed, [plans, .., refuted]) = prove(&["tests/programs/refuted"]);
    assert!(!passed && plans > 0);
    assert_eq!(refuted, plans);
}

#[test]
fn a_wrong_rule_is_refuted_for_each_kind_of_step() {
    for (file, sound, broken, fixture) in [
        (
            "plans/bounds.dl",
            "@plus(passes, -after)",
            "@plus(passes, -after - 1)",
            "predicate_checks.ll",
        ),
        (
            "plans/compose.dl",
            "@plus(last, 1 - iterations)",
            "@plus(last, 2 - iterations)",
            "peel_ends.ll",
        ),
        (
            "plans/compose.dl",
            "(condition = widened; bounding_test",
            "(condition = @plus(widened, 1); bounding_test",
            "guard_latch_shapes.ll",
        ),
        (
            "plans/runs.dl",
            "run_overlap_check(loop, kind, first, second),",
            "run_overlap_check(loop, kind, first, second), kind < 0,",
            "split.ll",
        ),
        (
            "plans/reorder.dl",
            "strip_condition(root, _, condition),\n    (",
            "strip_condition(root, _, condition), condition < 0,\n    (",
            "reorder.ll",
        ),
        (
            "plans/compose.dl",
            "!overruled(loop, rewrite)",
            "!overruled(loop, \"\")",
            "reorder_or_split.ll",
        ),
    ] {
        let rules = edited_rules(file, sound, broken);
        let fixture = format!("rules/tests/fixtures/{fixture}");
        let (passed, [.., refuted]) = prove(&["--rules", rules.path().to_str().unwrap(), &fixture]);
        assert!(!passed && refuted > 0, "{file}: {broken}");
    }
}
