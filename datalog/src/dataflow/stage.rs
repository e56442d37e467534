//! The row-at-a-time work between two operators.

use super::Limits;
use crate::context::{Cells, Context};
use crate::ir::{Action, Term, Variable};
use crate::{Cell, RunError, builtin};
use std::{cell, time::Instant};

/// Strings count towards the row limit, or a few rows that double one could fill the memory.
const BYTES_PER_ROW: u64 = 16;

/// A key and a value. A relation's rows are keys with empty values.
pub(super) type Record = (Cells, Cells);

/// Loads cells into variables, runs steps that read no relation, and builds a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stage {
    pub variables: usize,
    pub loads: Vec<Variable>,
    pub actions: Vec<Action>,
    pub key: Vec<Term>,
    pub value: Vec<Term>,
}

/// What the operators of one worker share.
pub(super) struct Runtime {
    pub context: Context,
    limits: Limits,
    started: cell::Cell<Instant>,
    rows: cell::Cell<u64>,
    work: cell::Cell<u32>,
    exceeded: cell::OnceCell<RunError>,
}

impl Runtime {
    pub fn new(context: Context, limits: Limits) -> Self {
        Self {
            context,
            limits,
            started: Instant::now().into(),
            rows: 0.into(),
            work: 0.into(),
            exceeded: cell::OnceCell::new(),
        }
    }

    pub fn restart_limits(&self) {
        self.started.set(Instant::now());
        self.rows.set(0);
        self.context.built_bytes.set(0);
    }

    pub fn is_within_limits(&self) -> bool {
        let rows = self.rows.get() + self.context.built_bytes.get() / BYTES_PER_ROW;
        if let Some(limit) = self.limits.rows.filter(|&limit| rows > limit) {
            self.exceeded.get_or_init(|| RunError::RowLimit(limit));
        }
        if let Some(limit) = self
            .limits
            .time
            .filter(|&limit| self.started.get().elapsed() > limit)
        {
            self.exceeded.get_or_init(|| RunError::TimeLimit(limit));
        }
        self.exceeded.get().is_none()
    }

    /// Counts a unit of work, and now and then looks at the limits.
    fn may_continue(&self) -> bool {
        self.work.set(self.work.get().wrapping_add(1));
        if self.work.get().is_multiple_of(4096) {
            self.is_within_limits()
        } else {
            self.exceeded.get().is_none()
        }
    }

    pub fn outcome(&self) -> Result<(), RunError> {
        self.exceeded.get().cloned().map_or(Ok(()), Err)
    }
}

/// The records of one run of a stage: at most one, unless it has a range.
#[derive(Default)]
pub(super) struct Output {
    first: Option<Record>,
    rest: Vec<Record>,
}

impl Iterator for Output {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        self.first.take().or_else(|| self.rest.pop())
    }
}

impl Stage {
    /// `variables` is scratch space, kept by the caller between runs.
    pub fn run(&self, runtime: &Runtime, parts: [&[Cell]; 3], variables: &mut Vec<Cell>) -> Output {
        variables.resize(self.variables, 0);
        let mut loads = self.loads.iter();
        for part in parts {
            part.iter()
                .zip(&mut loads)
                .for_each(|(&cell, &variable)| variables[variable] = cell);
        }
        let mut output = Output::default();
        if runtime.may_continue() {
            self.finish(runtime, &self.actions, variables, &mut output);
        }
        output
    }

    fn finish(
        &self,
        runtime: &Runtime,
        actions: &[Action],
        variables: &mut [Cell],
        output: &mut Output,
    ) -> Option<()> {
        let context = &runtime.context;
        for (index, action) in actions.iter().enumerate() {
            match action {
                Action::Let(variable, value) => {
                    variables[*variable] = context.evaluate(value, variables)?
                }
                Action::Test(comparison, kind, left, right) => {
                    let (left, right) = (
                        context.evaluate(left, variables)?,
                        context.evaluate(right, variables)?,
                    );
                    context
                        .test(*comparison, *kind, left, right)
                        .then_some(())?;
                }
                Action::Range(variable, kind, bounds) => {
                    let values = builtin::range(*kind, &context.evaluate_all(bounds, variables)?);
                    for value in values.take_while(|_| runtime.may_continue()) {
                        variables[*variable] = value;
                        self.finish(runtime, &actions[index + 1..], variables, output);
                    }
                    return Some(());
                }
                _ => unreachable!("steps that read relations are operators"),
            }
        }
        let cell = |term: &Term| match *term {
            Term::Variable(variable) => variables[variable],
            Term::Constant(cell) => cell,
            Term::Any => unreachable!("a record has no wildcards"),
        };
        runtime.rows.set(runtime.rows.get() + 1);
        let record = (
            self.key.iter().map(cell).collect(),
            self.value.iter().map(cell).collect(),
        );
        output.rest.extend(output.first.replace(record));
        Some(())
    }
}
