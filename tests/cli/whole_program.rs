//! Globals across modules, and the points-to analysis beside a run of the program.

use crate::harness::{Folder, ROOT, items};
use std::collections::{BTreeMap, BTreeSet};

const PROGRAM: &str = include_str!("traced/main.c");
const PRINTED: &str = r#".include "loopfacts/pointers.dl"
    printed(line, object, offset, stride, escaped) :-
        callee_name(call, "printf"), source(call, _, line, _), operand(call, 2, value),
        pointers.points_to(value, object, offset, stride),
        escaped = count : pointers.escaped(object)."#;
const ESCAPED: i64 = -1;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.ok(&format!("cp -r {ROOT}/tests/cli/traced ."));
    folder
}

fn is_exact(line: i64) -> bool {
    (PROGRAM.lines().nth(line as usize - 1).unwrap()).contains("_ONLY")
}

/// The words of each line that the program prints.
fn trace(folder: &Folder) -> Vec<Vec<String>> {
    folder.ok("clang-22 -w traced/main.c traced/commands.c -o program");
    let words = |line: &str| line.split(' ').map(String::from).collect();
    folder.ok("./program").lines().map(words).collect()
}

fn number(word: &str) -> i64 {
    (word.strip_prefix("0x"))
        .map_or_else(|| word.parse(), |it| i64::from_str_radix(it, 16))
        .unwrap()
}

#[test]
fn each_pointer_of_a_run_is_among_those_of_the_analysis() {
    let folder = folder();
    folder.write("printed.dl", PRINTED);
    let trace = trace(&folder);
    for level in ["-O0", "-O2"] {
        let answer = folder.json(&format!(
            "loopfacts query traced -f printed.dl --format json -- {level}"
        ));
        let cells = |row: &serde_json::Value| {
            ["line", "object", "offset", "stride", "escaped"].map(|it| row[it].as_i64().unwrap())
        };
        let rows = Vec::from_iter(items(&answer).iter().map(cells));
        let at = |line| rows.iter().filter(move |row| row[0] == line);
        let (mut objects, mut seen) = (Vec::new(), BTreeMap::<i64, BTreeSet<_>>::new());
        for words in trace
            .iter()
            .filter(|it| it[0] == "object" || it[0] == "holds")
        {
            let (line, address) = (number(&words[1]), number(&words[2]));
            if let Some(bytes) = words.get(3) {
                let [&[_, object, 0, 0, escaped]] = Vec::from_iter(at(line))[..] else {
                    panic!("line {line} names no one object at {level}: {rows:?}");
                };
                objects.push((address..address + number(bytes), object, escaped == 1));
                continue;
            }
            let (range, object, escaped) =
                objects.iter().find(|it| it.0.contains(&address)).unwrap();
            let offset = address - range.start;
            let allows = |&[_, found, start, stride, _]: &[i64; 5]| match found {
                ESCAPED => *escaped,
                _ => {
                    found == *object
                        && (offset - start)
                            .checked_rem(stride)
                            .unwrap_or(offset - start)
                            == 0
                }
            };
            assert!(
                at(line).any(allows),
                "line {line} at {level}: {object} + {offset}"
            );
            seen.entry(line).or_default().insert((*object, offset, 0));
        }
        assert!(seen.len() > 12, "{seen:?}");
        for (line, places) in seen.into_iter().filter(|(line, _)| is_exact(*line)) {
            let found = BTreeSet::from_iter(at(line).map(|row| (row[1], row[2], row[3])));
            assert_eq!(found, places, "line {line} at {level}");
        }
    }
}

#[test]
fn the_call_graph_has_the_indirect_calls_of_a_run_from_any_kind_of_input() {
    let folder = folder();
    let trace = trace(&folder);
    let calls = trace.windows(2).filter(|pair| pair[0][0] == "calls");
    let traced = BTreeSet::from_iter(calls.map(|pair| (number(&pair[0][1]), &*pair[1][1])));
    assert_eq!(traced.len(), 6);
    let question = "--named call-graph --format json";
    let answer = folder.json(&format!("loopfacts query traced {question}"));
    let edges = items(&answer).iter().filter(|row| row["how"] != "direct");
    let edges = edges.map(|row| {
        (
            row["line"].as_i64().unwrap(),
            row["callee"].as_str().unwrap(),
        )
    });
    assert_eq!(
        BTreeSet::from_iter(edges.filter(|edge| is_exact(edge.0))),
        traced
    );

    folder.ok("loopfacts facts traced -D facts");
    folder.ok("loopfacts corpus index traced --store store");
    for command in [
        "query facts",
        "corpus query --store store",
        "corpus query --store store --distinct",
    ] {
        assert_eq!(
            folder.json(&format!("loopfacts {command} {question}")),
            answer,
            "{command}"
        );
    }
}

#[test]
fn a_global_is_one_across_modules_unless_it_is_static() {
    let folder = Folder::new();
    let user = |name| {
        format!(
            "extern int shared; static volatile int own; int {name}(void) {{ return shared + own; }}"
        )
    };
    folder.write("src/one.c", user("one"));
    folder.write("src/two.c", user("two"));
    folder.write("src/data.c", "int shared = 7;");
    let rules = r#".include "loopfacts/globals.dl"
        r(name, users, start) :- named_global(_, it), module_global(it, _, name, _),
            users = count : named_global(_, it), start = sum value : initial_integer(it, _, _, value)."#;
    assert_eq!(
        folder.ok(&format!("loopfacts query src --format csv -e '{rules}'")),
        "name,users,start\nown,1,0\nshared,2,7\n"
    );
}

#[test]
fn an_access_has_the_name_of_its_field() {
    let folder = Folder::new();
    folder.write("p.c", "struct point { char tag; const double *weights[2]; float y; };\nfloat y(struct point *p) { return p->y; }");
    let rules = "r(owner, name, type) :- type_tag(_, tag), tag_shape(tag, base, offset, _, _), tag_name(base, owner),
        struct_field(_, owner, at, _, name, type), at > 0, at <= offset.";
    assert_eq!(
        folder.ok(&format!("loopfacts query p.c --format csv -e '{rules}'")),
        "owner,name,type\npoint,weights,double*[]\npoint,y,float\n"
    );
}
