//! LLVM 19, 22 and 23 give the same verdicts and rewrites.

#[allow(dead_code)]
#[path = "../cli/harness.rs"]
mod harness;

use harness::{Folder, ROOT, Run, finished, items};
use serde_json::Value;
use std::path::PathBuf;

const VERSIONS: [u32; 3] = [19, 22, 23];
/// Between them they need versioning, predication and peeling.
const KERNELS: [&str; 3] = ["byte_gain", "checked_sum", "stencil2d_edge"];

fn library(major: u32) -> PathBuf {
    let system = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let folders = [system, format!("{ROOT}/.llvm{major}/lib")];
    let mut paths =
        (folders.iter()).map(|each| PathBuf::from(format!("{each}/libLLVM.so.{major}.1")));
    (paths.find(|path| path.exists()))
        .unwrap_or_else(|| panic!("LLVM {major} is in none of {folders:?}; run scripts/test"))
}

fn run_with(major: u32, folder: &Folder, line: &str) -> Run {
    let run = finished(folder.command(line).env("LOOPFACTS_LLVM", library(major)));
    assert_eq!(run.code, 0, "LLVM {major}: {line}: {}", run.err);
    run
}

/// Only the oldest compiler writes what every version reads.
fn compile(folder: &Folder, source: &str, flags: &str, output: &str) {
    folder.ok(&format!(
        "clang-19 {flags} -flto=thin -c '{ROOT}/{source}' -o {output}"
    ));
}

/// Compares function by function, so that a failure is short enough to read. Returns how many there are.
fn assert_same_reports(folder: &Folder, arguments: &str) -> usize {
    let line = format!("loopfacts analyze --format json {arguments}");
    let [oldest, others @ ..] = VERSIONS.map(|major| {
        let report: Value = serde_json::from_str(&run_with(major, folder, &line).out).unwrap();
        let functions = items(&report["modules"])
            .iter()
            .flat_map(|module| items(&module["functions"]));
        (major, Vec::from_iter(functions.cloned()))
    });
    for (major, functions) in others {
        assert_eq!(functions.len(), oldest.1.len(), "LLVM {major}");
        for (function, expected) in functions.iter().zip(&oldest.1) {
            assert_eq!(function, expected, "LLVM {major}");
        }
    }
    oldest.1.len()
}

#[test]
fn each_version_is_the_one_that_is_loaded() {
    for major in VERSIONS {
        let found = run_with(major, &Folder::new(), "loopfacts doctor").out;
        assert_eq!(found.matches(" LLVM ").count(), 1, "{found}");
        assert!(found.contains(&format!(" LLVM {major}.")), "{found}");
    }
}

#[test]
fn the_fixtures_get_the_same_verdicts() {
    let inputs = format!("'{ROOT}/rules/tests/fixtures' '{ROOT}/extractors/tests/llvm'");
    for stage in ["", "--as-is"] {
        assert!(assert_same_reports(&Folder::new(), &format!("{inputs} {stage}")) > 50);
    }
}

#[test]
fn compiled_code_gets_the_same_verdicts() {
    let folder = Folder::new();
    for name in ["gain", "polyhedral"] {
        for level in [0, 2] {
            let (source, flags) = (
                format!("tests/cli/inputs/{name}.c"),
                format!("-g -O{level}"),
            );
            compile(&folder, &source, &flags, &format!("{name}{level}.bc"));
        }
    }
    assert!(assert_same_reports(&folder, "gain0.bc gain2.bc polyhedral0.bc polyhedral2.bc") > 15);
}

#[test]
fn each_version_makes_the_same_rewrites_and_the_programs_do_what_they_did() {
    let (folder, mut done) = (Folder::new(), String::new());
    for kernel in KERNELS {
        compile(
            &folder,
            &format!("bench-suite/kernels/{kernel}.c"),
            "-O2",
            "in.bc",
        );
        folder.ok("clang-19 -O2 in.bc -o before");
        let expected = folder.ok("./before");
        let changes = VERSIONS.map(|major| {
            let changes = run_with(major, &folder, "loopfacts rewrite --force in.bc -o out.ll").err;
            // With no clang-23 to hand, the one attribute that clang-22 cannot read is dropped.
            folder.write(
                "out.ll",
                folder.read("out.ll").replace(", target_mem: none", ""),
            );
            folder.ok(&format!("clang-{} -O2 out.ll -o after", major.min(22)));
            assert_eq!(folder.ok("./after"), expected, "LLVM {major}: {kernel}");
            let (warnings, changes): (Vec<_>, Vec<_>) = changes
                .lines()
                .partition(|line| line.starts_with("warning"));
            assert_eq!(
                warnings.len(),
                usize::from(major > 19),
                "the output may be too new: {warnings:?}"
            );
            changes.join("\n")
        });
        assert!(
            changes.iter().all(|each| *each == changes[0]),
            "{changes:#?}"
        );
        done += &changes[0];
    }
    for words in ["overlap check", "out of a fast copy", "peeled"] {
        assert!(done.contains(words), "{done}");
    }
}
