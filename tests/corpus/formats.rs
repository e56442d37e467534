//! What users have on disk must stay readable. The archives in `stored/` never change: a new format
//! gets a new one. Each was made from `tests/cli/inputs/gain.c`.

use crate::harness::{Folder, ROOT};
use crate::support::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

fn unpack(folder: &Folder, name: &str) {
    folder.ok(&format!("tar xzf {ROOT}/tests/corpus/stored/{name}.tar.gz"));
}

#[test]
fn stores_of_every_format_are_read_whole() {
    store_is_read_whole("store-1");
    store_is_read_whole("store-2");
}

fn store_is_read_whole(store: &str) {
    let folder = Folder::new();
    unpack(&folder, store);
    let query =
        |options: &str| folder.ok(&format!("loopfacts corpus query --store {store} {options}"));
    let mut tables = dump(&folder, store);
    tables.retain(|table, _| table.starts_with("relations"));
    assert!(tables.len() > 100);
    let name = |table: &Path| table.file_name().unwrap().to_str().unwrap().to_owned();
    folder.write(
        "all.dl",
        String::from_iter(
            tables
                .keys()
                .map(|table| format!(".output {}\n", name(table))),
        ),
    );
    let all = query("-f all.dl --distinct");
    for (table, rows) in &tables {
        assert!(
            all.contains(&format!("{}: {} row", name(table), rows.len())),
            "{table:?}"
        );
    }
    folder.ok(&format!(
        "loopfacts corpus report --store {store} -o page.html"
    ));
    let counted = query("-e 'r(l, why) :- blocker(l, \"scop\", why, _).'");
    assert!(
        counted.contains("brighten:for.body (gain.c:4:3)  bound-not-invariant"),
        "{counted}"
    );
}

#[test]
fn fact_folders_of_every_format_are_read_whole() {
    is_read_whole("facts-1");
    is_read_whole("facts-2");
}

fn is_read_whole(stored: &str) {
    let folder = Folder::new();
    unpack(&folder, stored);
    folder.ok(&format!("loopfacts facts {stored} -D again"));
    for entry in fs::read_dir(folder.path(stored))
        .unwrap()
        .map(Result::unwrap)
    {
        let name = entry.file_name().into_string().unwrap();
        if !["format_version.facts", "schema.dl"].contains(&&*name) {
            let rows = |of: &str| {
                BTreeSet::from_iter(
                    folder
                        .read(&format!("{of}/{name}"))
                        .lines()
                        .map(String::from),
                )
            };
            assert_eq!(rows("again"), rows(stored), "{name}");
        }
    }
    let report = folder.json(&format!("loopfacts analyze {stored} --format json"));
    assert_eq!(
        crate::harness::function(&report, "brighten")["loops"][0]["version"]["legal"],
        true
    );
}

#[test]
fn the_schema_changes_only_with_the_format_version() {
    let folder = Folder::new();
    folder.ok("loopfacts facts plain.ll -D now");
    let stored = format!("facts-{}", folder.read("now/format_version.facts").trim());
    unpack(&folder, &stored);
    let declarations = |of: &str| {
        let text = folder.read(&format!("{of}/schema.dl"));
        Vec::from_iter(
            text.lines()
                .filter(|line| line.starts_with('.'))
                .map(String::from),
        )
    };
    assert_eq!(
        declarations("now"),
        declarations(&stored),
        "raise FORMAT_VERSION in engine/src/fact_files/folder.rs, keep reading the old folders, and store a new one"
    );
}

/// One small change: to a byte, to a number, or to the lines.
fn mutate(text: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    const FIELDS: [&str; 12] = [
        "",
        "0",
        "1",
        "2",
        "7",
        "-1",
        "64",
        "4294967295",
        "4294967296",
        "9223372036854775807",
        "-9223372036854775808",
        "\"\\",
    ];
    let is_delimiter = |byte: &u8| b"\t\n,".contains(byte);
    let (mut text, at) = (text.to_vec(), random.usize(..text.len()));
    let bounds = |text: &[u8], ends: &dyn Fn(&u8) -> bool| {
        let start = text[..at]
            .iter()
            .rposition(ends)
            .map_or(0, |before| before + 1);
        start
            ..text[at..]
                .iter()
                .position(ends)
                .map_or(text.len(), |after| at + after)
    };
    match random.u8(..8) {
        0 => text[at] = random.u8(..),
        1 => text.truncate(at),
        2 => drop(text.drain(bounds(&text, &|&byte| byte == b'\n'))),
        3 => drop(text.splice(
            bounds(&text, &is_delimiter),
            random.u8(..40).to_string().into_bytes(),
        )),
        _ => drop(text.splice(
            bounds(&text, &is_delimiter),
            FIELDS[random.usize(..FIELDS.len())].bytes(),
        )),
    }
    text
}

/// `LOOPFACTS_FUZZ_SEED` explores further.
fn seeded() -> fastrand::Rng {
    let seed = std::env::var("LOOPFACTS_FUZZ_SEED").map_or(1, |seed| seed.parse().unwrap());
    fastrand::Rng::with_seed(seed)
}

#[test]
fn a_mutated_fact_folder_gives_a_report_or_an_error() {
    const MUTANTS: usize = 200;
    let (folder, mut random) = (Folder::new(), seeded());
    unpack(&folder, "facts-1");
    let mut names = Vec::from_iter(
        fs::read_dir(folder.path("facts-1"))
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    names.sort();
    let filled = Vec::from_iter(
        names
            .iter()
            .filter(|path| path.metadata().unwrap().len() > 0),
    );
    let mut command = folder.command("loopfacts analyze --format json");
    for number in 0..MUTANTS {
        let (mutant, victim) = (
            folder.path(&format!("{number}")),
            filled[random.usize(..filled.len())],
        );
        fs::create_dir(&mutant).unwrap();
        for path in &names {
            let copy = mutant.join(path.file_name().unwrap());
            match path == victim {
                true => fs::write(copy, mutate(&fs::read(path).unwrap(), &mut random)).unwrap(),
                false => fs::hard_link(path, copy).unwrap(),
            }
        }
        command.arg(mutant);
    }
    let run = crate::harness::finished(&mut command);
    assert_fails(&run, &[]);
    let report: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    let [read, refused] = ["modules", "errors"].map(|list| report[list].as_array().unwrap().len());
    assert!(
        read > 20 && refused > 20 && read + refused == MUTANTS,
        "{read} and {refused}"
    );
}

#[test]
fn a_mutated_fact_file_gives_rows_or_an_error() {
    let (folder, mut random) = (Folder::new(), seeded());
    let mut codes = BTreeSet::new();
    for (layout, text) in [
        ("", "1\t2\t0.5\tone\n-3\t4\t1e9\t\"two\"\n"),
        (
            "(rfc4180=true, headers=true)",
            "n,u,f,s\n1,2,0.5,\"o,\"\"ne\"\r\n-3,4,1e9,\"t\nwo\"\n",
        ),
    ] {
        folder.write("p.dl", format!(".decl r(n: number, u: unsigned, f: float, s: symbol)\n.input r{layout}\n.output r(rfc4180=true)\n"));
        for _ in 0..40 {
            folder.write("r.facts", mutate(text.as_bytes(), &mut random));
            let run = folder.run("loopfacts datalog p.dl -F . -D -");
            if run.code != 0 {
                assert_fails(&run, &["r.facts"]);
            }
            codes.insert(run.code);
        }
    }
    assert_eq!(Vec::from_iter(codes), [0, 1]);
}
