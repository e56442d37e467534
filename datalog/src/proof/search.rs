//! Runs one rule body against the stored rows, with some variables already known.

use super::facts::{Facts, RowId, first_difference};
use super::report::Pattern;
use crate::builtin::{self, Aggregator};
use crate::ir::{Action, Aggregate, Atom, Step, Term, Variable};
use crate::{Cell, Rule};
use std::cmp::Ordering;

/// A way through some or all of a body.
#[derive(Clone)]
pub(super) struct Attempt {
    pub cells: Vec<Cell>,
    pub bound: Vec<bool>,
    /// By step, the row that it matched.
    pub rows: Vec<Option<RowId>>,
}

impl Attempt {
    pub fn new(variables: usize, steps: &[Step]) -> Self {
        Self {
            cells: vec![0; variables],
            bound: vec![false; variables],
            rows: vec![None; steps.len()],
        }
    }

    pub fn cell(&self, term: Term) -> Option<Cell> {
        match term {
            Term::Variable(variable) => self.bound[variable].then(|| self.cells[variable]),
            Term::Constant(cell) => Some(cell),
            Term::Any => None,
        }
    }

    pub fn pattern(&self, atom: &Atom) -> Pattern {
        Pattern {
            relation: atom.relation,
            cells: atom.terms.iter().map(|&term| self.cell(term)).collect(),
        }
    }

    /// Gives a term this value, unless it has another.
    pub fn unify(&mut self, term: Term, cell: Cell) -> bool {
        if let Some(variable) = term.variable().filter(|&variable| !self.bound[variable]) {
            (self.cells[variable], self.bound[variable]) = (cell, true);
        }
        self.cell(term).is_none_or(|known| known == cell)
    }

    fn with(&self, variable: Variable, cell: Cell) -> Option<Self> {
        let mut next = self.clone();
        next.unify(Term::Variable(variable), cell).then_some(next)
    }
}

/// An order of the steps in which atoms that share a known variable go first. Other steps never
/// move up, so a functor sees only the arguments that it saw during evaluation.
fn keyed_order(steps: &[Step], mut bound: Vec<bool>) -> Vec<usize> {
    let mut left: Vec<usize> = (0..steps.len()).collect();
    let mut order = Vec::new();
    while let Some(&first) = left.first() {
        let is_keyed = |&step: &usize| matches!(&steps[step].action, Action::Join(atom) if atom.variables().any(|variable| bound[variable]));
        let next = if matches!(steps[first].action, Action::Join(_)) {
            left.iter().position(is_keyed)
        } else {
            None
        };
        let step = left.remove(next.unwrap_or(0));
        steps[step].action.bind(&mut bound);
        order.push(step);
    }
    order
}

impl Facts<'_> {
    /// Every way through the whole body.
    pub(super) fn solve(&self, steps: &[Step], start: Attempt) -> Vec<Attempt> {
        keyed_order(steps, start.bound.clone())
            .into_iter()
            .fold(vec![start], |attempts, step| {
                self.advance(steps, step, &attempts)
            })
    }

    /// The ways in which the attempts pass one more step.
    pub(super) fn advance(
        &self,
        steps: &[Step],
        step: usize,
        attempts: &[Attempt],
    ) -> Vec<Attempt> {
        let mut passed = Vec::new();
        for attempt in attempts {
            let value = |expr| self.context.evaluate(expr, &attempt.cells);
            match &steps[step].action {
                Action::Join(atom) => passed.extend(
                    self.matching(&attempt.pattern(atom))
                        .into_iter()
                        .filter_map(|row| {
                            let mut next = attempt.clone();
                            next.rows[step] = Some(row);
                            atom.terms
                                .iter()
                                .zip(self.row(row).cells)
                                .all(|(&term, cell)| next.unify(term, cell))
                                .then_some(next)
                        }),
                ),
                Action::Absent(atom) => passed.extend(
                    self.matching(&attempt.pattern(atom))
                        .is_empty()
                        .then(|| attempt.clone()),
                ),
                Action::Let(variable, expr) => {
                    passed.extend(value(expr).and_then(|cell| attempt.with(*variable, cell)))
                }
                Action::Test(comparison, kind, left, right) => {
                    let sides = value(left).and_then(|left| Some((left, value(right)?)));
                    let holds = sides.is_some_and(|(left, right)| {
                        self.context.test(*comparison, *kind, left, right)
                    });
                    passed.extend(holds.then(|| attempt.clone()));
                }
                Action::Range(variable, kind, bounds) => {
                    let bounds = self.context.evaluate_all(bounds, &attempt.cells);
                    let values = bounds
                        .iter()
                        .flat_map(|bounds| builtin::range(*kind, bounds));
                    passed.extend(values.filter_map(|cell| attempt.with(*variable, cell)));
                }
                Action::Aggregate(aggregate) => {
                    passed.extend(
                        self.fold(aggregate, attempt)
                            .and_then(|(cell, _)| attempt.with(aggregate.result, cell)),
                    );
                }
            }
        }
        passed
    }

    /// An aggregate's result, and the rows that it rests on.
    pub(super) fn fold(
        &self,
        aggregate: &Aggregate,
        outer: &Attempt,
    ) -> Option<(Cell, Vec<RowId>)> {
        let mut start = Attempt::new(outer.cells.len(), &aggregate.body);
        for &key in &aggregate.keys {
            start.unify(Term::Variable(key), outer.cells[key]);
        }
        let mut members = self.solve(&aggregate.body, start);
        let mut group: Vec<_> = members
            .iter()
            .filter_map(|member| Some((member.cell(aggregate.value)?, 1)))
            .collect();
        let result = self.context.fold(
            aggregate.aggregator,
            aggregate.kind,
            outer.cell(aggregate.initial)?,
            &mut group,
        )?;
        if matches!(aggregate.aggregator, Aggregator::Min | Aggregator::Max) {
            members.retain(|member| member.cell(aggregate.value) == Some(result));
        }
        Some((
            result,
            members
                .into_iter()
                .flat_map(|member| member.rows)
                .flatten()
                .collect(),
        ))
    }

    /// Orders two attempts at the same steps of one rule by content.
    pub(super) fn compare_attempts(
        &self,
        rule: &Rule,
        left: &Attempt,
        right: &Attempt,
    ) -> Ordering {
        let rows = left.rows.iter().flatten().zip(right.rows.iter().flatten());
        let variables = rule
            .variables
            .iter()
            .zip(left.cells.iter().zip(&right.cells));
        let cells = variables.map(|(info, (&left, &right))| {
            self.compare_cells(
                &self.program.type_names()[info.type_index],
                info.kind,
                left,
                right,
            )
        });
        first_difference(
            rows.map(|(&left, &right)| self.compare_rows(left, right))
                .chain(cells),
        )
    }
}
