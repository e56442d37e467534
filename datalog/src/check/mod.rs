//! From a syntax tree to a checked [`Program`].
//!
//! Components are expanded first (`components`). Then each rule is split into branches (`branches`), its names are resolved (`resolve`) while its
//! types are inferred (`inference`), its literals become steps (`lower`), and those are put
//! in execution order (`schedule`).

mod branches;
mod components;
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
use crate::syntax::ast::{Item, Qualifiers};
use crate::{Program, Rule, Symbols};
use components::Expansion;
use declarations::Declarations;

pub(crate) fn program(sources: Vec<Source>, items: &[Item]) -> Result<Program, Error> {
    Ok(check(sources, items, false)?.0)
}

/// Also gives the relation of the last head.
pub(crate) fn query(
    sources: Vec<Source>,
    mut items: Vec<Item>,
) -> Result<(Program, Option<usize>), Error> {
    undeclared::shadow(&sources, &mut items);
    check(sources, &items, true)
}

fn check(
    sources: Vec<Source>,
    items: &[Item],
    infers: bool,
) -> Result<(Program, Option<usize>), Error> {
    let mut faults = Vec::new();
    let expansion = Expansion::new(&sources, items, &mut faults);
    if !faults.is_empty() {
        return Err(Error::new(faults, &sources));
    }
    let mut declarations = Declarations::new(&expansion, infers, &mut faults);
    let untyped = match infers {
        true => undeclared::infer(&mut declarations, &expansion),
        false => Vec::new(),
    };
    let mut symbols = Symbols::default();
    let (mut rules, mut last_head) = (Vec::new(), None);
    for (place, item) in expansion.items() {
        declarations.place = place;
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
                for head in place.heads(item) {
                    last_head = declarations.find_relation(head.name);
                    for branch in &branches {
                        match resolve::rule(&mut declarations, &mut symbols, rule, head, branch) {
                            Ok(rule) => rules.push(rule),
                            Err(found) => faults.extend(found),
                        }
                    }
                }
            }
            Item::Relation {
                name,
                qualifiers:
                    Qualifiers {
                        equivalence: Some(span),
                        ..
                    },
                ..
            } => match equivalence_rules(&declarations, &place.qualified(*name), *span) {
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
        choices,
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
    symbols.records.constructors = types.constructors.as_slice().into();
    let program = Program {
        fingerprint: fingerprint(&sources),
        symbols: symbols.into_constants(),
        logic: Logic {
            rules,
            choices,
            type_names: types.into_names(),
            strata,
        }
        .into(),
        sources,
        relations,
        relation_indices,
        functors,
        reads,
    };
    Ok((program, last_head))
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
        purpose: ir::Purpose::Equivalence,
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
