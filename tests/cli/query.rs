use crate::harness::{Folder, ROOT, items};
use loopfacts::{Analyzer, Options, Value};
use serde_json::json;
use std::collections::BTreeSet;

fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["grid.rs", "nests.c"] {
        folder.write(
            &format!("examples/{name}"),
            std::fs::read(format!("{ROOT}/examples/{name}")).unwrap(),
        );
    }
    folder
}

#[test]
fn ids_are_unique_across_modules_and_calls_prefer_their_own() {
    let folder = Folder::new();
    let define = |name, body| format!("define void @{name}() {{\n{body}\nret void\n}}\n");
    let calls = "call void @helper()\ncall void @far()";
    folder.write(
        "m/a.ll",
        define("main", calls) + &define("helper", "") + "declare void @far()",
    );
    folder.write(
        "m/b.ll",
        define("far", "call void @helper()") + &define("helper", ""),
    );
    let rules = "r(f, name, m) :- calls(f, g), function_name(g, name), function_module(g, m).";
    for jobs in [1, 3] {
        assert_eq!(
            folder.ok(&format!(
                "loopfacts query m -j {jobs} --format csv -e '{rules}'"
            )),
            "f,name,m\n0,far,m/b.ll\n0,helper,m/a.ll\n12884901888,helper,m/b.ll\n"
        );
    }
}

#[test]
fn derived_ids_join_with_base_ids_in_later_batches() {
    let folder = Folder::new();
    let chain = String::from_iter((1..40_000).map(|n| format!("%v{n} = add i32 %v{}, 1\n", n - 1)));
    folder.write(
        "big.ll",
        format!("define void @big(i32 %v0) {{\n{chain}ret void\n}}"),
    );
    let rules = "r(f, d) :- natural_loop(l, f), loop_depth(l, d).";
    let rows = folder.json(&format!(
        "loopfacts query big.ll plain.ll --format json -e '{rules}'"
    ));
    assert_eq!(rows, json!([{"f": 2_i64 << 32, "d": 1}]));
}

#[test]
fn declarations_are_inferred_and_own_relations_hide_built_in_ones() {
    let folder = Folder::new();
    folder.write("hot.facts", "3\n");
    for (rules, expected) in [
        (
            "b(y, y) :- a(y). a(1.5). c(y, z, \"s\") :- b(y, z).",
            "y,z,column3\n1.5,1.5,s\n",
        ),
        ("edge(\"a\"). r(x) :- edge(x).", "x\na\n"),
        ("r(n) :- trip_count(_, n), n = \"100\".", "n\n100\n"),
        (
            ".decl loop_depth(a: number, b: number) .input loop_depth r(d) :- loop_depth(_, d).",
            "d\n1\n",
        ),
        (
            ".decl hot(h: symbol) .input hot r(h) :- hot(h), loop_site(_, _, h, _, _).",
            "h\n3\n",
        ),
        (
            "t(l) :- natural_loop(l, _). t(f) :- natural_loop(_, f). r(n) :- n = count : t(_).",
            "n\n2\n",
        ),
        (
            "r(-1, name) :- function_name(_, name).",
            "column1,name\n-1,\"'=sum(A1),\x1b[31m\"\n",
        ),
    ] {
        assert_eq!(
            folder.ok(&format!(
                "loopfacts query plain.ll --format csv -e '{rules}'"
            )),
            expected
        );
    }
    assert!(
        !folder
            .ok("loopfacts query plain.ll -e 'r(l) :- natural_loop(l, _).'")
            .contains('\x1b')
    );
}

#[test]
fn faults_point_at_their_place_and_endless_rules_stop() {
    let folder = Folder::new();
    for (rules, options, expected) in [
        ("a(l) :- loop_dept(l, _).", "", "did you mean `loop_depth`?"),
        ("a(l) :-\n loop_depth(l, _)", "", "query:2:"),
        ("a(l) :- loop_depth(l, \"x\").", "", "query:1:23"),
        (
            "a(l) :- loop_depth(l, _), block(l, _, _).",
            "",
            "`l` has type Loop, but Block",
        ),
        ("a(l, x) :- loop_depth(l, _).", "", "`x` is not bound"),
        ("a(l) :- loop_depth(l, _), !a(l).", "", "query:1:28"),
        ("a(x) :- a(x).", "", "cannot be inferred"),
        ("a(l) :- version_blocker(l, _, _).", "", "unknown relation"),
        ("", "", "nothing to print"),
        (
            "n(0). n(x + 1) :- n(x).",
            "--max-rows 500",
            "limit of 500 rows; if they do finish, raise --max-rows",
        ),
        (
            "s(\"a\"). s(cat(x, x)) :- s(x).",
            "--max-rows 500",
            "limit of 500 rows",
        ),
        (
            "n(0). n(x + 1) :- n(x).",
            "--max-rows 0 --timeout 1",
            "raise --timeout",
        ),
    ] {
        let run = folder.run(&format!("loopfacts query plain.ll {options} -e '{rules}'"));
        assert!(
            run.code == 1 && run.out.is_empty() && run.err.contains(expected),
            "{rules}: {run:?}"
        );
    }
    let run = folder
        .run("loopfacts query plain.ll missing.ll --format csv -e 'r(d) :- loop_depth(_, d).'");
    assert_eq!((run.code, &*run.out), (1, "d\n1\n"));
}

#[test]
fn every_listed_relation_has_a_meaning_and_can_be_read() {
    let folder = Folder::new();
    let listed = folder.json("loopfacts query --list --format json");
    assert!(items(&listed).iter().all(|each| each["meaning"] != ""));
    let names = BTreeSet::from_iter(
        items(&listed)
            .iter()
            .map(|each| each["name"].as_str().unwrap()),
    );
    let rules = String::from_iter(names.iter().map(|name| format!(".output {name}\n")));
    folder.write("all.dl", format!("\u{feff}{}", rules.replace('\n', "\r\n")));
    let text = folder.ok("loopfacts query plain.ll -f all.dl");
    assert!(
        names
            .iter()
            .all(|name| text.contains(&format!("\n{name}: ")))
    );
    assert!(text.contains("\ntrip_count: 1 row\n"));
}

#[test]
fn the_checks_of_rust_loops_are_listed() {
    let rows =
        folder().json("loopfacts query examples/grid.rs --named bounds-checks --format json");
    let count = |column| {
        items(&rows)
            .iter()
            .map(|row| row[column].as_u64().unwrap())
            .sum::<u64>()
    };
    assert!(
        (1..=count("checks")).contains(&count("removable")),
        "{rows}"
    );
}

#[test]
fn the_library_answers_many_queries_with_added_facts() {
    let mut options = Options::default();
    options.worker = Some(crate::harness::BINARY.into());
    let analyzer = Analyzer::new(options).unwrap();
    let mut facts = analyzer.load(&[format!("{ROOT}/tests/cli/inputs/plain.ll")]);
    let loops = facts.query("r(l) :- natural_loop(l, _).").unwrap();
    facts.add("mine", &loops.rows).unwrap();
    let counts = facts.query("r(n) :- mine(l), trip_count(l, n).").unwrap();
    assert_eq!(counts.rows, [[Value::Symbol("100".into())]]);
}

#[test]
fn a_call_never_reaches_a_static_function_of_another_file() {
    let folder = Folder::new();
    let fold = "int fold(int n) { return n * n; }";
    folder.write(
        "in/caller.c",
        "int fold(int); int entry(int n) { return fold(n); }",
    );
    folder.write("in/public.c", fold);
    folder.write(
        "in/private.c",
        format!("__attribute__((noinline)) static {fold} int other(int n) {{ return fold(n); }}"),
    );
    for name in ["caller", "public", "private"] {
        folder.ok(&format!(
            "clang-22 -O1 -c -emit-llvm in/{name}.c -o {name}.bc"
        ));
    }
    let modules = "caller.bc private.bc public.bc";
    folder.ok(&format!("loopfacts corpus index {modules} --store s"));
    let rule = "link(a, b) :- calls(f, g), function_module(f, a), function_module(g, b).";
    for command in [&format!("query {modules}"), "corpus query --store s"] {
        let rows = folder.ok(&format!("loopfacts {command} --format csv -e '{rule}'"));
        let rows = rows.replace(&format!("{}", folder.path("").display()), "");
        assert_eq!(rows, "a,b\ncaller.bc,public.bc\nprivate.bc,private.bc\n");
    }
}
