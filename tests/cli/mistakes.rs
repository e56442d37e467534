//! Slips that a user makes, which must lose nothing and must not pass in silence.

use crate::harness::{Folder, Run, function};

fn assert_says(run: &Run, code: i32, text: &str) {
    assert!(run.code == code && run.err.contains(text), "{run:?}");
}

#[test]
fn a_report_does_not_replace_a_source_in_an_input_folder() {
    let folder = Folder::new();
    let source = folder.read("gain.c");
    folder.write("src/a.c", &source);
    assert_says(
        &folder.run("loopfacts analyze src -o src/a.c"),
        2,
        "would replace an input",
    );
    assert_eq!(folder.read("src/a.c"), source);
    folder.write("src/loops.txt", "an old report");
    folder.ok("loopfacts analyze src -o src/loops.txt");
}

#[test]
fn the_name_of_the_output_gives_its_format() {
    let folder = Folder::new();
    folder.ok("loopfacts analyze gain.c -o a.html");
    assert!(folder.read("a.html").contains("<html"));
    folder.ok("loopfacts analyze gain.c -o b.html --format csv");
    assert_eq!(
        folder.read("b.html"),
        folder.ok("loopfacts analyze gain.c --format csv")
    );
    folder.ok("loopfacts query gain.c -e 'n(1).' -o n.csv");
    assert_eq!(
        folder.read("n.csv"),
        folder.ok("loopfacts query gain.c -e 'n(1).' --format csv")
    );
}

#[test]
fn a_dash_is_standard_output_for_a_rewrite_too() {
    let folder = Folder::new();
    let done = folder
        .command("loopfacts rewrite gain.c -o -")
        .output()
        .unwrap();
    folder.ok("loopfacts rewrite gain.c -o gain.bc");
    assert_eq!(done.stdout, std::fs::read(folder.path("gain.bc")).unwrap());
    assert!(!folder.path("-").exists());
}

#[test]
fn a_setting_out_of_range_is_bad_usage() {
    let folder = Folder::new();
    let run = |setting| folder.run(&format!("loopfacts analyze gain.c --set {setting}"));
    assert_says(&run("force=2"), 2, "`force` must be 0 or 1");
    assert_says(&run("min-trip-count=-1"), 2, "must be 0 or more");
}

#[test]
fn why_answers_and_still_names_an_input_that_failed() {
    let folder = Folder::new();
    folder.write("src/gain.c", folder.read("gain.c"));
    folder.write("src/broken.ll", "define");
    let run = folder.run("loopfacts why src gain.c:4 --about scop");
    assert_says(&run, 1, "broken.ll");
    assert!(run.out.contains("bound-not-invariant"), "{run:?}");
}

#[test]
fn facts_among_sources_are_pointed_out() {
    let folder = Folder::new();
    folder.write("src/gain.c", folder.read("gain.c"));
    folder.ok("loopfacts facts src -D src");
    assert_says(
        &folder.run("loopfacts analyze src"),
        0,
        "it is a fact folder",
    );
}

#[test]
fn a_fact_folder_remembers_that_it_was_taken_as_it_is() {
    let folder = Folder::new();
    folder.ok("clang-22 -O0 -Xclang -disable-O0-optnone -c -emit-llvm gain.c -o raw.bc");
    folder.ok("opt-22 -passes=mem2reg raw.bc -o top.bc");
    folder.ok("loopfacts facts top.bc --as-is -D facts");
    let is_perfect = |words: &str| {
        let report = folder.json(&format!("loopfacts analyze --format json {words}"));
        function(&report, "clear")["loops"][0]["perfect"] == true
    };
    assert!(is_perfect("top.bc --as-is --set top-tested-nests=1"));
    assert!(!is_perfect("top.bc --as-is") && !is_perfect("facts"));
}

#[test]
fn the_wrong_kind_of_file_gets_a_hint() {
    let folder = Folder::new();
    folder.write("gain.h", "int gain(void);");
    assert_says(
        &folder.run("loopfacts analyze gain.h"),
        1,
        "it was read as LLVM IR",
    );
    folder.write("app/Cargo.toml", "");
    folder.write("app/src/part.rs", "use crate::Missing;");
    assert_says(
        &folder.run("loopfacts analyze app/src"),
        1,
        "give app/Cargo.toml",
    );
    folder.write("mute.dl", ".decl n(x: number)\nn(1).");
    assert_says(
        &folder.run("loopfacts datalog mute.dl"),
        0,
        "it has no `.output`",
    );
}
