//! Runs some variants once, on as many threads as their work is worth.

use super::explain;
use super::fixpoint::Evaluation;
use super::index::Index;
use super::runner::{Scratch, Shared, Task};
use super::sink::Sink;
use super::stored::Stored;
use super::variant::{Plan, SHARED_WORK, Variant};
use crate::context::Context;
use crate::strata::Stratum;
use crate::{RuleCost, RunError, Symbols, limits};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// So that threads finish together, however uneven the rows are.
const TASKS_PER_THREAD: usize = 16;
/// An index that lacks fewer rows is not worth a thread.
const SHARED_INDEXING: usize = 5000;

/// By rule, if there is a profile.
pub(super) struct Costs(pub Option<Mutex<Vec<RuleCost>>>);

/// Runs `own`, and meanwhile `help` on so many other threads.
fn with_helpers(helpers: usize, help: &(dyn Fn() + Sync), own: impl FnOnce()) {
    std::thread::scope(|scope| {
        // If one cannot start, the others do its share.
        (0..helpers).for_each(|_| drop(limits::rule_thread().spawn_scoped(scope, help)));
        own();
    });
}

impl Costs {
    fn time(&self, rule: usize, work: impl FnOnce()) {
        self.charge(rule, || {
            work();
            0
        });
    }

    /// `work` gives the number of rows that it derived.
    fn charge(&self, rule: usize, work: impl FnOnce() -> u64) {
        let Some(costs) = &self.0 else {
            work();
            return;
        };
        let (started, rows) = (Instant::now(), work());
        let cost = &mut costs.lock().unwrap()[rule];
        (cost.time, cost.rows) = (cost.time + started.elapsed(), cost.rows + rows);
    }
}

impl Evaluation<'_> {
    /// Plans a variant. False if it can derive nothing in this round.
    fn prepare(&mut self, variant: &mut Variant, round: usize) -> bool {
        let (program, relations, mut is_new) = (self.program, &mut self.relations, None);
        self.costs.time(variant.rule, || {
            is_new = variant.prepare(program, relations, (round, self.settings.threads));
        });
        if let (Some(true), Some(costs), Some(plan)) = (is_new, &self.costs.0, &variant.plan)
            && self.settings.profile.is_some_and(|it| it.explains())
        {
            let text = explain::plan(program, &program.rules()[variant.rule], plan, relations);
            costs.lock().unwrap()[variant.rule].note_plan((variant.rule, variant.delta), text);
        }
        is_new.is_some()
    }

    /// Brings the indices that the plans read up to date, each on one thread.
    fn extend_indices(&mut self, plans: &[(&Variant, &Plan, usize)]) {
        let mut large = Vec::new();
        for (variant, plan, _) in plans {
            for &(relation, position) in &plan.indices {
                let Stored { table, indices, .. } = &mut self.relations[relation];
                let index = &mut indices[position];
                if large
                    .iter()
                    .any(|&(_, place, _)| place == (relation, position))
                {
                    continue;
                } else if self.settings.threads == 1
                    || table.len() - index.covered < SHARED_INDEXING
                {
                    self.costs.time(variant.rule, || index.catch_up(table));
                } else {
                    let index = std::mem::replace(index, Index::new(index.columns));
                    large.push((variant.rule, (relation, position), Mutex::new(index)));
                }
            }
        }
        let (relations, costs, next) = (&self.relations, &self.costs, AtomicUsize::new(0));
        let build = || {
            while let Some((rule, (relation, _), index)) = large.get(next.fetch_add(1, Relaxed)) {
                costs.time(*rule, || {
                    index.lock().unwrap().catch_up(&relations[*relation].table)
                });
            }
        };
        with_helpers(
            large.len().min(self.settings.threads).saturating_sub(1),
            &build,
            build,
        );
        for (_, (relation, position), index) in large {
            self.relations[relation].indices[position] = index.into_inner().unwrap();
        }
    }

    pub fn run_round(
        &mut self,
        variants: &mut [Variant],
        (stratum, sinks): (&Stratum, &mut [Sink]),
        round: usize,
    ) -> Result<(), RunError> {
        let ready = (variants.iter_mut()).filter_map(|it| self.prepare(it, round).then_some(&*it));
        let (ready, threads) = (Vec::from_iter(ready), self.settings.threads);
        let ready = Vec::from_iter(ready.into_iter().filter_map(|variant| {
            let head = self.program.rules()[variant.rule].relation();
            let sink = stratum.relations.partition_point(|&other| other < head);
            let plan = variant.plan.as_ref()?;
            sinks[sink].expect(self.relations[head].table.len() as f64 + plan.order.cost);
            Some((variant, plan, sink))
        }));
        self.extend_indices(&ready);
        // Tasks for the calling thread, and for any.
        let (mut own, mut free, mut free_work) = (Vec::new(), Vec::new(), 0.0);
        for (variant, plan, sink) in ready {
            let task = |lead| Task {
                rule: variant.rule,
                plan,
                sink: &sinks[sink],
                lead,
            };
            match plan.lead().filter(|_| threads > 1 && variant.is_pure) {
                Some(lead) => {
                    let rows = lead.version.rows(&self.relations[lead.relation]);
                    let shares = (plan.order.cost / SHARED_WORK * 4.0).ceil() as usize;
                    let share = (rows.len()).div_ceil(shares.clamp(1, threads * TASKS_PER_THREAD));
                    free.extend(rows.step_by(share).map(|start| task(start..start + share)));
                    free_work += plan.order.cost;
                }
                None => own.push(task(0..usize::MAX)),
            }
        }
        let shared = Shared {
            relations: &self.relations,
            alarm: self.alarm,
            derived: &self.derived,
        };
        let costs = &self.costs;
        let work = |tasks: &[Task], next: &AtomicUsize, context: &_, scratch: &mut _| {
            while let Some(task) = tasks.get(next.fetch_add(1, Relaxed))
                && !shared.alarm.is_raised()
            {
                costs.charge(task.rule, || task.run(shared, context, scratch));
            }
        };
        let (next, helpers) = (&AtomicUsize::new(0), (free_work / SHARED_WORK) as usize);
        let help = || {
            let context = Context::without_functors(Symbols::default());
            work(&free, next, &context, &mut Scratch::default());
        };
        with_helpers(helpers.min(threads - 1), &help, || {
            work(&own, &AtomicUsize::new(0), self.context, &mut self.scratch);
            work(&free, next, self.context, &mut self.scratch);
        });
        self.alarm.outcome()
    }
}
