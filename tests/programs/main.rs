//! Generated programs behave the same before and after every legal rewrite.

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
    let (passed, output) = script("compare.py", &["--programs", "400"]);
    assert!(
        passed && output.ends_with(" 0 behave differently\n"),
        "{output}"
    );
}

#[test]
fn a_precondition_that_misses_the_last_iteration_is_caught() {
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
    let bounds = copy.path().join("plans/bounds.dl");
    let sound = fs::read_to_string(&bounds).unwrap();
    let broken = sound.replace("@plus(passes, -after)", "@plus(passes, -after - 1)");
    assert_ne!(sound, broken);
    fs::write(bounds, broken).unwrap();

    let (passed, output) = script(
        "compare.py",
        &[
            "--programs",
            "100",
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
