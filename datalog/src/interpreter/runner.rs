//! Carries out a plan, as nested loops.

use super::operation::{Access, Enough, Fold, Operation, Version};
use super::sink::{Gathered, Sink};
use super::stored::Stored;
use super::variant::Plan;
use crate::context::{Cells, Context};
use crate::limits::Alarm;
use crate::{Cell, builtin};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// After so many rows are read, those derived go to the sink, and the limits are looked at.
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
    gathered: Gathered,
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
    added: u64,
    steps: u64,
}

impl Task<'_> {
    /// Gives the number of new rows. If it stops early, the alarm says why.
    pub fn run(&self, shared: Shared, context: &Context, scratch: &mut Scratch) -> u64 {
        scratch.registers.clone_from(&self.plan.registers);
        let mut runner = Runner {
            shared,
            context,
            task: self,
            scratch: std::mem::take(scratch),
            folding: None,
            folded: FxHashMap::default(),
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
        self.added += added;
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
        let head = &self.task.plan.head;
        let first = head.first().map_or(0, |&at| registers[at]);
        let table = gathered.table(self.task.sink, first);
        match head[..] {
            [_] => table.push(&[first]),
            [_, second] => table.push(&[first, registers[second]]),
            [_, second, third] => table.push(&[first, registers[second], registers[third]]),
            _ => table.push_cells(head.iter().map(|&at| registers[at])),
        }
        Outcome::Found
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

    /// The numbers of the rows that have the key, in any version.
    #[inline(always)]
    fn look_up(&self, access: &Access, stored: &'a Stored, position: usize) -> &'a [u32] {
        let (index, table, registers) = (
            &stored.indices[position],
            &stored.table,
            &self.scratch.registers,
        );
        match access.key[..] {
            [only] => index.find(table, &[registers[only]]),
            [first, second] => index.find(table, &[registers[first], registers[second]]),
            ref key => index.find(
                table,
                &Cells::from_iter(key.iter().map(|&at| registers[at])),
            ),
        }
    }

    #[inline(always)]
    fn passes(&self, checks: &[(usize, usize)], row: &[Cell]) -> bool {
        (checks.iter()).all(|&(column, register)| row[column] == self.scratch.registers[register])
    }

    /// A negated relation is complete.
    #[inline(always)]
    fn has_match(&self, access: &Access) -> bool {
        let stored = &self.shared.relations[access.relation];
        let Some(position) = access.index else {
            return stored
                .table
                .rows()
                .any(|row| self.passes(&access.checks, row));
        };
        let numbers = self.look_up(access, stored, position);
        (numbers.iter()).any(|&at| self.passes(&access.checks, stored.table.row(at as usize)))
    }

    #[inline(always)]
    fn join(&mut self, access: &Access, rest: &'a [Operation]) -> Outcome {
        let stored = &self.shared.relations[access.relation];
        match access
            .index
            .map(|position| self.look_up(access, stored, position))
        {
            None => self.scan(access, stored, rest),
            Some([]) => Outcome::Nothing,
            Some(numbers) => self.read_found(access, stored, numbers, rest),
        }
    }

    #[inline(never)]
    fn scan(&mut self, access: &Access, stored: &Stored, rest: &'a [Operation]) -> Outcome {
        let (mut rows, lead) = (access.version.rows(stored), &self.task.lead);
        if access.leads {
            rows = rows.start.max(lead.start)..rows.end.min(lead.end);
        }
        self.read(access, stored, rows, rest)
    }

    #[inline(never)]
    fn read_found(
        &mut self,
        access: &Access,
        stored: &Stored,
        numbers: &[u32],
        rest: &'a [Operation],
    ) -> Outcome {
        let old = || numbers.partition_point(|&number| (number as usize) < stored.delta_start);
        let numbers = match access.version {
            Version::Total => numbers,
            Version::Delta => &numbers[old()..],
            Version::Old => &numbers[..old()],
        };
        self.read(access, stored, numbers.iter().map(|&it| it as usize), rest)
    }

    #[inline(always)]
    fn read(
        &mut self,
        access: &Access,
        stored: &Stored,
        numbers: impl Iterator<Item = usize>,
        rest: &'a [Operation],
    ) -> Outcome {
        let (loads, checks) = (&access.loads[..], &access.checks[..]);
        let mut outcome = Outcome::Nothing;
        for number in numbers {
            if !self.step() {
                return Outcome::Stopped;
            }
            let row = stored.table.row(number);
            for &(column, register) in loads {
                self.scratch.registers[register] = row[column];
            }
            if !self.passes(checks, row) || stored.is_removed(number) {
                continue;
            }
            outcome = outcome.max(match rest {
                [] => self.emit(),
                [Operation::Join(next), rest @ ..] => self.join(next, rest),
                _ => self.run(rest),
            });
            match (outcome, access.enough) {
                (Outcome::Stopped, _)
                | (_, Enough::OneMatch)
                | (Outcome::Found, Enough::OneResult) => break,
                _ => {}
            }
        }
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
