use crate::project::Project;

const SUM: &str = r#"
#[inline(never)]
pub fn NAME(values: &[u32], count: usize, step: usize) -> u32 {
    let mut sum = 0u32;
    for i in 0..count {
        sum = sum.wrapping_add(values[i * step]);
    }
    sum
}
"#;
const MAIN: &str = r#"
use std::hint::black_box;
fn main() {
    let (values, count, step) = black_box((&[1u32; 64][..], 32, 2));
    let sums = [helper::in_dependency, app::in_library, in_program].map(|f| f(values, count, step));
    println!("{sums:?} {} {:?}", cfg!(flagged), std::env::args().nth(1));
}
#[test]
#[should_panic(expected = "the len is 4 but the index is 4")]
fn a_failing_check_still_panics() {
    app::in_library(black_box(&[0; 4]), black_box(9), black_box(2));
}
"#;
const CARGO: &str = "loopfacts cargo --force --instrument";

pub fn project(manifest_tail: &str) -> Project {
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let tail = "[dependencies]\nhelper.path = 'helper'\n[workspace]\nexclude = ['helper']\n";
    Project::new(&[
        (
            "Cargo.toml",
            &format!("{}{tail}{manifest_tail}", package("app")),
        ),
        (
            "build.rs",
            r#"fn main() { println!("cargo::rustc-check-cfg=cfg(flagged)"); }"#,
        ),
        ("src/lib.rs", &SUM.replace("NAME", "in_library")),
        ("src/main.rs", &(SUM.replace("NAME", "in_program") + MAIN)),
        ("helper/Cargo.toml", &package("helper")),
        ("helper/src/lib.rs", &SUM.replace("NAME", "in_dependency")),
    ])
}

#[test]
fn covers_program_library_and_dependency_beside_a_plain_build() {
    let project = project("");
    project.write(
        ".cargo/config.toml",
        "build.rustflags = ['--cfg', 'flagged']",
    );
    let plain = project.run("cargo run -q --release word");
    assert_eq!(plain.stdout, "[32, 32, 32] true Some(\"word\")\n");

    let wrapped = project.run(&format!("{CARGO} run --release word"));
    wrapped
        .says("helper (lib): 1 loop, 1 rewritten")
        .says("covered 3 of 3 crates");
    assert_eq!(wrapped.stdout, plain.stdout);
    for function in ["in_dependency", "in_library", "in_program"] {
        let ran = |line: &str| line.contains(function) && line.ends_with("passed 1 failed 0");
        assert!(
            wrapped.stderr.lines().any(ran),
            "{function}: {}",
            wrapped.stderr
        );
    }

    let fresh = project.run(&format!("{CARGO} build --release"));
    fresh.lacks("Compiling").says("covered 3 of 3 crates");
    project
        .run("cargo run --release")
        .lacks("Compiling")
        .lacks("passed");

    let other_options = project.run("loopfacts cargo --only peel run --release");
    other_options
        .says("helper (lib): 1 loop, 0 rewritten")
        .lacks("passed");
}

#[test]
fn tests_run_on_rewritten_code() {
    let done = project("").run(&format!("{CARGO} test --release --bins still_panics"));
    assert!(
        done.says("passed 0 failed 1").stdout.contains("1 passed"),
        "{done:?}"
    );
}

#[test]
fn link_time_optimisation_is_covered_as_one_program() {
    let done = project("[profile.release]\nlto = 'thin'").run(&format!("{CARGO} run --release"));
    done.says("left to link-time optimisation")
        .says("in_dependency");
    assert_eq!(done.stdout, "[32, 32, 32] false None\n");
}

#[test]
fn libraries_for_c_hold_machine_code() {
    let project = project("[lib]\ncrate-type = ['lib', 'cdylib', 'staticlib']");
    let exported = SUM.replace("pub fn NAME", "#[no_mangle] pub fn in_library");
    project.write("src/lib.rs", &exported);
    project
        .run(&format!("{CARGO} run --release"))
        .says("loopfacts: in_library:");
    for library in ["libapp.so", "libapp.a"] {
        project.run(&format!(
            "grep -q LOOPFACTS_COUNTS target/loopfacts/release/{library}"
        ));
    }
}

#[test]
fn says_why_nothing_was_rewritten() {
    let project = project("");
    let debug = project.run("loopfacts cargo build");
    debug
        .says("not covered: not optimised")
        .says("covered 0 of 3 crates");
    let failed = project.run("LOOPFACTS_LLVM=absent.so loopfacts cargo run --release");
    failed
        .says("warning: helper (lib): kept the original code")
        .says("covered 0 of 3");
    assert_eq!(failed.stdout, "[32, 32, 32] false None\n");
}

#[test]
fn errors_are_cargos() {
    let project = project("");
    project.write("helper/src/lib.rs", "pub fn f() -> u8 { missing }");
    let done = project.attempt("loopfacts cargo build --release");
    assert_eq!(done.says("cannot find value `missing`").code, Some(101));
    assert_eq!(project.attempt("loopfacts cargo publish").code, Some(2));
}

#[test]
fn flags_aliases_and_configuration_mean_what_they_do_to_cargo() {
    let project = project("");
    let manifest = String::from_utf8(project.read("Cargo.toml")).unwrap();
    project.write(
        "Cargo.toml",
        &manifest.replacen('\n', "\ndefault-run = 'app'\n", 1),
    );
    project.write("src/bin/broken.rs", "fn main() { missing }");
    project.write("note", "#!/bin/sh\necho >> \"$0.log\"\nexec \"$@\"");
    let configuration = "alias.fast = ['run', '--release']\nbuild.rustc-wrapper = './note'";
    project.write(".cargo/config.toml", configuration);
    let flags = "--offline --config 'build.target-dir=\"out\"'";
    let done = project.run(&format!(
        "chmod +x note; {CARGO} {flags} fast -qp app -- -w"
    ));
    assert_eq!(
        done.says("covered 3 of 3").stdout,
        "[32, 32, 32] false Some(\"-w\")\n"
    );
    assert!(
        project.path("out/loopfacts/release/app").exists() && project.path("note.log").exists()
    );
    assert!(!project.path("out/release").exists());
    for words in [
        "--version",
        "--bogus build",
        "build --bogus",
        "build --manifest-path",
    ] {
        let [plain, wrapped] = ["cargo", CARGO].map(|it| project.attempt(&format!("{it} {words}")));
        assert_eq!(
            (wrapped.code, wrapped.stdout),
            (plain.code, plain.stdout),
            "{words}"
        );
    }
}

#[test]
fn a_link_line_may_be_too_long_for_one_command() {
    let project = project("");
    let script = r#"fn main() {
        for _ in 0..7000 { println!("cargo::rustc-link-arg-bins=-Wl,-L{}", "a/".repeat(500)); }
    }"#;
    project.write("build.rs", script);
    let done = project.run(&format!("{CARGO} run --release"));
    done.says("covered 3 of 3").says("in_program");
}
