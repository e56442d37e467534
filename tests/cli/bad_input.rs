use crate::harness::{Folder, finished, items};
use std::fs;

#[test]
fn each_bad_file_is_named_and_the_others_are_still_reported() {
    let folder = Folder::new();
    folder.ok("llvm-as-22 plain.ll -o good.bc");
    let bitcode = fs::read(folder.path("good.bc")).unwrap();
    folder.write("empty.bc", "");
    folder.write("empty.c", "");
    folder.write("cut.bc", &bitcode[..bitcode.len() / 2]);
    folder.write("binary.bc", b"\x7fELF\0\0");
    folder.write("syntax.ll", "define void @f( {");
    folder.write(
        "invalid.ll",
        "define i32 @f() {\n%a = add i32 %b, 1\n%b = add i32 1, 1\nret i32 %a\n}",
    );
    folder.write(
        "future.ll",
        "define void @f() { warp }\n!llvm.ident = !{!0}\n!0 = !{!\"clang version 99.0.0\"}\n",
    );
    folder.write("wrong.c", "int f( {");
    folder.write("wrong.rs", "fn f( {");
    folder.write("nothing/notes.txt", "");
    let cases = [
        ("missing.ll", "cannot read it"),
        ("empty.bc", "the file is empty"),
        ("empty.c", "the file is empty"),
        ("cut.bc", "the bitcode is truncated or corrupt"),
        ("binary.bc", "it is neither LLVM bitcode nor textual IR"),
        ("syntax.ll", "LLVM "),
        ("invalid.ll", "the IR is invalid"),
        ("future.ll", "it is too new"),
        ("wrong.c", "clang-22 cannot compile it"),
        ("wrong.rs", "rustc cannot compile it"),
        ("nothing", "the folder holds no"),
    ];
    let names = cases.map(|(name, _)| name).join(" ");
    let run = folder.run(&format!("loopfacts analyze --format json {names} good.bc"));
    assert_eq!(run.code, 1);
    for (name, cause) in cases {
        assert!(
            run.err.contains(&format!("error: {name}: {cause}")),
            "{name}: {}",
            run.err
        );
    }
    let report: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(items(&report["errors"]).len(), cases.len());
    assert_eq!(items(&report["modules"]).len(), 1);
    assert_eq!(
        report["modules"][0]["functions"][0]["loops"][0]["trip_count"],
        "100"
    );
}

#[test]
fn flipped_bits_cost_only_their_own_file() {
    let folder = Folder::new();
    folder.ok("clang-22 -O1 -g -c -emit-llvm -fdebug-compilation-dir=. gain.c -o good.bc");
    let bitcode = fs::read(folder.path("good.bc")).unwrap();
    for number in 0..40 {
        let mut damaged = bitcode.clone();
        damaged[(number * 7919 + 64) % bitcode.len()] ^= 1 << (number % 8);
        folder.write(&format!("damaged/{number}.bc"), damaged);
    }
    let run = folder.run("loopfacts analyze --format json damaged good.bc");
    let report: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    let (modules, errors) = (items(&report["modules"]), items(&report["errors"]));
    assert_eq!((run.code, modules.len() + errors.len()), (1, 41));
    assert_eq!(modules.last().unwrap()["path"], "good.bc");
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for (arguments, complaint) in [
        ("analyze", "<INPUT>"),
        ("analyze plain.ll -j0", "--jobs"),
        ("analyze plain.ll --set force", "NAME=VALUE"),
        ("analyze plain.ll --set force=maybe", "not a whole number"),
        (
            "analyze plain.ll --set version-max-check=1",
            "did you mean `version-max-checks`?",
        ),
        ("analyze plain.ll -o ./plain.ll", "would replace an input"),
        ("rewrite gain.c -o gain.c", "would replace a source"),
        (
            "rewrite plain.ll -o out.ll --only unroll",
            "version, predicate, peel",
        ),
        ("why plain.ll 3", "FILE:LINE or FUNCTION:HEADER"),
    ] {
        let run = folder.run(&format!("loopfacts {arguments}"));
        assert!(
            run.code == 2 && run.err.contains(complaint) && run.out.is_empty(),
            "{arguments}: {run:?}"
        );
    }
}

#[test]
fn a_fault_in_the_rules_shows_its_line() {
    let folder = Folder::new();
    folder.write(
        "mine/main.dl",
        ".include \"schema.dl\"\n.decl mine(loop: Loop)\nmine(x) :- natural_lop(x, _).\n",
    );
    let run = folder.run("loopfacts analyze plain.ll --rules mine");
    assert!(
        run.code == 1 && run.err.contains("main.dl:3") && run.err.contains("natural_loop"),
        "{run:?}"
    );
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let run = Folder::new().run("loopfacts analyze plain.ll -o absent/report.txt");
    assert!(
        run.code == 1 && run.err.contains("absent/report.txt: cannot write it"),
        "{run:?}"
    );
}

#[test]
fn doctor_says_what_is_there_and_what_is_not() {
    let folder = Folder::new();
    let report = folder.ok("loopfacts doctor");
    assert!(
        report.contains("ok  LLVM 22.") && report.contains("clang version 22."),
        "{report}"
    );

    let mut command = folder.command("loopfacts doctor");
    let run = finished(
        command
            .env("LOOPFACTS_LLVM", "absent.so")
            .env("LOOPFACTS_CLANG", "absent-clang"),
    );
    assert!(
        run.code == 1
            && run.out.contains("absent.so")
            && run.out.contains("cannot run absent-clang"),
        "{run:?}"
    );
}
