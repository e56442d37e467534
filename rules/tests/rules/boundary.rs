//! Edited rules, where they meet Rust.

use crate::harness::{RULES, facts};
use loopfacts_facts::plan::{Role, Step};
use loopfacts_rules::{LoadError, PLAN_RELATIONS, RuleSet, Settings};
use std::fs;

fn edited(edit: impl Fn(&str, &str) -> String) -> Result<RuleSet, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    for source in RULES.sources() {
        let path = folder.path().join(&*source.name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, edit(&source.name, &source.text)).unwrap();
    }
    RuleSet::from_folder(folder.path())
}

fn refusal(edits: &[(&str, &str)]) -> String {
    let apply = |text: String, (old, new): &(&str, &str)| text.replace(old, new);
    let loaded = edited(|_, text| edits.iter().fold(text.to_owned(), apply));
    loaded.unwrap_err().to_string()
}

#[test]
fn a_relation_of_another_shape_is_refused_with_its_line() {
    let program = RULES.program();
    let place = &program.relations()[program.relation("plan_split_end").unwrap()].location;
    let said = refusal(&[
        (
            "plan_split_end(loop: Loop, ",
            "plan_split_end(loop: Loop, note: number, ",
        ),
        ("plan_split_end(loop, ", "plan_split_end(loop, 0, "),
    ]);
    let expected = format!(
        "{place}: `plan_split_end` must be declared as `plan_split_end(loop: Loop, end: Expr)`"
    );
    assert!(said.ends_with(&expected), "{said}");

    let said = refusal(&[(
        ".decl edge(from: Block, to: Block)",
        ".decl edge(to: Block, from: Block)",
    )]);
    assert!(said.contains("`edge` must be declared as"), "{said}");
}

#[test]
fn a_missing_relation_is_refused() {
    let said = refusal(&[("plan_split_end", "plan_split_stop")]);
    assert!(
        said.ends_with("`plan_split_end(loop: Loop, end: Expr)` is not declared"),
        "{said}"
    );
}

#[test]
fn a_rule_can_plan_a_step_on_a_copy() {
    let added = "plan_split(@fallback_copy(loop, loop), 2) :- plan_require(loop, _).";
    let rules =
        edited(|name, text| format!("{text}{}", if name == "main.dl" { added } else { "" }));
    let (rules, functions) = (
        rules.unwrap(),
        facts(include_str!("../fixtures/version_preloads.ll"), true),
    );
    let wanted = Vec::from_iter(
        PLAN_RELATIONS
            .iter()
            .flat_map(|name| rules.program().relation(name)),
    );
    let analysis = rules
        .analyse(&functions[..1], &Settings::new(), &wanted)
        .unwrap();
    let [Step::Version(version), Step::Split(split)] = &analysis.steps().unwrap()[&0][..] else {
        panic!("{:?}", analysis.steps());
    };
    assert_eq!(split.target.original, version.target.original);
    assert_eq!(
        split.target.copies,
        [(version.target.original, Role::Fallback)]
    );
}
