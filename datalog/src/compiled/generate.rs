//! Writes a whole program as Rust source.

use super::emit::{self, Shared};
use super::split::{self, Clause};
use super::{MAX_ARITY, outline};
use crate::Program;
use crate::builtin::Aggregator;
use crate::error::{Error, Fault};
use crate::ir::{self, Action, Step};
use std::collections::BTreeSet;

/// A module may have a code generation unit of its own.
const PARTS_PER_MODULE: usize = 50;

/// One function of the generated code: a clause that is not recursive, or all those of a stratum that are.
struct Part {
    code: String,
    /// The variant of `runtime::Work`.
    work: String,
    relations: BTreeSet<usize>,
}

/// The Rust source of a program's `Compiled` form. Fails if a relation is too wide, or a rule needs the interpreter.
pub fn generate(program: &Program) -> Result<String, Error> {
    let mut arities: Vec<usize> = program
        .relations
        .iter()
        .map(|relation| relation.columns.len())
        .collect();
    check_arities(program, &arities)?;
    if let Some((span, what)) = program.first_extension(&vec![true; arities.len()], false) {
        let fault = Fault::new(span, format!("compiled rules cannot have {what}"));
        return Err(Error::new(vec![fault], &program.sources));
    }
    let (mut parts, mut shared) = (Vec::new(), Shared::default());
    for stratum in &program.strata().order {
        let rules = (stratum.relations.iter()).flat_map(|&each| &program.strata().rules_of[each]);
        let mut recursive = Vec::new();
        for &index in rules.filter(|&&index| program.rules()[index].fact().is_none()) {
            for clause in split::clauses(program, &program.rules()[index], &mut arities) {
                match clause.growing.is_empty() {
                    true => parts.push(Part::plain(program, index, &clause, &mut shared)),
                    false => recursive.push((index, clause)),
                }
                shared.part = parts.len();
            }
        }
        if !recursive.is_empty() {
            parts.push(Part::fixpoint(program, &recursive, &arities, &mut shared));
            shared.part = parts.len();
        }
    }
    let mut counted = BTreeSet::new();
    (program.rules().iter()).for_each(|rule| find_counted(&rule.body, &mut counted));
    let mut indices = Vec::from_iter(&shared.indices);
    indices.sort_by_key(|(_, index)| index.number);
    let indices = indices
        .iter()
        .map(|(key, it)| (key.0, key.1, it.keeps_rows));
    Ok(format!(
        "{{\n{}use loopfacts_datalog::compiled::runtime::*;\nCompiled {{ outline: {}, supplementary: &{:?}, \
         counted: &{:?}, indices: &{:?}, aggregates: {}, parts: &[{}] }}\n}}\n",
        modules(&parts),
        outline::write(program),
        &arities[program.relations.len()..],
        Vec::from_iter(counted),
        Vec::from_iter(indices),
        shared.aggregates,
        schedule(&parts, &shared),
    ))
}

fn modules(parts: &[Part]) -> String {
    let module = |(number, parts): (usize, &[Part])| {
        let functions = String::from_iter(parts.iter().enumerate().map(|(at, part)| {
            format!(
                "pub fn part{at}<'run>(run: &'run Run) {{ {} }}\n",
                part.code
            )
        }));
        format!(
            "#[allow(warnings, clippy::all)]\nmod module{number} {{\n\
             use loopfacts_datalog::compiled::{{provider, runtime::*}};\n{functions}}}\n"
        )
    };
    (parts.chunks(PARTS_PER_MODULE).enumerate().map(module)).collect()
}

/// Each part, with the relations and indices that no later one needs.
fn schedule(parts: &[Part], shared: &Shared) -> String {
    let mut needed_later = BTreeSet::new();
    let mut entries = Vec::from_iter(parts.iter().enumerate().rev().map(|(at, part)| {
        let relations = (part.relations.iter()).filter(|&&relation| needed_later.insert(relation));
        let indices = shared.indices.values().filter(|it| it.last_part == at);
        format!(
            "Part {{ work: {}, derive: module{}::part{}, last_relations: &{:?}, last_indices: &{:?} }},\n",
            part.work,
            at / PARTS_PER_MODULE,
            at % PARTS_PER_MODULE,
            Vec::from_iter(relations),
            Vec::from_iter(indices.map(|it| it.number)),
        )
    }));
    entries.reverse();
    entries.concat()
}

fn check_arities(program: &Program, arities: &[usize]) -> Result<(), Error> {
    let mut faults = Vec::new();
    for rule in program.rules() {
        let mut check = |relation: usize, span| {
            if arities[relation] > MAX_ARITY {
                let name = &program.relations[relation].name;
                faults.push(Fault::new(
                    span,
                    format!(
                        "`{name}` has more than the {MAX_ARITY} columns that compiled rules allow"
                    ),
                ));
            }
        };
        check(rule.relation(), rule.span);
        ir::visit_atoms(&rule.body, &mut |atom, _, span| check(atom.relation, span));
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Error::new(faults, &program.sources))
    }
}

/// Finds the relations where a repeated row would change an aggregate.
fn find_counted(steps: &[Step], counted: &mut BTreeSet<usize>) {
    for step in steps {
        match &step.action {
            Action::Aggregate(inner)
                if matches!(inner.aggregator, Aggregator::Min | Aggregator::Max) =>
            {
                find_counted(&inner.body, counted)
            }
            Action::Aggregate(inner) => ir::visit_atoms(&inner.body, &mut |atom, _, _| {
                counted.extend([atom.relation])
            }),
            _ => {}
        }
    }
}

fn relations_of(clause: &Clause) -> BTreeSet<usize> {
    let mut relations = BTreeSet::from([clause.head.relation]);
    ir::visit_atoms(&clause.body, &mut |atom, _, _| {
        relations.insert(atom.relation);
    });
    relations
}

impl Part {
    fn plain(program: &Program, rule: usize, clause: &Clause, shared: &mut Shared) -> Self {
        let joined = clause.body.iter().filter_map(|step| match &step.action {
            Action::Join(atom) => Some(atom.relation),
            _ => None,
        });
        let relation = program.rules()[rule].relation();
        Self {
            code: emit::plain(clause, shared),
            work: format!(
                "Work::Once({rule}, {relation}, &{:?})",
                Vec::from_iter(joined)
            ),
            relations: relations_of(clause),
        }
    }

    fn fixpoint(
        program: &Program,
        clauses: &[(usize, Clause)],
        arities: &[usize],
        shared: &mut Shared,
    ) -> Self {
        let (mut declared, mut rules, mut relation) = (BTreeSet::new(), String::new(), 0);
        for (rule, clause) in clauses {
            relation = program.rules()[*rule].relation();
            declared.insert(clause.head.relation);
            declared.extend(emit::ascent_atoms(clause).map(|(_, atom)| atom.relation));
            rules += &(emit::recursive(clause, *rule, relation, shared) + "\n");
        }
        let declarations = String::from_iter(declared.into_iter().map(|relation| {
            let columns = vec!["i64"; arities[relation]].join(", ");
            format!(
                "relation r{relation}({columns}) = run.attach({relation}, &mut _self.__r{relation}_ind_common);\n"
            )
        }));
        Self {
            code: format!(
                "ascent::ascent_run! {{\n#![ds(provider: 'run)]\nstruct Stratum<'run>;\n{declarations}{rules}}};"
            ),
            work: format!("Work::Fixpoint({relation})"),
            relations: clauses.iter().flat_map(|it| relations_of(&it.1)).collect(),
        }
    }
}
