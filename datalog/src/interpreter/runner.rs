//! Carries out a plan, as nested loops.

use super::operation::{Access, Enough, Fold, Operation};
use super::sink::Sink;
use super::stored::Stored;
use super::variant::Plan;
use crate::context::{Cells, Context};
use crate::limits::Alarm;
use crate::{Cell, Table, builtin};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Rows go to the sink in batches, whose cache misses then overlap.
const BATCH_ROWS: usize = 2048;
/// How many rows are read between two looks at the limits.
const STEPS_PER_LOOK: u64 = 1 << 14;
/// Reading this many rows again costs less than remembering their aggregate.
const CHEAP_GROUP_ROWS: u64 = 4;

/// A plan, or a share of one.
pub(super) struct Task<'a> {
    pub rule: usize,
    pub plan: &'a Plan,
    pub sink: &'a Sink,
    /// The rows that the outermost atom may read.
    pub lead: Range<usize>,
}

/// What all threads share.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub relations: &'a [Stored],
    pub alarm: &'a Alarm,
    /// How many rows all rules have derived.
    pub derived: &'a AtomicU64,
}

/// Space that a thread keeps between tasks.
#[derive(Default)]
pub(super) struct Scratch {
    registers: Vec<Cell>,
    gathered: Vec<Table>,
    /// The values of the open aggregates, each with how often it came in a row.
    group: Vec<(Cell, i64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Nothing,
    Found,
    /// At a limit.
    Stopped,
}

struct Runner<'a> {
    shared: Shared<'a>,
    context: &'a Context,
    task: &'a Task<'a>,
    scratch: Scratch,
    /// The innermost open aggregate, and where its group starts.
    folding: Option<(&'a Fold, usize)>,
    folded: FxHashMap<(usize, Cells), Option<Cell>>,
    waiting: usize,
    added: u64,
    steps: u64,
}

impl Task<'_> {
    /// Gives the number of new rows. If it stops early, the alarm says why.
    pub fn run(&self, shared: Shared, context: &Context, scratch: &mut Scratch) -> u64 {
        scratch.registers.clone_from(&self.plan.registers);
        (self.sink).prepare(self.plan.head.len(), &mut scratch.gathered);
        let mut runner = Runner {
            shared,
            context,
            task: self,
            scratch: std::mem::take(scratch),
            folding: None,
            folded: FxHashMap::default(),
            waiting: 0,
            added: 0,
            steps: 0,
        };
        runner.run(&self.plan.operations);
        runner.flush();
        *scratch = runner.scratch;
        runner.added
    }
}

impl<'a> Runner<'a> {
    /// Whether to go on.
    #[inline(never)]
    fn flush(&mut self) -> bool {
        let added = self.task.sink.add(&mut self.scratch.gathered) as u64;
        (self.waiting, self.added) = (0, self.added + added);
        let derived = self.shared.derived.fetch_add(added, Relaxed) + added;
        self.shared.alarm.admits(derived, self.context)
    }

    /// Counts a row or a value that is read, and says whether to go on.
    #[inline(always)]
    fn step(&mut self) -> bool {
        self.steps += 1;
        !self.steps.is_multiple_of(STEPS_PER_LOOK) || self.flush()
    }

    #[inline(always)]
    fn emit(&mut self) -> Outcome {
        let Scratch {
            registers,
            gathered,
            group,
        } = &mut self.scratch;
        if let Some((fold, start)) = self.folding {
            match group[start..].last_mut() {
                Some((value, times)) if *value == registers[fold.value] => *times += 1,
                _ => group.push((registers[fold.value], 1)),
            }
            return Outcome::Found;
        }
        let row = self.task.plan.head.iter().map(|&at| registers[at]);
        gathered[self.task.sink.shard_of(row.clone())].push_cells(row);
        self.waiting += 1;
        match self.waiting < BATCH_ROWS || self.flush() {
            true => Outcome::Found,
            false => Outcome::Stopped,
        }
    }

    fn run(&mut self, mut operations: &'a [Operation]) -> Outcome {
        let context = self.context;
        while let [operation, rest @ ..] = operations {
            let registers = &self.scratch.registers;
            let (register, value) = match operation {
                Operation::Join(access) => return self.join(access, rest),
                Operation::Range(register, kind, bounds) => {
                    let bounds = context.evaluate_all(bounds, registers);
                    let values = bounds.map(|bounds| builtin::range(*kind, &bounds));
                    return self.each_value(*register, values.into_iter().flatten(), rest);
                }
                Operation::Absent(access) => (None, (!self.has_match(access)).then_some(0)),
                Operation::Let(register, value) => {
                    (Some(*register), context.evaluate(value, registers))
                }
                Operation::Test(comparison, kind, left, right) => {
                    let passes = context.evaluate(left, registers).filter(|&left| {
                        (context.evaluate(right, registers))
                            .is_some_and(|right| context.test(*comparison, *kind, left, right))
                    });
                    (None, passes)
                }
                Operation::Aggregate(fold) => (Some(fold.result), self.fold(fold)),
            };
            match (register, value) {
                (_, None) if self.shared.alarm.is_raised() => return Outcome::Stopped,
                (_, None) => return Outcome::Nothing,
                (Some(register), Some(value)) => self.scratch.registers[register] = value,
                (None, Some(_)) => {}
            }
            operations = rest;
        }
        self.emit()
    }

    fn each_value(
        &mut self,
        register: usize,
        values: impl Iterator<Item = Cell>,
        rest: &'a [Operation],
    ) -> Outcome {
        let mut outcome = Outcome::Nothing;
        for value in values {
            self.scratch.registers[register] = value;
            outcome = outcome.max(self.run(rest));
            if outcome == Outcome::Stopped || !self.step() {
                return Outcome::Stopped;
            }
        }
        outcome
    }

    /// Calls `visit` with each row that the access finds, until that returns false.
    #[inline(always)]
    fn each_row(&mut self, access: &Access, mut visit: impl FnMut(&mut Self, &[Cell]) -> bool) {
        let stored = &self.shared.relations[access.relation];
        let (table, mut rows) = (&stored.table, access.version.rows(stored));
        let Some(index) = access.index.map(|position| &stored.indices[position]) else {
            if access.leads {
                rows = rows.start.max(self.task.lead.start)..rows.end.min(self.task.lead.end);
            }
            rows.all(|number| stored.is_removed(number) || visit(self, table.row(number)));
            return;
        };
        let registers = &self.scratch.registers;
        let mut next = match access.key[..] {
            [only] => index.latest(table, &[registers[only]]),
            [first, second] => index.latest(table, &[registers[first], registers[second]]),
            ref key => index.latest(
                table,
                &Cells::from_iter(key.iter().map(|&at| registers[at])),
            ),
        } as usize;
        while next > rows.start {
            let number = next - 1;
            next = index.earlier(number as u32) as usize;
            if number < rows.end && !stored.is_removed(number) && !visit(self, table.row(number)) {
                return;
            }
        }
    }

    #[inline(always)]
    fn passes(&self, checks: &[(usize, usize)], row: &[Cell]) -> bool {
        (checks.iter()).all(|&(column, register)| row[column] == self.scratch.registers[register])
    }

    fn has_match(&mut self, access: &Access) -> bool {
        let mut has_match = false;
        self.each_row(access, |this, row| {
            has_match = this.passes(&access.checks, row);
            !has_match
        });
        has_match
    }

    fn join(&mut self, access: &Access, rest: &'a [Operation]) -> Outcome {
        let (loads, checks) = (&access.loads[..], &access.checks[..]);
        let mut outcome = Outcome::Nothing;
        self.each_row(
            access,
            #[inline(always)]
            |this, row| {
                if !this.step() {
                    outcome = Outcome::Stopped;
                    return false;
                }
                for &(column, register) in loads {
                    this.scratch.registers[register] = row[column];
                }
                if !this.passes(checks, row) {
                    return true;
                }
                outcome = outcome.max(match rest {
                    [] => this.emit(),
                    _ => this.run(rest),
                });
                match access.enough {
                    Enough::Never => outcome != Outcome::Stopped,
                    Enough::OneMatch => false,
                    Enough::OneResult => outcome == Outcome::Nothing,
                }
            },
        );
        outcome
    }

    #[inline(never)]
    fn fold(&mut self, fold: &'a Fold) -> Option<Cell> {
        let keys = fold.keys.iter().map(|&key| self.scratch.registers[key]);
        let key = (fold.number, Cells::from_iter(keys));
        if let Some(&result) = self.folded.get(&key) {
            return result;
        }
        let (start, steps_before) = (self.scratch.group.len(), self.steps);
        let outer = self.folding.replace((fold, start));
        // A witness is free in the body, and may have a value of its own out here.
        let saved = SavedRegisters::from_slice(&self.scratch.registers);
        let outcome = self.run(&fold.body);
        self.scratch.registers.copy_from_slice(&saved);
        self.folding = outer;
        let (initial, group) = (saved[fold.initial], &mut self.scratch.group);
        let result = (outcome != Outcome::Stopped)
            .then(|| (self.context).fold(fold.aggregator, fold.kind, initial, &mut group[start..]))
            .flatten();
        group.truncate(start);
        if self.steps - steps_before > CHEAP_GROUP_ROWS {
            self.folded.insert(key, result);
        }
        result
    }
}

type SavedRegisters = smallvec::SmallVec<[Cell; 32]>;
