use crate::support::*;
use std::fs;

/// Each needs something else of the division into stages, or of a cluster.
pub const QUERIES: &[&str] = &[
    // Within functions.
    "r(l, n) :- trip_count(l, n), !in_scop(l, _).",
    "r(name, n) :- function_name(f, name), n = count : natural_loop(_, f).",
    "r(opcode) :- instruction(_, _, opcode).",
    // Recursion and negation across modules.
    r#"r(f) :- function_name(f, "step1"). r(g) :- r(f), calls(f, g)."#,
    "r(m, name) :- function_name(f, name), function_module(f, m), !calls(_, f).",
    // Aggregates and joins on values that several modules have.
    "r(opcode, n) :- instruction(_, _, opcode), n = count : instruction(_, _, opcode).",
    "seen(o) :- instruction(_, _, o). r(n, least) :- n = count : seen(_), least = min o : seen(o).",
    "r(f, g) :- function_name(f, name), function_name(g, name), f < g.",
    "r(name) :- callee_name(_, name), !function_name(_, name).",
    r#"has("none"). has(name) :- function_name(_, name). r(name) :- callee_name(_, name), !has(name)."#,
    "o(name, ord(name)) :- function_name(_, name). r(n) :- n = count : o(_, _).",
    // Symbols that rules make as they recurse.
    r#"path(f, "") :- function_name(f, "step0").
       path(g, cat(p, "/", name)) :- path(f, p), call_target(c, g), instruction(c, b, _), block(b, f, _), function_name(g, name).
       r(p, strlen(p)) :- path(_, p)."#,
];

#[test]
fn a_store_gives_the_answers_that_its_inputs_do() {
    let folder = corpus(0);
    // Each run adds a part, and their order is not that of the paths.
    for number in [3, 0, 2, 1] {
        folder.write(&name(number), module(number, 10 + number));
        folder.ok("loopfacts corpus index in --store s");
    }
    for name in ["gain.c", "polyhedral.c"] {
        folder.ok(&format!(
            "clang-22 -O1 -g -c -emit-llvm {name} -o in/{name}.bc"
        ));
    }
    folder.ok("loopfacts corpus index in --store s");
    let both = |options: &str| {
        let stored = folder.ok(&format!("loopfacts corpus query --store s {options}"));
        assert_eq!(
            stored,
            folder.ok(&format!("loopfacts query in {options}")),
            "{options}"
        );
        stored
    };
    // These are derived from the stored base facts.
    let pairwise = [
        "r(l, a, b, kind, direction) :- dependence(l, a, b, kind, direction).",
        "r(l, n) :- natural_loop(l, _), n = count : may_conflict(l, _, _), n > 0.",
    ];
    assert!(!folder.path("s/relations/dependence").exists());
    for query in QUERIES.iter().chain(&pairwise) {
        assert!(
            both(&format!("--format csv -e '{query}'")).lines().count() > 1,
            "{query}"
        );
    }
    for name in [
        "blockers",
        "bounds-checks",
        "not-scops",
        "perfect-nests",
        "restrict",
    ] {
        both(&format!("--named {name}"));
    }
    folder.write("mine/wanted.facts", "step2\n");
    let own =
        ".decl wanted(name: symbol)\n.input wanted\nr(f) :- wanted(name), function_name(f, name).";
    assert!(both(&format!("-F mine --format json -e '{own}'")).contains("\"f\":"));

    // Every relation, with its ids named.
    let list = both("--list");
    let names = list.lines().filter(|line| !line.starts_with(' '));
    let outputs = names.map(|line| format!(".output {}\n", line.split('(').next().unwrap()));
    folder.write("all.dl", String::from_iter(outputs));
    assert!(both("-f all.dl").lines().count() > 3000);
}

#[test]
fn a_query_reads_only_its_relations_and_holds_one_part_at_a_time() {
    let folder = corpus(0);
    for number in 0..6 {
        folder.write(&name(number), module(number, 10));
        folder.ok("loopfacts corpus index in --store s");
    }
    for table in fs::read_dir(folder.path("s/relations"))
        .unwrap()
        .map(Result::unwrap)
    {
        if table.file_name() != "instruction" {
            fs::remove_dir_all(table.path()).unwrap();
        }
    }
    // The limit of rows holds for each part, so it stops only a query that needs them all at once.
    let query = |rule: &str| {
        folder.run(&format!(
            "loopfacts corpus query --store s --max-rows 40 --format csv -e '{rule}'"
        ))
    };
    let within = query("r(a, b) :- instruction(_, block, a), instruction(_, block, b), a < b.");
    assert_eq!(within.code, 0, "{within:?}");
    assert!(within.out.contains("add,store"));
    assert_fails(
        &query("r(a) :- instruction(x, _, a), instruction(y, _, a), x < y."),
        &["--max-rows"],
    );
    assert_fails(
        &query("r(d) :- loop_depth(_, d)."),
        &["s/relations/loop_depth/", "missing"],
    );
}

#[test]
fn names_stay_text() {
    let folder = corpus(0);
    folder.write(
        "in/=cmd()/<script>.ll",
        module(0, 10).replace("@step0", "@\"=cmd()\\1B[2J\""),
    );
    folder.ok("loopfacts corpus index in --store s");
    let query = "loopfacts corpus query --store s -e 'r(name, m) :- function_name(f, name), function_module(f, m).'";
    assert!(
        folder
            .ok(&format!("{query} --format csv"))
            .contains("\n'=cmd()")
    );
    assert!(!folder.ok(query).contains('\x1b'));
    assert_eq!(
        select(&folder, "s/modules", "project module"),
        ["=cmd() in/=cmd()/<script>.ll"]
    );
}
