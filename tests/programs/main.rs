//! Generated programs behave the same before and after every legal rewrite.

mod traps;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn script(name: &str, arguments: &[&str]) -> (bool, String) {
    let Output {
        status,
        stdout,
        stderr,
    } = Command::new("python3")
        .arg("-B")
        .arg(Path::new(ROOT).join("tests/programs").join(name))
        .args(arguments)
        .env("LOOPFACTS", env!("CARGO_BIN_EXE_loopfacts"))
        .output()
        .expect("python3 is installed");
    (
        status.success(),
        String::from_utf8([stdout, stderr].concat()).unwrap(),
    )
}

#[test]
fn rewritten_loops_do_what_they_did() {
    for [bits, seed] in [["64", "0"], ["32", "3"]] {
        let arguments = ["--programs", "300", "--bits", bits, "--seed", seed];
        let (passed, output) = script("compare.py", &arguments);
        assert!(
            passed && output.ends_with(" 0 behave differently\n"),
            "{output}"
        );
    }
}

#[test]
fn a_precondition_that_misses_the_last_iteration_is_caught() {
    let (sound, broken) = ("@plus(passes, -after)", "@plus(passes, -after - 1)");
    assert_caught("plans/bounds.dl", sound, broken, "0");
}

#[test]
fn a_count_that_trusts_an_overwritten_bound_is_caught() {
    let sound = "only_exit_test(loop, test),\n    !clobberable_test(loop, test, _).";
    assert_caught(
        "values/counts.dl",
        sound,
        "only_exit_test(loop, test).",
        "2",
    );
}

#[test]
fn reordered_nests_do_what_they_did() {
    for [bits, count, seed] in [["64", "200", "3"], ["32", "50", "8"]] {
        let (passed, output) = script(
            "nests.py",
            &["--programs", count, "--bits", bits, "--seed", seed],
        );
        assert!(
            passed && output.ends_with(" 0 behave differently\n"),
            "{output}"
        );
    }
}

#[test]
fn strips_that_overlook_dependences_in_a_sunk_loop_are_caught() {
    let sound = "(stage < other; stage = other, stage % 2 = 1)";
    let copy = edited_rules("reorder/conflicts.dl", sound, "stage < other");
    let rules = copy.path().to_str().unwrap();
    let (passed, output) = script(
        "nests.py",
        &["--programs", "50", "--seed", "3", "--rules", rules],
    );
    assert!(output.ends_with(" behave differently\n"), "{output}");
    assert!(
        !passed && !output.ends_with(" 0 behave differently\n"),
        "{output}"
    );
}

#[test]
fn loops_in_runs_do_what_they_did() {
    for [bits, count, seed] in [["64", "250", "0"], ["32", "50", "6"]] {
        let arguments = ["--programs", count, "--bits", bits, "--seed", seed];
        let (passed, output) = script("runs.py", &arguments);
        assert!(
            passed && output.ends_with(" 0 behave differently\n"),
            "{output}"
        );
    }
}

#[test]
fn a_probe_that_crosses_a_page_and_a_run_with_unguarded_state_are_caught() {
    for (file, sound, broken, seed) in [
        ("split/probes.dl", "page_bits(12).", "page_bits(20).", "0"),
        (
            "plans/runs.dl",
            "run_overlap_check(loop, kind, first, second),",
            "run_overlap_check(loop, kind, first, second), kind < 0,",
            "0",
        ),
    ] {
        let copy = edited_rules(file, sound, broken);
        let rules = copy.path().to_str().unwrap();
        let (passed, output) = script(
            "runs.py",
            &["--programs", "50", "--seed", seed, "--rules", rules],
        );
        assert!(output.ends_with(" behave differently\n"), "{output}");
        assert!(
            !passed && !output.ends_with(" 0 behave differently\n"),
            "{file}: {output}"
        );
    }
}

/// A copy of the rules, with that edit to one file.
fn edited_rules(file: &str, old: &str, new: &str) -> tempfile::TempDir {
    let (rules, copy) = (Path::new(ROOT).join("rules"), tempfile::tempdir().unwrap());
    for entry in walkdir::WalkDir::new(&rules)
        .into_iter()
        .map(Result::unwrap)
    {
        if entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "dl")
        {
            let target = copy.path().join(entry.path().strip_prefix(&rules).unwrap());
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::copy(entry.path(), target).unwrap();
        }
    }
    let edited = copy.path().join(file);
    let sound = fs::read_to_string(&edited).unwrap();
    let broken = sound.replace(old, new);
    assert_ne!(sound, broken);
    fs::write(edited, broken).unwrap();
    copy
}

/// With that edit to one rule file, the batch of programs with that seed behaves differently.
fn assert_caught(file: &str, old: &str, new: &str, seed: &str) {
    let copy = edited_rules(file, old, new);
    let (passed, output) = script(
        "compare.py",
        &[
            "--programs",
            "100",
            "--seed",
            seed,
            "--rules",
            copy.path().to_str().unwrap(),
        ],
    );
    assert!(output.ends_with(" behave differently\n"), "{output}");
    assert!(
        !passed && !output.ends_with(" 0 behave differently\n"),
        "{output}"
    );
}

#[test]
fn widened_guards_deoptimise_when_they_must_and_not_well_within_range() {
    let (passed, output) = script("guards.py", &[]);
    assert!(passed, "{output}");
}

#[test]
fn no_run_of_a_generated_nest_shows_a_dependence_that_the_rules_deny() {
    let (passed, output) = script("dependences.py", &["--nests", "200"]);
    assert!(passed && output.ends_with(" 0 wrong\n"), "{output}");
}

#[test]
fn subscripts_that_are_trusted_to_stay_in_their_rows_are_caught() {
    let sound = "@min(so_far, @min(left_room, right_room))";
    let copy = edited_rules("dependences/subscripts.dl", sound, "so_far");
    let rules = copy.path().to_str().unwrap();
    let (passed, output) = script("dependences.py", &["--nests", "100", "--rules", rules]);
    assert!(output.contains(": wrong direction for "), "{output}");
    assert!(!passed, "{output}");
}

#[test]
fn following_each_kind_of_help_changes_the_verdict() {
    let (passed, output) = script("help.py", &[]);
    assert!(passed, "{output}");
}
