//! `analyze` on a compilation database and on a cargo package.

use crate::project::{Done, Project};
use serde_json::{Value, json};

/// Each module's file name, and the trip counts of its loops.
fn trip_counts(done: &Done) -> Vec<(String, Vec<Value>)> {
    let report: Value = serde_json::from_str(&done.stdout).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let describe = |module: Value| {
        let name = module["path"].as_str().unwrap().rsplit('/').next().unwrap();
        let loops = list(&module["functions"])
            .into_iter()
            .flat_map(|each| list(&each["loops"]));
        (
            name.to_owned(),
            loops.map(|each| each["trip_count"].clone()).collect(),
        )
    };
    list(&report["modules"]).into_iter().map(describe).collect()
}

const SOURCE: &str = "#include <g.h>\nvoid f(void) { for (int i = 0; i < N; i++) g(i); }";

#[test]
fn cmakes_database_gives_each_source_its_flags() {
    let lists = "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_library(p f.c)\n\
        include_directories(include)\nadd_compile_definitions(\"N=(700 + 7)\")\n\
        target_compile_options(p PRIVATE -fconserve-stack -fno-tree-pre)";
    let project = Project::new(&[
        ("CMakeLists.txt", lists),
        ("f.c", SOURCE),
        ("include/g.h", "void g(int);"),
    ]);
    project.run("CC=gcc cmake -B out -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    for input in ["out/compile_commands.json", "out"] {
        let done = project.run(&format!("loopfacts analyze --format json {input}"));
        assert_eq!(trip_counts(&done), [("f.c".into(), vec![json!("707")])]);
    }
}

#[test]
fn a_bad_entry_spares_the_others_and_nothing_is_written() {
    let project = Project::new(&[("sub/f.c", SOURCE), ("sub/g.h", "void g(int);")]);
    let arguments = [
        "ccache", "cc", "-I.", "-DN=900", "-MD", "-MF", "f.d", "-c", "./f.c", "-o", "f.o",
    ];
    let database = json!([
        {"directory": "sub", "file": "gone.c", "command": "cc -c gone.c"},
        {"directory": "sub", "file": "f.c", "arguments": arguments},
    ]);
    project.write("compile_commands.json", &database.to_string());
    let done = project.attempt("loopfacts analyze --format json compile_commands.json");
    assert_eq!(done.says("gone.c").code, Some(1));
    assert_eq!(trip_counts(&done), [("f.c".into(), vec![json!("900")])]);
    assert_eq!(project.run("ls sub").stdout, "f.c\ng.h\n");
}

#[test]
fn a_broken_project_file_is_named() {
    for (name, text, cause) in [
        (
            "compile_commands.json",
            "[{",
            "it is not a compilation database",
        ),
        ("compile_commands.json", "[]", "it lists no C or C++ source"),
        ("Cargo.toml", "[package", "cargo failed"),
    ] {
        let done = Project::new(&[(name, text)]).attempt(&format!("loopfacts analyze {name}"));
        assert_eq!(done.says(&format!("{name}: {cause}")).code, Some(1));
    }
}

#[test]
fn a_package_gives_its_library_and_program_every_time() {
    let project = crate::cargo::project("[profile.release]\nlto = true");
    for input in [".", "Cargo.toml"] {
        let modules =
            trip_counts(&project.run(&format!("loopfacts analyze --format json {input}")));
        let names: Vec<&str> = modules.iter().map(|(name, _)| name.as_str()).collect();
        assert_eq!(names, ["lib.rs", "main.rs"]);
        assert!(
            modules.iter().all(|(_, loops)| !loops.is_empty()),
            "{modules:?}"
        );
    }
}

const COUNTED: &str = "void g(int); void f(void) { for (int i = 0; i < N; i++) g(i); }";

fn database(project: &Project, entries: &[(&str, &str)]) {
    let entry = |(file, command): &(&str, &str)| json!({"directory": ".", "file": file, "command": format!("{command} -c {file}")});
    let entries = Value::from_iter(entries.iter().map(entry));
    project.write("compile_commands.json", &entries.to_string());
}

#[test]
fn a_database_loads_runs_and_writes_nothing() {
    let project = Project::new(&[
        ("f.c", COUNTED),
        ("@g.c", COUNTED),
        ("g.c", "g.c -dependency-file written -MT x"),
        ("flags", "-DN=800\r\n@more"),
        ("more", "-MD -MF f.d -fplugin=absent.so"),
        ("circle", "@circle"),
        ("a.cfg", "-fplugin=absent.so"),
    ]);
    let command = "./absent-cc @flags --save-temps --config ./a.cfg -fpass-plugin=absent.so \
        -Xclang -load -Xclang absent.so -Wp,-MD,f.d -I@more -fstack-usage -ftime-trace=t.json";
    database(
        &project,
        &[
            ("f.c", command),
            ("./@g.c", "cc -DN=1"),
            ("g.c", "cc @circle"),
        ],
    );
    let before = project.run("ls").stdout;
    let done = project.attempt("loopfacts analyze --format json .");
    done.says("would have clang read flags")
        .says("response file @circle");
    assert_eq!(trip_counts(&done), [("f.c".into(), vec![json!("800")])]);
    assert_eq!(project.run("ls").stdout, before);
}

#[test]
fn a_database_gives_all_that_clang_compiles_whatever_its_flags() {
    let gcc = "gcc -DN=800 -pg -mrecord-mcount -mindirect-branch=thunk-extern -mtune=intel \
        -fsanitize=bounds-strict -std=c++17 -g0 -ffile-prefix-map=/=/elsewhere/";
    let entries = [
        ("a.c", gcc),
        ("b.CPP", "c++ -DN=800"),
        ("c.m", "cc -DN=800"),
        ("d.inc", "cc -DN=800 -x c"),
        ("e.S", "cc"),
        ("f.f90", "gfortran"),
    ];
    let project = Project::new(&entries.map(|(name, _)| (name, COUNTED)));
    database(&project, &entries);
    let expected = ["a.c", "b.CPP", "c.m", "d.inc"].map(|name| (name.into(), vec![json!("800")]));
    let done = project.run("loopfacts analyze --format json .");
    assert_eq!(trip_counts(&done), expected);
    let text = project.run("loopfacts analyze .").stdout;
    assert!(
        text.contains("a.c:1:") && !text.contains("elsewhere"),
        "{text}"
    );
}

#[test]
fn a_package_gives_its_small_functions_and_its_examples() {
    let library = "pub fn steps(mut n: u32) -> u32 {\n\
        let mut k = 0; while n > 1 { n = if n & 1 == 0 { n >> 1 } else { 3 * n + 1 }; k += 1; } k }";
    let example = "fn main() { for i in 0..700 { std::hint::black_box(demo::steps(i)); } }";
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[package]\nname = 'demo'\nedition = '2021'\n[workspace]",
        ),
        ("src/lib.rs", library),
        ("examples/uses.rs", example),
    ]);
    let analyze =
        |input| trip_counts(&project.run(&format!("loopfacts analyze --format json {input}")));
    assert_eq!(analyze("."), [("lib.rs".into(), vec![Value::Null])]);
    let examples = analyze("examples");
    assert!(
        examples[0].0 == "uses.rs" && !examples[0].1.is_empty(),
        "{examples:?}"
    );
}
