use crate::support::*;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

const INDEX: &str = "loopfacts corpus index in --store s";
const QUERY: &str =
    "loopfacts corpus query --store s --format csv -e 'r(n) :- n = count : natural_loop(_, _).'";

#[test]
fn bad_files_are_recorded_and_the_run_goes_on() {
    let folder = corpus(2);
    folder.ok("llvm-as-22 plain.ll -o plain.bc");
    folder.write(
        "in/bad/cut.bc",
        &fs::read(folder.path("plain.bc")).unwrap()[..200],
    );
    folder.write("in/bad/empty.ll", "");
    folder.write("in/bad/broken.c", "int (");
    folder.write("in/bad/shader.spv", "not a shader");
    folder.write("outside/linked.ll", module(5, 10));
    fs::write(
        folder
            .path("in")
            .join(std::ffi::OsStr::from_bytes(b"\xff.ll")),
        module(6, 10),
    )
    .unwrap();
    for (target, link) in [
        ("..", "in/even/up"),
        ("../..", "in/even/above"),
        ("../odd", "in/even/beside"),
        ("self.ll", "in/bad/self.ll"),
        ("../outside", "in/linked"),
        ("../in", "outside/back"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    folder.ok("mkfifo in/bad/pipe.bc");
    for _ in 0..2 {
        let run = folder.run(INDEX);
        assert_fails(
            &run,
            &[
                "cut.bc: the bitcode is",
                "empty.ll: the file is empty",
                "broken.c",
                "shader.spv",
                "self.ll",
            ],
        );
        assert!(
            run.out.contains("5 failed") && run.out.contains("4 modules with 8 loops"),
            "{run:?}"
        );
    }
    let listed = select(&folder, "s/files", "status path error");
    assert!(
        listed[2].starts_with("failed in/bad/empty.ll the file is empty"),
        "{listed:?}"
    );
    assert!(
        folder
            .run(QUERY)
            .err
            .contains("5 inputs could not be indexed")
    );
    fs::remove_dir_all(folder.path("in/bad")).unwrap();
    assert!(folder.ok(INDEX).contains("0 failed, 5 removed"));
    assert_eq!(folder.run(QUERY).err, "");
}

#[test]
fn a_file_that_cannot_be_read_keeps_its_rows() {
    let folder = corpus(1);
    folder.write("disk/m.ll", module(1, 10));
    symlink("../disk/m.ll", folder.path("in/m.ll")).unwrap();
    folder.ok(INDEX);
    fs::remove_dir_all(folder.path("disk")).unwrap();
    assert_fails(&folder.run(INDEX), &["in/m.ll: cannot read it"]);
    assert_eq!(folder.ok(QUERY), "n\n4\n");
}

#[test]
fn a_module_past_a_limit_is_recorded_and_tried_again_under_another() {
    let folder = corpus(1);
    let limited = |options: &str| folder.run(&format!("{INDEX} {options}"));
    assert_fails(
        &limited("--module-timeout 0.000001"),
        &["m0.ll: it passed its time limit"],
    );
    assert!(select(&folder, "s/files", "status error")[0].starts_with("failed it passed its time"));
    folder.write(
        "in/huge.ll",
        "@a = global [1 x i8] zeroinitializer\n@b = global <900000000 x i8> splat (i8 1)\n",
    );
    let run = limited("--module-memory 300");
    assert_fails(&run, &["huge.ll: it passed its memory limit of 300 MiB"]);
    assert!(run.out.contains("1 module analysed, 1 failed"), "{run:?}");
    limited("--module-memory 300");
    assert!(
        limited("--module-memory 300")
            .out
            .starts_with("2 files: 2 unchanged, 0 modules analysed, 1 failed")
    );
}

#[test]
fn the_time_limit_stops_a_rule_that_would_never_end() {
    let folder = corpus(1);
    folder.ok("loopfacts rules mine");
    let endless = "
.decl tick(loop: Loop, n: number)
.output tick
tick(loop, 0) :- loop_depth(loop, _).
tick(loop, n + 1) :- tick(loop, n).
";
    folder.write("mine/main.dl", folder.read("mine/main.dl") + endless);
    let run = Running::start(&folder, &format!("{INDEX} --rules mine --module-timeout 2")).wait();
    assert_fails(&run, &["m0.ll: it passed its time limit"]);
}

#[test]
fn rows_that_were_made_in_another_way_never_mix() {
    let folder = corpus(1);
    folder.ok(INDEX);
    let before = dump(&folder, "s");
    folder.ok("loopfacts rules mine");
    folder.write(
        "mine/main.dl",
        folder.read("mine/main.dl") + "\n.decl extra(x: float)\nextra(1.5).\n.output extra\n",
    );
    for (options, cause) in [
        ("--as-is", "the stage was normalised"),
        ("--set force=1", "force=1"),
        ("--rules mine", "the rule hash"),
    ] {
        assert_fails(
            &folder.run(&format!("{INDEX} {options}")),
            &["s/manifest.json", cause, "--rebuild"],
        );
        let query = folder.run(&format!("{QUERY} {options}"));
        assert!(query.code == 2 && query.err.contains(cause), "{query:?}");
    }
    let library = format!(
        "/usr/lib/{}-linux-gnu/libLLVM.so.19.1",
        std::env::consts::ARCH
    );
    let older = crate::harness::finished(folder.command(INDEX).env("LOOPFACTS_LLVM", library));
    assert_fails(&older, &["the LLVM version was 2", "is now 19."]);
    assert_same(&dump(&folder, "s"), &before);
    folder.ok(&format!("{INDEX} --rules mine --rebuild"));
    assert_eq!(
        folder.ok("loopfacts corpus query --store s --format csv -e '.output extra'"),
        "x\n1.5\n"
    );
    assert_eq!(select(&folder, "s/loops", "depth").len(), LOOPS);
}

#[test]
fn damage_is_reported_by_name_and_can_be_mended() {
    let folder = corpus(2);
    folder.ok(INDEX);
    let log = fs::read_dir(folder.path("s/log"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let part = files(&folder.path("s/relations/natural_loop"))
        .into_iter()
        .min_by_key(|path| path.ends_with("constants.parquet"))
        .unwrap();
    for path in [&folder.path("s/manifest.json"), &log, &part] {
        let (name, whole) = (
            path.strip_prefix(folder.path(""))
                .unwrap()
                .to_str()
                .unwrap(),
            fs::read(path).unwrap(),
        );
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for bytes in [
            Some(&whole[..whole.len() / 2]),
            Some(&[]),
            None,
            Some(&flipped),
        ] {
            bytes
                .map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes))
                .unwrap();
            assert_fails(&folder.run(QUERY), &[name, "damaged"]);
            // Without --repair, indexing looks only at the sizes of parts.
            if *path != part || bytes != Some(&flipped) {
                assert_fails(&folder.run(INDEX), &[name, "damaged"]);
            }
        }
        if *path != part {
            fs::write(path, whole).unwrap();
        }
    }
    folder.ok(&format!("{INDEX} --repair"));
    assert_fresh(&folder, "s");

    let manifest = folder.read("s/manifest.json");
    folder.write(
        "s/manifest.json",
        manifest.replace("\"format_version\": 2", "\"format_version\": 999"),
    );
    for line in [INDEX, QUERY] {
        assert_fails(
            &folder.run(line),
            &["s/manifest.json", "format version 999", "newer loopfacts"],
        );
    }
    folder.write("s/manifest.json", "{");
    folder.ok(&format!("{INDEX} --rebuild"));
    assert_fresh(&folder, "s");
}

#[test]
fn a_folder_with_other_things_is_never_made_a_store() {
    let folder = corpus(1);
    folder.write("s/loops/mine.txt", "precious");
    folder.write("s/manifest.json", "{}");
    assert_fails(
        &folder.run(&format!("{INDEX} --rebuild")),
        &["holds other things"],
    );
    assert_eq!(fs::read_dir(folder.path("s")).unwrap().count(), 2);
    assert_eq!(folder.read("s/loops/mine.txt"), "precious");
    assert_fails(
        &folder.run("loopfacts corpus index nowhere --store new"),
        &["nowhere: cannot read it"],
    );
    assert!(!folder.path("new").exists());
    assert_fails(
        &folder.run("loopfacts corpus query --store in --list"),
        &["in: there is no store here"],
    );
}
