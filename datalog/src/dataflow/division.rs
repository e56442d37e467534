//! Finds the rules that can run on one piece of the input at a time.
//!
//! The input is made of *units*, such as functions, and a piece is any set of whole units. A
//! relation is *piecewise* if its rows are the union of those that each piece gives alone. That holds
//! while no rule combines rows of two units, or asks what is absent from, or counts, more than one.

use crate::builtin::Comparison;
use crate::ir::{Action, Atom, Expr, Step, Term, numbers_in_turn};
use crate::{Program, Rule};

/// How a relation's rows lie among the pieces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Every piece has them all.
    Everywhere,
    /// Each piece has its own. The marked columns hold values that only the row's unit has.
    Piecewise(Vec<bool>),
    /// They are known only when all the pieces are together.
    Whole,
}

/// A program in two stages: one for each piece, and then one for all that those gave.
pub struct Division {
    /// What to derive from each piece, with [`evaluate`](crate::evaluate).
    pub piecewise: Vec<usize>,
    /// The other relations that the second stage needs. It takes the rows of any that is an input.
    pub rest: Vec<usize>,
    pub(super) wanted: Vec<usize>,
}

impl Division {
    /// `spread` describes the rows that an input relation is given.
    pub fn new(program: &Program, wanted: &[usize], spread: &dyn Fn(usize) -> Spread) -> Self {
        let (relations, strata) = (program.relations(), program.strata());
        let mut spreads = vec![Spread::Everywhere; relations.len()];
        for stratum in &strata.order {
            let given = |relation: usize| relations[relation].is_input().then(|| spread(relation));
            // Each piece would choose, subsume and number its records by itself.
            let is_indivisible = |&relation: &usize| {
                let mut rules = strata.rules_of[relation].iter();
                program
                    .logic()
                    .choices
                    .iter()
                    .any(|it| it.relation == relation)
                    || !strata.subsumptions_of[relation].is_empty()
                    || rules.any(|&rule| program.rules()[rule].has_records())
            };
            if stratum.relations.iter().any(is_indivisible) {
                (stratum.relations.iter()).for_each(|&relation| spreads[relation] = Spread::Whole);
                continue;
            }
            let is_constant = stratum.relations.iter().all(|&relation| {
                let mut rules = strata.rules_of[relation].iter();
                let mut reads = program.reads[relation].iter();
                given(relation).is_none_or(|given| given == Spread::Everywhere)
                    && reads.all(|&read| spreads[read] == Spread::Everywhere)
                    && !rules.any(|&rule| numbers_in_turn(&program.rules()[rule].body))
            });
            if is_constant {
                continue;
            }
            // Assume the best of a recursion, and weaken that until its rules agree.
            for &relation in &stratum.relations {
                spreads[relation] =
                    Spread::Piecewise(vec![true; relations[relation].columns.len()]);
            }
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for &relation in &stratum.relations {
                    let rules = strata.rules_of[relation].iter();
                    let derived = rules.map(|&rule| of_rule(&program.rules()[rule], &spreads));
                    let weakest =
                        (derived.chain(given(relation))).fold(spreads[relation].clone(), weaker);
                    has_changed |= weakest != spreads[relation];
                    spreads[relation] = weakest;
                }
            }
        }
        let (mut piecewise, mut rest) = (Vec::new(), Vec::new());
        let (mut open, mut seen) = (wanted.to_vec(), vec![false; relations.len()]);
        while let Some(relation) = open.pop() {
            match spreads[relation] {
                _ if std::mem::replace(&mut seen[relation], true) => {}
                Spread::Piecewise(_) => piecewise.push(relation),
                _ => {
                    rest.push(relation);
                    open.extend(&program.reads[relation]);
                }
            }
        }
        let wanted = wanted.to_vec();
        Self {
            piecewise,
            rest,
            wanted,
        }
    }
}

/// The spread of a piecewise relation that gains more rows.
fn weaker(relation: Spread, more: Spread) -> Spread {
    match (relation, more) {
        (Spread::Piecewise(ours), Spread::Piecewise(theirs)) => {
            Spread::Piecewise(ours.iter().zip(theirs).map(|(&a, b)| a && b).collect())
        }
        (Spread::Piecewise(ours), Spread::Everywhere) => Spread::Piecewise(vec![false; ours.len()]),
        _ => Spread::Whole,
    }
}

fn of_rule(rule: &Rule, spreads: &[Spread]) -> Spread {
    let mut unit = Unit {
        spreads,
        holds: vec![false; rule.variables.len()],
    };
    let first = rule.body.iter().position(|step| {
        matches!(&step.action, Action::Join(atom) if spreads[atom.relation] != Spread::Everywhere)
    });
    if let Some(Action::Join(atom)) = first.map(|first| &rule.body[first].action) {
        if spreads[atom.relation] == Spread::Whole {
            return Spread::Whole;
        }
        unit.take_in(atom);
    }
    match (
        unit.covers(&rule.body, first) && !numbers_in_turn(&rule.body),
        first,
    ) {
        (false, _) => Spread::Whole,
        (true, None) => Spread::Everywhere,
        (true, Some(_)) => {
            Spread::Piecewise(rule.head.terms.iter().map(|t| unit.has(*t)).collect())
        }
    }
}

/// The unit of the first row that a rule reads.
struct Unit<'a> {
    spreads: &'a [Spread],
    /// By variable, whether only this unit has its value.
    holds: Vec<bool>,
}

impl Unit<'_> {
    fn has(&self, term: Term) -> bool {
        term.variable().is_some_and(|variable| self.holds[variable])
    }

    fn marked(&self, atom: &Atom) -> Vec<Term> {
        let Spread::Piecewise(marks) = &self.spreads[atom.relation] else {
            return Vec::new();
        };
        let marked = atom.terms.iter().zip(marks).filter(|(_, mark)| **mark);
        marked.map(|(term, _)| *term).collect()
    }

    fn take_in(&mut self, atom: &Atom) {
        for variable in self.marked(atom).into_iter().filter_map(Term::variable) {
            self.holds[variable] = true;
        }
    }

    /// Whether the unit's piece has every row that the atom can match.
    fn sees(&self, atom: &Atom) -> bool {
        self.spreads[atom.relation] == Spread::Everywhere
            || self.marked(atom).into_iter().any(|term| self.has(term))
    }

    /// Whether the steps, but for the one at `first`, stay within the unit.
    fn covers(&mut self, steps: &[Step], first: Option<usize>) -> bool {
        let mut before = Vec::new();
        while before != self.holds {
            before.clone_from(&self.holds);
            for step in steps {
                match step.action {
                    Action::Join(ref atom) if self.sees(atom) => self.take_in(atom),
                    Action::Let(a, Expr::Variable(b))
                    | Action::Test(Comparison::Equal, _, Expr::Variable(a), Expr::Variable(b)) => {
                        let either = self.holds[a] || self.holds[b];
                        (self.holds[a], self.holds[b]) = (either, either);
                    }
                    _ => {}
                }
            }
        }
        steps
            .iter()
            .enumerate()
            .all(|(index, step)| match &step.action {
                Action::Join(atom) | Action::Absent(atom) => {
                    Some(index) == first || self.sees(atom)
                }
                Action::Aggregate(aggregate) => {
                    let is_key = |(variable, &held)| held && aggregate.keys.contains(&variable);
                    let holds = self.holds.iter().enumerate().map(is_key).collect();
                    Unit { holds, ..*self }.covers(&aggregate.body, None)
                }
                _ => true,
            })
    }
}
