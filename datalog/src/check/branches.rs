//! Removes disjunction, by putting a body in disjunctive normal form.

use crate::error::Fault;
use crate::source::Span;
use crate::syntax::ast::{Formula, Literal};

const MAX_BRANCHES: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Signed<'a> {
    pub literal: &'a Literal,
    pub is_negated: bool,
}

/// The conjunctions of which the formula is the union.
pub(super) fn of(formula: &Formula, span: Span) -> Result<Vec<Vec<Signed<'_>>>, Fault> {
    expand(formula, false).ok_or_else(|| {
        Fault::new(
            span,
            format!("the disjunctions here make more than {MAX_BRANCHES} branches"),
        )
        .help("move some of them to a relation of their own")
    })
}

fn expand(formula: &Formula, is_negated: bool) -> Option<Vec<Vec<Signed<'_>>>> {
    match (formula, is_negated) {
        (Formula::Literal(literal), _) => Some(vec![vec![Signed {
            literal,
            is_negated,
        }]]),
        (Formula::Not(inner), _) => expand(inner, !is_negated),
        (Formula::Any(parts), false) | (Formula::All(parts), true) => {
            let mut branches = Vec::new();
            for part in parts {
                branches.extend(expand(part, is_negated)?);
                if branches.len() > MAX_BRANCHES {
                    return None;
                }
            }
            Some(branches)
        }
        (Formula::All(parts), false) | (Formula::Any(parts), true) => {
            let mut branches = vec![Vec::with_capacity(parts.len())];
            for part in parts {
                match &expand(part, is_negated)?[..] {
                    [only] => branches.iter_mut().for_each(|branch| branch.extend(only)),
                    choices if branches.len() * choices.len() > MAX_BRANCHES => return None,
                    choices => {
                        let extended = branches.iter().flat_map(|branch| {
                            choices.iter().map(|choice| [&branch[..], choice].concat())
                        });
                        branches = extended.collect();
                    }
                }
            }
            Some(branches)
        }
    }
}
