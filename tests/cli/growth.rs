//! Large functions: work grows with size, no stack overflows, and limits skip with a reason.

use crate::harness::{Folder, ROOT, function, items};
use serde_json::Value;

/// Runs Python with the generators of bench-suite in scope.
fn python(folder: &Folder, code: &str) -> String {
    folder.write("make.py", format!("from suite.shapes import *\n{code}"));
    let mut command = folder.command("python3 -B make.py");
    let run = crate::harness::finished(command.env("PYTHONPATH", format!("{ROOT}/bench-suite")));
    assert_eq!(run.code, 0, "{}", run.err);
    run.out
}

/// The function `grown`, and then a small one.
fn module(folder: &Folder, shape: &str) {
    let small = "loops(1).replace(DECLARATIONS, '').replace('grown', 'small')";
    folder.write("m.ll", python(folder, &format!("print({shape} + {small})")));
}

fn scop_codes(each: &Value) -> Vec<&str> {
    let reasons = items(&each["scop"]["reasons"]).iter();
    reasons.map(|each| each["code"].as_str().unwrap()).collect()
}

#[test]
fn five_times_the_size_derives_about_five_times_the_rows() {
    let folder = Folder::new();
    let names = python(
        &folder,
        "for make, size in SHAPES.values():
            print(make.__name__)
            for times in (1, 5):
                open(f'{make.__name__}{times}.ll', 'w').write(make(size * times // 25))",
    );
    assert!(names.lines().count() > 10, "{names}");
    for name in names.lines() {
        let [few, many] = [1, 5].map(|times| {
            let run = folder.run(&format!(
                "loopfacts analyze {name}{times}.ll --format json --profile"
            ));
            let total = run.err.lines().find(|line| line.ends_with("all rules"));
            let rows = total.and_then(|line| line.split_whitespace().nth(1));
            rows.expect(&run.err).parse::<u64>().unwrap()
        });
        assert!(few < many && many < 8 * few, "{name}: {few}, {many}");
    }
}

#[test]
fn long_chains_and_deep_nests_do_not_overflow_the_stack() {
    let folder = Folder::new();
    for (shape, loops) in [
        ("chain(10_000)", 1),
        ("address_chain(10_000)", 1),
        ("nest(50)", 50),
    ] {
        module(&folder, shape);
        let report = folder.json("loopfacts analyze m.ll --format json");
        assert_eq!(items(&function(&report, "grown")["loops"]).len(), loops);
        folder.ok("loopfacts rewrite m.ll --force -o m.bc");
    }
}

#[test]
fn a_function_past_a_limit_is_skipped_and_the_rest_is_reported() {
    let folder = Folder::new();
    for (shape, flag, has) in [
        ("nest(101)", "", "its loops are nested 101 deep"),
        ("nest(3000)", "", "its loops are nested 3000 deep"),
        ("loops(3)", "--set max-function-loops=2", "it has 3 loops"),
        (
            "loops(3)",
            "--set max-function-blocks=9",
            "it has 13 blocks",
        ),
        (
            "loops(3)",
            "--set max-function-instructions=30",
            "it has 34 instructions",
        ),
    ] {
        module(&folder, shape);
        let run = folder.run(&format!("loopfacts analyze m.ll --format json {flag}"));
        let warning = format!("m.ll: `grown` is skipped: {has}, and the limit is ");
        assert!(run.code == 0 && run.err.contains(&warning), "{}", run.err);
        let report: Value = serde_json::from_str(&run.out).unwrap();
        let grown = function(&report, "grown");
        assert!(grown["skipped"].as_str().unwrap().starts_with(has));
        assert!(items(&grown["loops"]).is_empty());
        assert_eq!(
            function(&report, "small")["loops"][0]["scop"]["legal"],
            true
        );
    }
}

#[test]
fn every_command_says_that_a_function_is_skipped() {
    let folder = Folder::new();
    module(&folder, "loops(3)");
    let limited = |line: &str| folder.run(&format!("loopfacts --set max-function-loops=2 {line}"));
    let rewrite = limited("rewrite m.ll --force -o out.ll");
    assert!(rewrite.err.contains("`grown` is skipped"), "{rewrite:?}");
    assert!(rewrite.err.contains("rewrote 1 of 4 loops"), "{rewrite:?}");
    let why = limited("why m.ll grown:i0.head");
    assert!(why.code == 1 && why.err.contains("is skipped"), "{why:?}");
    let query = limited("query m.ll --format csv -e 'big(m, n) :- oversized(_, m, n, _).'");
    assert!(query.out.ends_with("loops,3\n"), "{query:?}");
    assert!(query.err.contains("`grown` is skipped"), "{query:?}");
    folder.ok("loopfacts analyze m.ll -o whole.json");
    let diff = limited("diff whole.json m.ll");
    assert!(diff.err.contains("`grown` is skipped"), "{diff:?}");
    assert_eq!(diff.out, "0 changes, 0 regressions\n");
}

#[test]
fn a_scop_has_limits_of_its_own() {
    let folder = Folder::new();
    let guarded = "function(loop('j', [line for at in range(4) for line in [
        f'%t{at} = icmp sgt i64 %k, {at}', f'br i1 %t{at}, label %go{at}, label %out', f'go{at}:']]
        + loop('i', copy('c', '%i')) + ['br label %out', 'out:']))";
    for (shape, setting, limit, code) in [
        ("pointers(6)", "scop-max-arrays", 6, "too-many-arrays"),
        (guarded, "scop-max-branch-depth", 4, "too-many-branches"),
    ] {
        module(&folder, shape);
        let outermost = |limit| {
            let line = format!("loopfacts analyze m.ll --format json --set {setting}={limit}");
            function(&folder.json(&line), "grown")["loops"][0].clone()
        };
        assert_eq!(outermost(limit)["scop"]["legal"], true, "{setting}");
        assert_eq!(scop_codes(&outermost(limit - 1)), [code]);
    }
}
