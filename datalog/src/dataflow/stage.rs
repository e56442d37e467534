//! The row-at-a-time work between two operators.

use crate::context::{Cells, Context};
use crate::ir::{Action, Term, Variable};
use crate::limits::Alarm;
use crate::{Cell, RunError, builtin};
use std::cell::{self, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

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
    alarm: RefCell<Arc<Alarm>>,
    rows: cell::Cell<u64>,
}

/// What unwinds out of an operator when a limit is passed.
struct Stopped;

impl Runtime {
    pub fn new(context: Context, alarm: Arc<Alarm>) -> Self {
        Self {
            context: alarm.bound(context),
            alarm: alarm.into(),
            rows: 0.into(),
        }
    }

    /// Counts afresh, against the same limits.
    pub fn restart(&self, alarm: Arc<Alarm>) {
        self.alarm.replace(alarm);
        self.rows.set(0);
        self.context.built_bytes.set(0);
    }

    fn is_within_limits(&self) -> bool {
        self.alarm.borrow().admits(self.rows.get(), &self.context)
    }

    /// A join goes through all pairs of a key before it returns, so the way out is to unwind.
    fn may_continue(&self) -> bool {
        let is_within_limits = self.is_within_limits();
        if !is_within_limits && cfg!(panic = "unwind") {
            resume_unwind(Box::new(Stopped));
        }
        is_within_limits
    }

    /// Calls `step` until it returns false or a limit is passed, after which the dataflow is of no use.
    pub fn drive(&self, mut step: impl FnMut() -> bool) -> Result<(), RunError> {
        let steps = AssertUnwindSafe(|| while self.is_within_limits() && step() {});
        if let Err(panic) = catch_unwind(steps)
            && !panic.is::<Stopped>()
        {
            resume_unwind(panic);
        }
        // The last step may have passed one too.
        self.is_within_limits();
        self.alarm.borrow().outcome()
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
