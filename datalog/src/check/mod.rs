//! From a syntax tree to a checked [`Program`].
//!
//! Each rule is split into branches (`branches`), its names are resolved (`resolve`) while its
//! types are inferred (`inference`), its literals become steps (`lower`), and those are put
//! in execution order (`schedule`).

mod branches;
mod declarations;
mod inference;
mod lower;
mod resolve;
mod schedule;
mod types;
mod undeclared;

use crate::error::{Error, Fault, MAX_FAULTS};
use crate::ir::{self, Action, Atom, Step, Term, VariableInfo};
use crate::program::Logic;
use crate::source::{Source, Span};
use crate::strata::Strata;
use crate::syntax::ast::Item;
use crate::{Program, Rule, Symbols};
use declarations::Declarations;

pub(crate) fn program(sources: Vec<Source>, items: &[Item]) -> Result<Program, Error> {
    check(sources, items, false)
}

/// Also gives the relation of the last head.
pub(crate) fn query(
    sources: Vec<Source>,
    mut items: Vec<Item>,
) -> Result<(Program, Option<usize>), Error> {
    undeclared::shadow(&sources, &mut items);
    let program = check(sources, &items, true)?;
    let last = declarations::heads(&items).last();
    let last = last.and_then(|head| program.relation(head.name.text(&program.sources)));
    Ok((program, last))
}

fn check(sources: Vec<Source>, items: &[Item], infers: bool) -> Result<Program, Error> {
    let mut faults = Vec::new();
    let mut declarations = Declarations::new(&sources, items, infers, &mut faults);
    let untyped = match infers {
        true => undeclared::infer(&mut declarations, items),
        false => Vec::new(),
    };
    let mut symbols = Symbols::default();
    let mut rules = Vec::new();
    for item in items {
        if faults.len() >= MAX_FAULTS {
            faults.sort();
            faults.dedup();
        }
        match item {
            _ if faults.len() >= MAX_FAULTS => break,
            Item::Rule(rule) => {
                let branches = branches::of(&rule.body, rule.span).unwrap_or_else(|fault| {
                    faults.push(fault);
                    Vec::new()
                });
                for (head, branch) in rule
                    .heads
                    .iter()
                    .flat_map(|head| branches.iter().map(move |branch| (head, branch)))
                {
                    match resolve::rule(&mut declarations, &mut symbols, head, branch, rule.span) {
                        Ok(rule) => rules.push(rule),
                        Err(found) => faults.extend(found),
                    }
                }
            }
            Item::Relation {
                name,
                equivalence: Some(span),
                ..
            } => match equivalence_rules(&declarations, name.text(&sources), *span) {
                Some(closure) => rules.extend(closure),
                None => faults.push(Fault::new(
                    *span,
                    "an `eqrel` relation needs two columns of one type",
                )),
            },
            _ => {}
        }
    }
    let Declarations {
        relations,
        relation_indices,
        functors,
        types,
        ..
    } = declarations;
    let strata = Strata::new(&relations, &rules, &mut faults);
    // Any other fault is the likelier cause of a missing type.
    if faults.is_empty() {
        faults = untyped;
    }
    if !faults.is_empty() {
        return Err(Error::new(faults, &sources));
    }
    let mut reads = vec![Vec::new(); relations.len()];
    for rule in &rules {
        let reads = &mut reads[rule.relation()];
        ir::visit_atoms(&rule.body, &mut |atom, _, _| {
            reads.extend((!reads.contains(&atom.relation)).then_some(atom.relation))
        });
    }
    Ok(Program {
        fingerprint: fingerprint(&sources),
        symbols: symbols.into_constants(),
        logic: Logic {
            rules,
            type_names: types.into_names(),
            strata,
        }
        .into(),
        sources,
        relations,
        relation_indices,
        functors,
        reads,
    })
}

/// The same on the machine that builds and the one that runs, whatever their word sizes.
fn fingerprint(sources: &[Source]) -> u64 {
    let words = sources
        .iter()
        .flat_map(|source| source.text.as_bytes().chunks(8));
    words.fold(0, |hash: u64, bytes| {
        let word = bytes
            .iter()
            .fold(0, |word, &byte| word << 8 | u64::from(byte));
        (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

/// Symmetry and transitivity, from which reflexivity follows.
fn equivalence_rules(declarations: &Declarations, name: &str, span: Span) -> Option<[Rule; 2]> {
    let relation = declarations.relation_indices[name];
    let [Some(type_index), other] = declarations.column_types[relation][..] else {
        return None;
    };
    let atom = |pair: [usize; 2]| Atom {
        relation,
        terms: pair.map(Term::Variable).to_vec(),
    };
    let rule = |comment: &str, head, body: &[[usize; 2]]| Rule {
        comment: comment.to_owned(),
        location: span.location(declarations.sources),
        span,
        head: atom(head),
        body: body
            .iter()
            .map(|&pair| Step {
                action: Action::Join(atom(pair)),
                span,
            })
            .collect(),
        variables: vec![
            VariableInfo {
                name: None,
                kind: declarations.types.kind(type_index),
                type_index
            };
            3
        ],
    };
    (other == Some(type_index)).then(|| {
        [
            rule("An equivalence is symmetric.", [1, 0], &[[0, 1]]),
            rule("An equivalence is transitive.", [0, 2], &[[0, 1], [1, 2]]),
        ]
    })
}
