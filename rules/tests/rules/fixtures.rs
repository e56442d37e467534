//! Each module in `tests/fixtures` states its answers in comments.
//!
//! `;+ @f relation(a, _)` wants such a row for `@f`, and `;- ...` wants none. `@*` is each function
//! that has a cycle. Modules are analysed as they are, unless a line says `;normalise`; a line
//! `;set NAME VALUE` changes a setting, and `;observed @f WIDTH [SIZE]`, `;rewritten @f WIDTH SIZE`
//! and `;sampled @f PERMILLE` stand in for the optimiser and the profiler. In GLSL these lines start with `//`.
//!
//! An answer that ends in `with OLD => NEW` is about a copy of the function that has this one edit.

use crate::harness::{Naming, RULES, analyse, facts, shader_facts};
use loopfacts_facts::{FunctionFacts, Loop, Relation};
use loopfacts_rules::rows::{Reason, Rows};
use loopfacts_rules::{Analysis, RuleSet, Settings};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Between the name of a function and the line of its edit.
const COPY: &str = ".line";

struct Fixture {
    name: String,
    text: String,
    functions: Vec<FunctionFacts>,
}

fn files() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap().replace("//;", ";");
        (path, with_edited_copies(&text))
    };
    entries.map(read).collect()
}

/// Adds the copies that answers speak of, each named after the first line that does.
fn with_edited_copies(text: &str) -> String {
    let (mut lines, mut copies, mut names) = (Vec::new(), String::new(), BTreeMap::new());
    for (number, line) in (1..).zip(text.lines()) {
        let Some((answer, edit)) = line.split_once(") with ").filter(|_| is_answer(line)) else {
            lines.push(line.to_owned());
            continue;
        };
        let (function, atom) = answer[4..].split_once(' ').unwrap();
        let name = names.entry((function, edit)).or_insert_with(|| {
            let (name, own) = (format!("{function}{COPY}{number}"), format!("@{function}("));
            let mut definitions = text.split("\ndefine").skip(1);
            let found = definitions.find(|each| each.lines().next().unwrap().contains(&own));
            let (body, _) = found.expect(line).split_once("\n}").unwrap();
            let (old, new) = edit.split_once(" => ").expect(line);
            assert_eq!(body.matches(old).count(), 1, "{line}");
            let body = body.replace(old, new).replace(&own, &format!("@{name}("));
            copies += &format!("\ndefine{body}\n}}");
            name
        });
        lines.push(format!("{}{name} {atom})", &line[..4]));
    }
    lines.join("\n") + &copies
}

fn is_answer(line: &str) -> bool {
    line.starts_with(";+") || line.starts_with(";-")
}

/// The fixtures by their settings, so that each group takes one run of the rules.
fn fixtures() -> BTreeMap<Settings, Vec<Fixture>> {
    let mut groups = BTreeMap::<Settings, Vec<Fixture>>::new();
    for (path, text) in files() {
        let as_is = !text.lines().any(|line| line == ";normalise");
        let given = text
            .lines()
            .filter_map(|line| line.strip_prefix(";set ")?.split_once(' '));
        let mut settings = Settings::from([("force".into(), 1)]);
        settings.extend(given.map(|(name, value)| (name.to_owned(), value.parse().unwrap())));
        let (name, mut functions) = (
            path.file_name().unwrap().display().to_string(),
            match path.extension().unwrap().to_str().unwrap() {
                "ll" => facts(&text, as_is),
                "comp" => shader_facts(&["glslangValidator", "-V"], &path, false),
                _ => shader_facts(&["spirv-as", "--target-env", "vulkan1.1"], &path, as_is),
            },
        );
        text.lines()
            .for_each(|line| _ = observe(line, &mut functions));
        groups.entry(settings).or_default().push(Fixture {
            name,
            text,
            functions,
        });
    }
    groups
}

/// Adds the facts about a function's first loop that the line gives, if it gives any.
fn observe(line: &str, functions: &mut [FunctionFacts]) -> Option<()> {
    let (kind, rest) = line.split_once(" @")?;
    let rewritten = [";observed", ";rewritten", ";sampled"]
        .iter()
        .position(|&it| it == kind)?;
    let (function, numbers) = rest.split_once(' ').unwrap();
    let numbers = Vec::from_iter(numbers.split(' ').map(|each| each.parse::<i64>().unwrap()));
    let facts = functions
        .iter_mut()
        .find(|it| it.name() == function)
        .unwrap();
    let id = Loop(facts.rows(Relation::NaturalLoop).next().unwrap()[0] as u32);
    facts.add(|rows| {
        match kind {
            ";observed" => rows.observed_loop(id, numbers[0], 1),
            ";rewritten" => rows.observed_rewrite(id, numbers[0], 1),
            _ => rows.loop_samples(id, numbers[0], 1000),
        }
        (numbers.get(1)).inspect(|&&size| rows.observed_size(id, rewritten as i64, size));
    });
    Some(())
}

fn everything<'a>(
    rules: &'a RuleSet,
    functions: &[FunctionFacts],
    settings: &Settings,
) -> Analysis<'a> {
    let all: Vec<usize> = (0..rules.program().relations().len()).collect();
    rules.analyse(functions, settings, &all).unwrap()
}

fn batch(group: &[Fixture]) -> Vec<FunctionFacts> {
    group
        .iter()
        .flat_map(|fixture| fixture.functions.clone())
        .collect()
}

/// Splits at the commas that no parenthesis encloses.
fn arguments(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = list.split(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    });
    parts.map(str::trim).collect()
}

#[test]
fn each_fixture_gets_the_answers_it_states() {
    let (mut failures, program) = (Vec::new(), RULES.program());
    for (settings, group) in fixtures() {
        let functions = batch(&group);
        let (analysis, naming) = (
            everything(&RULES, &functions, &settings),
            Naming::of(&functions),
        );
        let table = |name: &str| naming.rows(&analysis, program.relation(name).expect(name));
        let mut tables = BTreeMap::new();
        assert_eq!(table("violation"), []);
        analysis.steps().unwrap();
        let mut first = 0;
        for fixture in &group {
            let lines = fixture.text.lines().filter(|line| is_answer(line));
            assert!(
                lines.clone().next().is_some(),
                "{} expects nothing",
                fixture.name
            );
            for line in lines {
                let (function, atom) = line[4..].split_once(' ').unwrap();
                let (relation, pattern) = atom.strip_suffix(')').unwrap().split_once('(').unwrap();
                let rows = tables.entry(relation).or_insert_with(|| table(relation));
                let pattern = arguments(pattern);
                let named = (first..).zip(&fixture.functions).filter(|(_, facts)| {
                    facts.name() == function || (function == "*" && !facts.name().contains(COPY))
                });
                assert!(
                    named.clone().next().is_some(),
                    "{}: no function for {line}",
                    fixture.name
                );
                for (key, facts) in named {
                    let own: Vec<_> = rows
                        .iter()
                        .filter(|row| row.0 == Some(key))
                        .map(|row| &row.1)
                        .collect();
                    let matches = |row: &&Vec<String>| {
                        assert_eq!(row.len(), pattern.len(), "{}: {line}", fixture.name);
                        row.iter()
                            .zip(&pattern)
                            .all(|(cell, wanted)| ["_", cell].contains(wanted))
                    };
                    if own.iter().any(matches) != line.starts_with(";+") {
                        failures.push(format!(
                            "{} @{}: {line}, but it has {own:?}",
                            fixture.name,
                            facts.name()
                        ));
                    }
                }
            }
            first += fixture.functions.len();
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_reason_code_has_a_fixture() {
    let files = files();
    let lines = files.iter().flat_map(|(_, text)| text.lines());
    let blockers = lines.filter_map(|line| line.strip_prefix(";+")?.split_once(" blocker("));
    let asserted = Vec::from_iter(blockers.map(|(_, pattern)| arguments(pattern)[2]));
    let constants = analyse(&[], &[], &["reason"]);
    let reasons = Rows::<Reason>::read(&constants);
    let mut codes = Vec::from_iter(reasons.all().iter().map(|row| row.code));
    assert!(!codes.is_empty());
    codes.retain(|code| !asserted.contains(code));
    assert!(codes.is_empty(), "no fixture has a blocker with {codes:?}");
}

#[cfg(feature = "compiled")]
#[test]
fn both_engines_derive_the_same_rows_and_plans() {
    let interpreted = RuleSet::built_in().interpreted();
    assert_ne!(RULES.engine(), interpreted.engine());
    for (settings, group) in fixtures() {
        let (functions, program) = (batch(&group), interpreted.program());
        let (one, other) = (
            everything(&RULES, &functions, &settings),
            everything(&interpreted, &functions, &settings),
        );
        let naming = Naming::of(&functions);
        for (index, relation) in program.relations().iter().enumerate() {
            assert_eq!(
                naming.rows(&one, index),
                naming.rows(&other, index),
                "{}",
                relation.name
            );
        }
        assert_eq!(one.steps().unwrap(), other.steps().unwrap());
    }
}
