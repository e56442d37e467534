use crate::harness::{BINARY, Folder, ROOT, finished, function, items};
use serde_json::json;
use std::process::Stdio;

#[test]
fn the_text_report_speaks_of_the_source() {
    insta::assert_snapshot!(Folder::new().ok("loopfacts analyze gain.c"));
}

#[test]
fn without_debug_information_it_speaks_of_the_ir() {
    insta::assert_snapshot!(Folder::new().ok("loopfacts analyze plain.ll --full"));
}

#[test]
fn json_has_the_structure_and_verdicts_of_each_loop() {
    let report = Folder::new().json("loopfacts analyze --as-is --format json plain.ll");
    let function = &report["modules"][0]["functions"][0];
    assert_eq!(function["name"], "=sum(A1),\x1b[31m");
    assert_eq!(function["stage"], "as-is");
    insta::assert_snapshot!(serde_json::to_string_pretty(&function["loops"][0]).unwrap());
}

#[test]
fn the_bundled_example_needs_only_the_rust_toolchain() {
    let folder = Folder::new();
    let libraries = loopfacts_worker::Origin::Rustc.libraries();
    let mut command = folder.command("loopfacts analyze examples/grid.rs");
    command
        .current_dir(ROOT)
        .env("LOOPFACTS_LLVM", &libraries[0].path);
    let run = finished(command.env("LOOPFACTS_CLANG", "no-such-clang"));
    assert_eq!(run.code, 0, "{}", run.err);
    assert!(run.out.starts_with("examples/grid.rs:9:"), "{}", run.out);
    assert!(
        run.out.contains("in grid::add_rows") && run.out.contains("predicate: pays"),
        "{}",
        run.out
    );
}

#[test]
fn small_rust_functions_of_either_edition_are_analysed() {
    let folder = Folder::new();
    folder.write(
        "old.rs",
        "#[no_mangle] pub fn f(a: &mut [u32]) { for x in a { *x *= 3 } }",
    );
    folder.write(
        "new.rs",
        "pub fn f(a: &mut [Option<u32>]) { for x in a { if let Some(x) = x && *x > 1 { *x *= 3 } } }",
    );
    for (file, name) in [("old.rs", "f"), ("new.rs", "new::f")] {
        let report = folder.json(&format!("loopfacts analyze {file} --format json"));
        assert!(!items(&function(&report, name)["loops"]).is_empty());
    }
}

#[test]
fn cpp_is_demangled_and_flags_reach_the_compiler() {
    let folder = Folder::new();
    folder.write(
        "-odd name.cpp",
        "namespace n { void f(float *a) { for (int i = 0; i < N; i++) a[i] *= 3; } }",
    );
    let report = folder.json("loopfacts analyze --format json './-odd name.cpp' -- -DN=77");
    assert_eq!(function(&report, "n::f")["loops"][0]["trip_count"], "77");
}

#[test]
fn folders_are_read_in_order_and_threads_change_nothing() {
    let folder = Folder::new();
    folder.write("tree/.hidden/broken.ll", "not IR");
    folder.write("tree/notes.txt", "not IR");
    folder.write("tree/b/gain.c", folder.read("gain.c"));
    for copy in 0..4 {
        folder.write(&format!("tree/a{copy}.c"), folder.read("polyhedral.c"));
    }
    let report = folder.json("loopfacts analyze tree --format json -j1");
    assert_eq!(
        report,
        folder.json("loopfacts analyze tree --format json -j4")
    );
    let paths: Vec<_> = items(&report["modules"])
        .iter()
        .map(|module| &module["path"])
        .collect();
    assert_eq!(
        json!(paths),
        json!([
            "tree/a0.c",
            "tree/a1.c",
            "tree/a2.c",
            "tree/a3.c",
            "tree/b/gain.c"
        ])
    );
}

#[test]
fn exported_rules_give_the_same_report_until_they_are_edited() {
    let folder = Folder::new();
    folder.ok("loopfacts rules mine");
    assert_eq!(folder.run("loopfacts rules mine").code, 1);
    let line = "loopfacts analyze gain.c polyhedral.c domains.c --format json";
    assert_eq!(
        folder.json(line),
        folder.json(&format!("{line} --rules mine"))
    );

    let rule = "\nversion_blocker(loop, \"house-rule\", loop) :- natural_loop(loop, _).\n";
    folder.write("mine/main.dl", folder.read("mine/main.dl") + rule);
    let report = folder.json(&format!("{line} --rules mine"));
    let verdict = &function(&report, "brighten")["loops"][0]["version"];
    assert_eq!(
        (&verdict["legal"], &verdict["reasons"][0]["code"]),
        (&json!(false), &json!("house-rule"))
    );
}

#[test]
fn a_setting_decides_what_pays_and_not_what_is_legal() {
    let report =
        Folder::new().json("loopfacts analyze gain.c --format json --set version-max-checks=0");
    let verdict = &function(&report, "brighten")["loops"][0]["version"];
    assert_eq!(
        (&verdict["legal"], &verdict["profitable"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(verdict["reasons"][0]["code"], "too-many-checks");
}

#[test]
fn colour_is_for_terminals_and_never_comes_from_the_input() {
    let folder = Folder::new();
    let run = finished(
        folder
            .command("loopfacts analyze plain.ll")
            .env("CLICOLOR_FORCE", "1"),
    );
    assert!(
        run.out.contains("\x1b[1m") && !run.out.contains("),\x1b[31m"),
        "{run:?}"
    );
    finished(
        folder
            .command("loopfacts analyze plain.ll -o out.txt")
            .env("CLICOLOR_FORCE", "1"),
    );
    assert_eq!(
        folder.read("out.txt"),
        folder.ok("loopfacts analyze plain.ll")
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    for format in ["text", "json", "csv", "sarif"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(&format!("loopfacts analyze plain.ll --format {format}"));
        let run = finished(command.stdout(Stdio::from(writer)));
        assert_eq!((run.code, &*run.err), (0, ""), "{format}");
    }
}

#[test]
fn the_library_reports_and_rewrites() {
    let folder = Folder::new();
    let mut options = loopfacts::Options::default();
    options.settings.insert("force".into(), 1);
    options.worker = Some(BINARY.into());
    let analyzer = loopfacts::Analyzer::new(options).unwrap();
    let report = analyzer.analyze(&[folder.path("missing.ll"), folder.path("plain.ll")]);
    assert_eq!(report.errors.len(), 1);
    assert_eq!(
        report.modules[0].functions[0].loops[0]
            .trip_count
            .as_deref(),
        Some("100")
    );
    let rewritten = analyzer
        .rewrite(&folder.path("plain.ll"), &folder.path("out.bc"))
        .unwrap();
    assert_eq!(
        (rewritten.loops, rewritten.changes[0].overlap_checks),
        (1, 1)
    );
}
