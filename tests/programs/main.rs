//! Generated programs behave the same before and after every legal rewrite.

mod proofs;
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

/// Whether the generator finds no difference, and what it prints.
fn generate(options: &str) -> (bool, String) {
    script("generate.py", &Vec::from_iter(options.split(' ')))
}

#[test]
fn generated_functions_do_what_they_did() {
    for options in [
        "--family=mixed --language=c --mode=forced --bits=64 --level=2",
        "--family=mixed --language=cpp --mode=forced --bits=32 --level=1",
        "--family=mixed --language=rs --mode=forced --level=0",
        "--family=mixed --language=cpp --mode=wrapper --bits=64",
        "--family=mixed --language=rs --mode=forced-wrapper",
        "--family=checks --mode=forced --bits=64 --level=2",
        "--family=checks --mode=default --bits=32 --level=2 --seed=1 --csmith=3",
        "--family=bounds --mode=forced --bits=64 --level=2",
        "--family=bounds --mode=forced --bits=32 --level=0 --seed=1",
        "--family=nests --language=c --mode=forced --bits=64 --level=2",
        "--family=nests --language=rs --mode=forced --level=0",
        "--family=runs --language=c --mode=forced --bits=64 --level=3",
        "--family=runs --language=c --mode=forced --bits=32 --level=0 --seed=1",
        "--family=runs --language=cpp --mode=forced --bits=64 --level=0",
        "--family=runs --language=rs --mode=forced --level=0",
    ] {
        let (passed, output) = generate(&format!("--functions=100 --no-shrink {options}"));
        assert!(
            passed && output.ends_with(" | 0 |\n"),
            "{options}: {output}"
        );
    }
}

/// With that edit to the rules, some function behaves differently. Gives what the generator prints.
fn caught([file, sound, broken]: [&str; 3], options: &str) -> String {
    let copy = edited_rules(file, sound, broken);
    let common = "--functions=100 --language=c --mode=forced --bits=64 --level=0";
    let (passed, output) = generate(&format!(
        "{common} {options} --rules={}",
        copy.path().display()
    ));
    let is_counted = output.ends_with(" |\n") && !output.ends_with(" | 0 |\n");
    assert!(!passed && is_counted, "{file}: {output}");
    output
}

const LAST_ITERATION: [&str; 3] = [
    "plans/bounds.dl",
    "@plus(passes, -after)",
    "@plus(passes, -after - 1)",
];

#[test]
fn the_generator_catches_broken_rules() {
    let trusted_bound = [
        "values/counts.dl",
        "only_exit_test(loop, test),\n    !clobberable_test(loop, test, _).",
        "only_exit_test(loop, test).",
    ];
    let sunk_dependence = [
        "reorder/conflicts.dl",
        "(stage < other; stage = other, stage % 2 = 1)",
        "stage < other",
    ];
    let unguarded_state = [
        "plans/runs.dl",
        "run_overlap_check(loop, kind, first, second),",
        "run_overlap_check(loop, kind, first, second), kind < 0,",
    ];
    for (edit, family) in [
        (LAST_ITERATION, "checks"),
        // Only the optimiser acts on a wrong no-alias mark.
        (trusted_bound, "bounds --level=2"),
        (sunk_dependence, "nests"),
        (
            ["split/probes.dl", "page_bits(12).", "page_bits(20)."],
            "runs",
        ),
        (unguarded_state, "runs"),
    ] {
        caught(edit, &format!("--family={family} --no-shrink"));
    }
}

#[test]
fn a_failing_function_is_shrunk() {
    let [whole, shrunk] = [" --no-shrink", ""].map(|more| {
        let output = caught(LAST_ITERATION, &format!("--family=mixed{more}"));
        output.lines().nth(1).unwrap().len()
    });
    assert!(shrunk < whole, "{shrunk} of {whole}");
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
