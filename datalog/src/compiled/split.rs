//! Splits recursive rules, so that each round costs as much as its new rows and no more.
//!
//! Ascent runs a body as nested loops in the written order, so it would rescan everything before
//! a recursive atom in each round. It does drive a join of the first two atoms from the smaller
//! side. So what precedes a recursive atom becomes a relation of its own, which is then joined
//! with that atom.

use super::MAX_ARITY;
use crate::builtin::Comparison;
use crate::ir::{self, Action, Atom, Expr, Step, Term};
use crate::{Kind, Program, Rule};

/// One Ascent rule.
pub(super) struct Clause {
    pub head: Atom,
    pub body: Vec<Step>,
    pub variables: usize,
    /// Whether the first two steps are atoms that may be joined in either order.
    pub starts_with_pair: bool,
    /// The relations in the body that may grow while the clause runs.
    pub growing: Vec<usize>,
}

/// `arities` lists the program's relations, and gains the supplementary ones.
pub(super) fn clauses(program: &Program, rule: &Rule, arities: &mut Vec<usize>) -> Vec<Clause> {
    let stratum_of = &program.strata().stratum_of;
    let mut clauses = Vec::new();
    let mut open = Clause {
        head: rule.head.clone(),
        body: Vec::new(),
        variables: rule.variables.len(),
        starts_with_pair: false,
        growing: Vec::new(),
    };
    let mut bound = vec![false; rule.variables.len()];
    for (index, step) in rule.body.iter().enumerate() {
        match &step.action {
            Action::Join(atom) if stratum_of[atom.relation] == stratum_of[rule.relation()] => {
                let live = ir::live(bound.len(), &rule.body[index..], &rule.head.terms);
                let carried: Vec<Term> = (0..bound.len())
                    .filter(|&at| bound[at] && live[at])
                    .map(Term::Variable)
                    .collect();
                let constants = atom
                    .terms
                    .iter()
                    .filter(|term| matches!(term, Term::Constant(_)))
                    .count();
                let is_first = open
                    .body
                    .iter()
                    .all(|step| matches!(step.action, Action::Let(..) | Action::Test(..)));
                if is_first || carried.len() + constants > MAX_ARITY {
                    open.body.push(step.clone());
                } else {
                    clauses.extend(open.pair_with(step, atom, carried, arities));
                }
                open.growing.push(atom.relation);
            }
            _ => open.body.push(step.clone()),
        }
        step.action.bind(&mut bound);
    }
    clauses.push(open);
    clauses
}

/// Whether an atom has neither constants nor repeated variables.
fn is_plain(atom: &Atom) -> bool {
    atom.terms
        .iter()
        .enumerate()
        .all(|(column, term)| match term {
            Term::Any => true,
            Term::Constant(_) => false,
            Term::Variable(_) => !atom.terms[..column].contains(term),
        })
}

impl Clause {
    /// Makes the body a pair of plain atoms, the second being `atom`. Gives the clause that
    /// derives the first, if the body so far will not do as it is.
    fn pair_with(
        &mut self,
        step: &Step,
        atom: &Atom,
        carried: Vec<Term>,
        arities: &mut Vec<usize>,
    ) -> Option<Clause> {
        let like = |action| Step {
            action,
            span: step.span,
        };
        if is_plain(atom)
            && matches!(&self.body[..], [Step { action: Action::Join(first), .. }] if is_plain(first))
        {
            self.starts_with_pair = true;
            self.body.push(step.clone());
            return None;
        }
        let (mut stored, mut loaded, mut plain, mut tests) =
            (carried.clone(), carried, atom.clone(), Vec::new());
        for (column, term) in atom.terms.iter().enumerate() {
            let fresh = self.variables;
            match *term {
                // As a column of both sides, a constant stays part of the join's key.
                Term::Constant(_) => {
                    stored.push(*term);
                    loaded.push(Term::Variable(fresh));
                }
                Term::Variable(variable) if atom.terms[..column].contains(term) => {
                    tests.push(like(Action::Test(
                        Comparison::Equal,
                        Kind::Number,
                        Expr::Variable(fresh),
                        Expr::Variable(variable),
                    )));
                }
                _ => continue,
            }
            plain.terms[column] = Term::Variable(fresh);
            self.variables += 1;
        }
        let relation = arities.len();
        arities.push(stored.len());
        let pair = [
            Atom {
                relation,
                terms: loaded,
            },
            plain,
        ]
        .map(|atom| like(Action::Join(atom)));
        Some(Clause {
            head: Atom {
                relation,
                terms: stored,
            },
            body: std::mem::replace(&mut self.body, pair.into_iter().chain(tests).collect()),
            variables: self.variables,
            starts_with_pair: std::mem::replace(&mut self.starts_with_pair, true),
            growing: std::mem::replace(&mut self.growing, vec![relation]),
        })
    }
}
