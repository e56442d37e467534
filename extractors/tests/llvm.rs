//! The facts of the modules in `llvm/`, each of which states what it expects in comments.
//!
//! `;+ row` must be among the module's facts, and no row may start with the text of a `;- prefix`.
//! In a row, a thing is shown by its name in the IR, a constant as `#value`, a loop as `@header`, a
//! region as `entry..exit`, an instruction with no result as `block.opcode`, and a tag as `tN`,
//! numbered by first mention within its function. A module is shown as nothing.

use std::collections::{BTreeSet, HashMap, HashSet};

use loopfacts_extractors::llvm::{Extractor, Options, extract};
use loopfacts_facts::{Column, FunctionFacts, Relation, Size};
use loopfacts_llvm_api::{Llvm, Module, libraries};

const MODULES: [(&str, &str); 6] = [
    ("calls", include_str!("llvm/calls.ll")),
    ("control", include_str!("llvm/control.ll")),
    ("globals", include_str!("llvm/globals.ll")),
    ("memory", include_str!("llvm/memory.ll")),
    ("source", include_str!("llvm/source.ll")),
    ("values", include_str!("llvm/values.ll")),
];
const AS_IS: Options = Options {
    as_is: true,
    cycles_only: false,
    limits: None,
};

fn parse(text: &str) -> Module {
    let library = libraries()
        .find(|library| library.is_supported())
        .expect("a libLLVM");
    let module = Llvm::load(&library.path)
        .unwrap()
        .parse(text.as_bytes(), "test");
    module.unwrap()
}

fn facts(text: &str, options: Options) -> Vec<FunctionFacts> {
    let mut functions = Vec::new();
    extract(&mut parse(text), options, |facts| functions.push(facts)).unwrap();
    functions
}

type Names = HashMap<i64, String>;

fn names(facts: &FunctionFacts) -> Names {
    let mut names = HashMap::from([(0, facts.name().to_owned())]);
    let mut name = |relation, describe: &dyn Fn(&Names, &[i64]) -> String| {
        for row in facts.rows(relation) {
            let name = describe(&names, row);
            names.entry(row[0]).or_insert(name);
        }
    };
    name(Relation::IrName, &|_, row| facts.symbol(row[1]).to_owned());
    name(Relation::ModuleGlobal, &|_, row| {
        facts.symbol(row[2]).to_owned()
    });
    name(Relation::IntegerConstant, &|_, row| format!("#{}", row[1]));
    name(Relation::OtherConstant, &|_, row| {
        format!("#{}", facts.symbol(row[1]))
    });
    name(Relation::LoopHeader, &|names, row| {
        format!("@{}", names[&row[1]])
    });
    name(Relation::Region, &|names, row| {
        format!("{}..{}", names[&row[1]], names[&row[2]])
    });
    name(Relation::Instruction, &|names, row| {
        format!("{}.{}", names[&row[1]], facts.symbol(row[2]))
    });
    names
}

fn rows(facts: &FunctionFacts) -> Vec<String> {
    let (names, mut tags, mut rows) = (names(facts), HashMap::new(), Vec::new());
    for &relation in Relation::ALL {
        for row in facts.rows(relation) {
            let cells = row
                .iter()
                .zip(relation.columns())
                .map(|(&cell, column)| match column {
                    Column::Number => cell.to_string(),
                    Column::Float => f64::from_bits(cell as u64).to_string(),
                    Column::Symbol => facts.symbol(cell).to_owned(),
                    Column::Id => names.get(&cell).cloned().unwrap_or_else(|| {
                        let next = tags.len();
                        format!("t{}", tags.entry(cell).or_insert(next))
                    }),
                });
            rows.push(format!(
                "{}({})",
                relation.name(),
                cells.collect::<Vec<_>>().join(", ")
            ));
        }
    }
    rows
}

fn comments<'t>(text: &'t str, marker: &'t str) -> impl Iterator<Item = &'t str> {
    text.lines()
        .filter_map(move |line| line.split_once(marker))
        .flat_map(|(_, rest)| rest.split("; "))
}

#[test]
fn modules_have_the_facts_they_state() {
    let mut faults = Vec::new();
    for (name, text) in MODULES {
        let globals = parse(text).with(|ir| Extractor::new(ir).module_facts());
        let rows: BTreeSet<String> = facts(text, AS_IS)
            .iter()
            .chain([&globals])
            .flat_map(rows)
            .collect();
        for missing in comments(text, ";+ ").filter(|&row| !rows.contains(row)) {
            let relation = missing.split_inclusive('(').next().unwrap();
            let found: Vec<_> = rows
                .iter()
                .filter(|row| row.starts_with(relation))
                .collect();
            faults.push(format!("{name}: {missing} is not among {found:?}"));
        }
        for prefix in comments(text, ";- ") {
            let extra = rows.iter().filter(|row| row.starts_with(prefix));
            faults.extend(extra.map(|row| format!("{name}: {row} is wrong")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_relation_is_expected_somewhere() {
    let expected = MODULES.iter().flat_map(|(_, text)| comments(text, ";+ "));
    let covered: HashSet<_> = expected.filter_map(|row| row.split('(').next()).collect();
    let missing: Vec<_> = Relation::ALL
        .iter()
        // Only SPIR-V has loop constructs, and the optimiser and the profiler give the others.
        .filter(|each| !matches!(each, Relation::LoopConstruct | Relation::LoopSamples))
        .filter(|each| !each.name().starts_with("observed_"))
        .filter(|each| !covered.contains(each.name()))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn no_row_repeats_and_definitions_precede_uses() {
    for facts in MODULES.iter().flat_map(|(_, text)| facts(text, AS_IS)) {
        for &relation in Relation::ALL {
            let distinct: HashSet<_> = facts.rows(relation).collect();
            assert_eq!(distinct.len(), facts.rows(relation).len(), "{relation:?}");
        }
        let opcodes: HashMap<_, _> = facts
            .rows(Relation::Instruction)
            .map(|row| (row[0], facts.symbol(row[2])))
            .collect();
        for row in facts
            .rows(Relation::Operand)
            .filter(|row| opcodes[&row[0]] != "phi")
        {
            assert!(!opcodes.contains_key(&row[2]) || row[2] < row[0]);
        }
        assert!(
            facts
                .rows(Relation::ImmediateDominator)
                .all(|row| row[1] < row[0])
        );
    }
}

#[test]
fn a_functions_facts_do_not_depend_on_its_neighbours() {
    let text = include_str!("llvm/memory.ll");
    let neighbour = "define i8 @first(ptr %p) { %x = load i8, ptr %p, !tbaa !10\n ret i8 %x }\n";
    let with_neighbour = text.replacen("define ", &format!("{neighbour}define "), 1);
    assert_eq!(
        facts(&with_neighbour, Options::default())[1..],
        facts(text, Options::default())
    );
}

#[test]
fn each_function_is_normalised_as_it_needs() {
    let text = include_str!("llvm/stages.ll");
    let summary = |options| -> Vec<String> {
        let kept = [
            "function_stage",
            "function_property",
            "loop_header",
            "access(",
        ];
        let rows = facts(text, options)
            .into_iter()
            .flat_map(|facts| rows(&facts));
        rows.filter(|row| kept.iter().any(|relation| row.starts_with(relation)))
            .collect()
    };
    let with_cycles = [
        "function_property(unoptimised, optimise-none)",
        "function_stage(unoptimised, promoted)",
        "loop_header(@body, body)",
        "function_stage(optimised, simplified)",
        "loop_header(@test, test)",
        "access(body.store, write, slot, 4)",
    ];
    assert_eq!(
        summary(Options {
            as_is: false,
            cycles_only: true,
            limits: None
        }),
        with_cycles
    );
    assert_eq!(
        summary(Options::default())[6..],
        ["function_stage(straight, simplified)"]
    );
    assert!(summary(AS_IS).contains(&"access(i, read, slot, 4)".to_owned()));
}

#[test]
fn a_function_past_a_limit_is_not_normalised() {
    let stages = |loops| {
        let limits = Some(Size {
            loops,
            ..Size::from_fn(|_| usize::MAX)
        });
        let options = Options {
            as_is: false,
            cycles_only: true,
            limits,
        };
        let is_as_is = |facts: &FunctionFacts| {
            facts
                .rows(Relation::FunctionStage)
                .all(|row| facts.symbol(row[1]) == "as-is")
        };
        let mut stages = Vec::from_iter(
            facts(include_str!("llvm/stages.ll"), options)
                .iter()
                .map(is_as_is),
        );
        stages.dedup();
        stages
    };
    assert_eq!([stages(0), stages(1)], [[true], [false]]);
}
