use crate::harness::{Folder, ROOT};
use crate::support::*;
use std::fs;

const INDEX: &str = "loopfacts corpus index in --store s";

#[test]
fn duckdb_and_pandas_read_the_live_rows() {
    let folder = corpus(3);
    folder.ok(INDEX);
    fs::remove_file(folder.path(&name(1))).unwrap();
    folder.write(&name(2), module(2, 99));
    folder.ok(INDEX);
    let printed = folder.ok(&format!(
        "{ROOT}/.venv/bin/python {ROOT}/tests/corpus/read.py s"
    ));
    let expected = "\
[(4, 3)]
[('even', 'step0', 10, False), ('even', 'step2', 99, False)]
[('step0', 'call-with-effects'), ('step2', 'call-with-effects')]
[(4,)] [(0,)]
4 int64 bool
";
    assert_eq!(printed, expected);
}

#[test]
fn loops_and_reasons_are_those_that_analyze_reports() {
    let folder = Folder::new();
    folder.ok("loopfacts corpus index gain.c polyhedral.c --store s");
    let report = folder.json("loopfacts analyze gain.c polyhedral.c --no-observe --format json");
    let (mut loops, mut reasons) = (Vec::new(), Vec::new());
    let items = crate::harness::items;
    let text = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), String::from);
    for function in items(&report["modules"])
        .iter()
        .flat_map(|each| items(&each["functions"]))
    {
        for each in items(&function["loops"]) {
            let fields = "/header /parent /depth /trip_count /perfect /location/line /scop/legal /version/profitable /peel/legal";
            let fields = fields
                .split(' ')
                .map(|field| text(each.pointer(field).unwrap()));
            loops.push(format!(
                "{} {}",
                text(&function["demangled"]),
                Vec::from_iter(fields).join(" ")
            ));
            for analysis in [
                "nest",
                "vectorise",
                "parallel",
                "split",
                "reorder",
                "scop",
                "version",
                "predicate",
                "peel",
            ] {
                let name = analysis.replace("nest", "perfect");
                let line = |reason: &serde_json::Value| {
                    format!(
                        "{name} {} {}",
                        text(&reason["code"]),
                        text(&reason["message"])
                    )
                };
                reasons.extend(items(&each[analysis]["reasons"]).iter().map(line));
            }
        }
    }
    loops.sort();
    reasons.sort();
    assert!(loops.len() > 3 && reasons.len() > 10);
    let columns = "function header parent depth trip_count perfect source_line scop_legal version_profitable peel_legal";
    assert_eq!(select(&folder, "s/loops", columns), loops);
    assert_eq!(
        select(&folder, "s/reasons", "analysis code message"),
        reasons
    );
}

#[test]
fn only_new_content_is_analysed_and_changes_are_reflected() {
    let folder = corpus(4);
    let first = "4 files: 0 unchanged, 4 modules analysed, 0 failed, 0 removed\ns holds 4 modules with 8 loops\n";
    assert_eq!(folder.ok(INDEX), first);
    // Files that were read as soon as they were written get their stamps in a later run.
    folder.ok(INDEX);
    let manifest = folder.read("s/manifest.json");
    assert!(
        folder
            .ok(INDEX)
            .starts_with("4 files: 4 unchanged, 0 modules analysed")
    );
    assert_eq!(
        folder.read("s/manifest.json"),
        manifest,
        "nothing is committed"
    );

    folder.write("in/a/copy.ll", module(0, 10));
    fs::rename(folder.path(&name(1)), folder.path("in/even/moved.ll")).unwrap();
    folder.write(&name(2), module(2, 77));
    fs::remove_file(folder.path(&name(3))).unwrap();
    let summary = folder.ok(INDEX);
    assert!(
        summary.contains("1 module analysed, 0 failed, 2 removed\ns holds 3 modules"),
        "{summary}"
    );
    let files = [
        "a in/a/copy.ll indexed",
        "even in/even/m0.ll duplicate",
        "even in/even/m2.ll indexed",
        "even in/even/moved.ll indexed",
    ];
    assert_eq!(select(&folder, "s/files", "project path status"), files);
    assert_fresh(&folder, "s");
}

#[test]
fn other_inputs_stay_until_they_are_pruned() {
    let folder = corpus(2);
    folder.ok("loopfacts corpus index in/even --store s");
    folder.ok("loopfacts corpus index in/odd --store s");
    fs::remove_dir_all(folder.path("in/even")).unwrap();
    let run = folder.run("loopfacts corpus index in/odd --store s");
    assert!(run.err.contains("even is gone"), "{run:?}");
    assert_fails(
        &folder.run("loopfacts corpus index in/even --store s"),
        &["in/even: cannot read it"],
    );
    assert_fails(
        &folder.run("loopfacts corpus index in/typo --store s --prune"),
        &["in/typo: cannot read it", "--prune is left out"],
    );
    assert_eq!(select(&folder, "s/modules", "project"), ["even", "odd"]);
    folder.ok("loopfacts corpus index in/odd --store s --prune");
    assert_eq!(select(&folder, "s/modules", "project"), ["odd"]);
}

#[test]
fn small_parts_are_merged() {
    let folder = corpus(0);
    for number in 0..18 {
        folder.write(&name(number), module(number, 10));
        folder.ok(INDEX);
    }
    assert!(files(&folder.path("s/loops")).len() < 6);
    assert_eq!(select(&folder, "s/loops", "loop_id").len(), 18 * LOOPS);
}

#[test]
fn a_compile_database_is_followed_to_its_headers() {
    let folder = Folder::new();
    folder.write("in/p/size.h", "#define SIZE 100\n");
    folder.write("in/p/unlisted.c", "does not compile");
    folder.write(
        "in/p/a.c",
        "#include <size.h>\nvoid g(int);\nvoid f() { for (int i = 0; i < SIZE + MORE; i++) g(i); }",
    );
    let database = |more: u32| {
        let entry = format!(
            r#"[{{"directory": "..", "file": "a.c", "command": "cc -I. -DMORE={more} -c a.c"}}]"#
        );
        folder.write("in/p/build/compile_commands.json", entry);
    };
    let trips = || {
        folder.ok(INDEX);
        assert!(folder.ok(INDEX).contains("0 modules analysed"));
        assert!(folder.ok(INDEX).starts_with("1 file: 1 unchanged"));
        select(&folder, "s/loops", "project constant_trip_count")
    };
    database(1);
    assert_eq!(trips(), ["p 101"]);
    folder.write("in/p/size.h", "#define SIZE 200\n");
    assert_eq!(trips(), ["p 201"]);
    database(2);
    assert_eq!(trips(), ["p 202"]);
}

#[test]
fn archives_give_their_modules() {
    let folder = Folder::new();
    for number in 0..5 {
        folder.write(&format!("m{number}.ll"), module(number, 10));
    }
    folder.write("in/p/notes.txt", "");
    folder.write("crate.rs", "pub fn f(g: fn()) { for _ in 0..1000 { g() } }");
    for line in [
        "llvm-as-22 m0.ll -o m0.o",
        "clang-22 -O1 -c gain.c -o native.o",
        "llvm-ar-22 rc in/p/lib.a native.o m0.o",
        "tar cf in/p/plain.tar m1.ll gain.c",
        "tar czf in/p/packed.tar.gz m2.ll m3.ll m0.o",
        "python3 -m zipfile -c in/p/more.zip m4.ll",
        "rustc -O --crate-type=lib -Ccodegen-units=1 -Cembed-bitcode=yes -Clink-dead-code crate.rs -o in/p/libcrate.rlib",
        INDEX,
    ] {
        folder.ok(line);
    }
    let listed = select(&folder, "s/files", "path status");
    let expected = [
        "in/p/more.zip(m4.ll) indexed",
        "in/p/packed.tar.gz(m0.o) duplicate",
        "in/p/packed.tar.gz(m2.ll) indexed",
        "in/p/packed.tar.gz(m3.ll) indexed",
        "in/p/plain.tar(m1.ll) indexed",
    ];
    assert_eq!(listed[0], "in/p/lib.a(m0.o) indexed");
    assert!(
        listed[1].starts_with("in/p/libcrate.rlib(") && listed[1].ends_with(".o) indexed"),
        "{listed:?}"
    );
    assert_eq!(listed[2..], expected);
    assert_eq!(select(&folder, "s/loops", "depth").len(), 5 * LOOPS + 1);

    for name in ["lib.a", "plain.tar", "packed.tar.gz", "more.zip"] {
        let bytes = fs::read(folder.path(&format!("in/p/{name}"))).unwrap();
        let kept = if name == "plain.tar" {
            600
        } else {
            bytes.len() - 20
        };
        folder.write(&format!("cut/{name}"), &bytes[..kept]);
    }
    let run = folder.run("loopfacts corpus index cut --store s");
    assert_fails(&run, &[]);
    assert_eq!(
        run.err.matches("cannot read the archive").count(),
        4,
        "{run:?}"
    );
}

#[test]
fn copies_of_inline_functions_and_generics_share_a_hash() {
    let folder = Folder::new();
    let header = "template <class T> [[gnu::noinline]] T sum(T *p, int n) { T s = 0; for (int i = 0; i < n; i++) s ^= p[i]; return s; }\n";
    for (name, kind) in [
        ("a", "long"),
        ("b", "long"),
        ("c", "long long"),
        ("d", "char"),
    ] {
        folder.write(
            &format!("in/{name}.cpp"),
            format!("{header}{kind} {name}({kind} *p, int n) {{ return sum(p, n); }}"),
        );
    }
    folder.ok(INDEX);
    let mut hashes = select(&folder, "s/loops", "loop_hash");
    assert_eq!(hashes.len(), 4);
    hashes.dedup();
    assert_eq!(hashes.len(), 2);
    let query = "loopfacts corpus query --store s --format csv -e 'has(m) :- natural_loop(_, f), function_module(f, m).'";
    assert_eq!(folder.ok(query).lines().count(), 5);
    assert_eq!(
        folder.ok(&format!("{query} --distinct")),
        "m\nin/a.cpp\nin/d.cpp\n"
    );
}

#[test]
fn a_function_past_a_size_limit_is_listed_with_the_reason() {
    let folder = Folder::new();
    folder.ok("loopfacts corpus index gain.c --store s --set max-function-depth=1");
    let functions = select(&folder, "s/functions", "function loops skipped");
    assert_eq!(functions[1], "brighten 1 null");
    assert!(
        functions[2].starts_with("clear 0 its loops are nested 2 deep"),
        "{functions:?}"
    );
    assert_eq!(
        select(&folder, "s/loops", "function"),
        ["again", "brighten", "once"]
    );
}
