//! Users' own checks, and queries that compute with expressions.

use crate::harness::{Folder, ROOT, items};
use serde_json::json;

const ALL: &str =
    "--lints lints/strlen-in-loop.dl --lints lints/float-exit.dl --lints lints/cache-stride.dl";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.ok(&format!("cp -r {ROOT}/examples/lints ."));
    folder
}

#[test]
fn each_example_finds_its_fault_and_nothing_in_sound_code() {
    let folder = folder();
    let report = folder.json(&format!(
        "loopfacts analyze lints/faults.c gain.c {ALL} --format json"
    ));
    let found = items(&report["findings"]).iter();
    let found = found.map(|it| {
        json!([
            it["location"]["line"],
            it["level"],
            it["code"],
            it["function"]
        ])
    });
    assert_eq!(
        Vec::from_iter(found),
        [
            json!([4, "warning", "strlen-in-loop", "shout"]),
            json!([10, "error", "float-exit", "steps"]),
            json!([18, "note", "cache-stride", "column_sum"]),
        ]
    );
    let plain = folder.json("loopfacts analyze lints/faults.c gain.c --format json");
    assert_eq!(
        (&plain["modules"], plain.get("findings")),
        (&report["modules"], None)
    );

    let text = folder.ok(&format!(
        "loopfacts analyze lints/faults.c {ALL} --function column"
    ));
    assert!(
        text.contains("note[cache-stride]: `rows[i * step][0]` moves by 4096 * step bytes"),
        "{text}"
    );
    assert!(
        text.ends_with("The lints found 0 errors, 0 warnings and 1 note.\n"),
        "{text}"
    );
    let log = folder.json(&format!(
        "loopfacts analyze lints/faults.c {ALL} --format sarif"
    ));
    let result = items(&log["runs"][0]["results"])
        .iter()
        .find(|it| it["ruleId"] == "float-exit")
        .unwrap();
    let line = &result["locations"][0]["physicalLocation"]["region"]["startLine"];
    assert_eq!((&result["level"], line), (&json!("error"), &json!(10)));
}

#[test]
fn the_exit_code_follows_the_highest_level() {
    let folder = folder();
    let code = |level| {
        let options = format!("--lints lints/strlen-in-loop.dl {level}");
        folder
            .run(&format!("loopfacts analyze lints/faults.c {options}"))
            .code
    };
    assert_eq!(
        ["", "--fail-on error", "--fail-on warning", "--fail-on note"].map(code),
        [0, 0, 1, 1]
    );
    assert_eq!(
        folder.run("loopfacts analyze gain.c --fail-on note").code,
        2
    );
}

#[test]
fn a_lint_sees_functions_with_no_loop_and_globals() {
    let folder = Folder::new();
    folder.write("p.c", "int total;\nint get(void) { return total; }\n");
    folder.write(
        "l.dl",
        r#"finding(f, "note", "any", "{thing} is here") :- function(f, _).
        finding(g, "note", "state", "{thing} can change") :- module_global(g, _, _, "variable")."#,
    );
    let text = folder.ok("loopfacts analyze p.c --lints l.dl");
    for line in [
        "p.c:2: note[any]: `get` is here (in get)",
        "p.c: note[state]: `total` can change\n",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn why_derives_a_finding_by_the_rules_of_its_lint() {
    let folder = folder();
    let why = |line| {
        folder.ok(&format!(
            "loopfacts why lints/faults.c faults.c:{line} {ALL}"
        ))
    };
    for (line, parts) in [
        (
            4,
            ["[lints/strlen-in-loop.dl:9]", "no inside(loop@4:3, text)"],
        ),
        (
            18,
            [
                "[lints/cache-stride.dl:4]",
                "access_stride(loop@17:3, rows[i * step][0], 4096 * step)",
            ],
        ),
    ] {
        let text = why(line);
        assert!(
            parts.iter().all(|part| text.contains(part)) && !text.contains("float-exit"),
            "{text}"
        );
    }
}

#[test]
fn a_faulty_lint_is_named_with_the_cause() {
    let folder = Folder::new();
    for (rules, cause) in [
        (
            "found(l) :- natural_loop(l, _).",
            "l.dl: it must derive `finding(",
        ),
        (
            "finding(l, \"note\") :- natural_loop(l, _).",
            "l.dl:1: the columns must be",
        ),
        (
            "finding(l, \"bad\", \"c\", \"m\") :- natural_loop(l, _).",
            "and not \"bad\"",
        ),
        (
            "finding(-1, \"note\", \"c\", \"m\").",
            "-1, which is no thing's id",
        ),
        (
            "finding(l, \"note\", \"c\", @txt(n)) :- trip_count(l, n).",
            "did you mean `text`",
        ),
    ] {
        folder.write("l.dl", rules);
        let run = folder.run("loopfacts analyze plain.ll --lints l.dl");
        assert!(run.code == 1 && run.err.contains(cause), "{rules}: {run:?}");
    }
}

#[test]
fn a_query_computes_with_the_expressions_of_each_function() {
    let rules = "r(name, twice, known) :- trip_count(l, n), loop_site(l, name, _, _, _),
        twice = @plus(@times(n, 2), 1), known = @is_constant(n).";
    assert_eq!(
        Folder::new().ok(&format!(
            "loopfacts query {ROOT}/examples/nests.c --format csv -e '{rules}'"
        )),
        "name,twice,known\nscale,2 * n + 1,0\nsquare,129,1\nwalk,2 * rows + 1,0\n"
    );
}
