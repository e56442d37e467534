//! Takes one stratum through its rounds.

use super::choice::Chooser;
use super::index::Index;
use super::runner::{Scratch, Shared, Task};
use super::sink::Sink;
use super::stored::Stored;
use super::variant::{Plan, SHARED_WORK, Variant};
use super::{Settings, explain};
use crate::context::Context;
use crate::limits::{self, Alarm};
use crate::strata::Stratum;
use crate::{Program, RuleCost, RunError, Symbols};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// So that threads finish together, however uneven the rows are.
const TASKS_PER_THREAD: usize = 16;
/// An index that lacks fewer rows is not worth a thread.
const SHARED_INDEXING: usize = 5000;

pub(super) struct Evaluation<'a> {
    pub relations: Vec<Stored>,
    program: &'a Program,
    context: &'a Context,
    alarm: &'a Alarm,
    settings: Settings<'a>,
    derived: AtomicU64,
    scratch: Scratch,
    costs: Costs,
}

/// By rule, if there is a profile.
struct Costs(Option<Mutex<Vec<RuleCost>>>);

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

impl<'a> Evaluation<'a> {
    pub fn new(
        program: &'a Program,
        relations: Vec<Stored>,
        context: &'a Context,
        alarm: &'a Alarm,
        settings: Settings<'a>,
    ) -> Self {
        let costs = |_| Mutex::new(vec![RuleCost::default(); program.rules().len()]);
        Self {
            relations,
            program,
            context,
            alarm,
            settings,
            derived: AtomicU64::new(0),
            scratch: Scratch::default(),
            costs: Costs(settings.profile.map(costs)),
        }
    }

    pub fn finish(self) -> Vec<Stored> {
        if let Some((profile, costs)) = self.settings.profile.zip(self.costs.0) {
            profile.add(self.program, costs.into_inner().unwrap());
        }
        self.relations
    }

    pub fn derive(&mut self, stratum: &Stratum) -> Result<(), RunError> {
        let (program, relations) = (self.program, &stratum.relations);
        let variants =
            (program.strata().rules_in(stratum)).flat_map(|it| Variant::all_of(program, it));
        let (mut subsumptions, rules): (Vec<_>, Vec<_>) =
            variants.partition(|variant| program.rules()[variant.rule].subsumes);
        let (mut recursive, mut base): (Vec<_>, Vec<_>) = rules
            .into_iter()
            .partition(|variant| variant.delta.is_some());
        let mut choosers = Vec::from_iter(relations.iter().map(|&it| Chooser::of(program, it)));
        let chooses = choosers.iter().any(Option::is_some);
        if base.len() + recursive.len() + subsumptions.len() == 0 && !chooses {
            return Ok(());
        }
        let mut sinks = self.sinks(stratum);
        for (&relation, sink) in relations.iter().zip(&mut sinks) {
            sink.add_table(self.relations[relation].take());
        }
        // Input rows and earlier rules get the first choice.
        let together = if chooses { 1 } else { base.len().max(1) };
        self.accept(stratum, &mut sinks, &mut choosers);
        for variants in base.chunks_mut(together) {
            self.run_round(variants, (stratum, &mut sinks), 1)?;
            self.accept(stratum, &mut sinks, &mut choosers);
        }
        for round in 1.. {
            let has_delta =
                |&&it: &&usize| self.relations[it].delta_start < self.relations[it].table.len();
            let Some(&grown) = relations.iter().find(has_delta) else {
                break;
            };
            if let Some(progress) = self.settings.progress {
                progress(&program.relations[grown].name, self.derived.load(Relaxed));
            }
            if !subsumptions.is_empty() {
                let mut subsumed = self.sinks(stratum);
                self.run_round(&mut subsumptions, (stratum, &mut subsumed), round)?;
                for (&relation, sink) in relations.iter().zip(&mut subsumed) {
                    let rows = sink.take_fresh().filter(|rows| !rows.is_empty());
                    rows.for_each(|rows| self.relations[relation].remove(&rows));
                }
            }
            self.run_round(&mut recursive, (stratum, &mut sinks), round)?;
            for &relation in relations {
                self.relations[relation].delta_start = self.relations[relation].table.len();
            }
            self.accept(stratum, &mut sinks, &mut choosers);
        }
        (relations.iter()).for_each(|&relation| self.relations[relation].compact());
        Ok(())
    }

    fn sinks(&self, stratum: &Stratum) -> Vec<Sink> {
        let sink = |&it: &usize| Sink::new(self.relations[it].table.arity());
        stratum.relations.iter().map(sink).collect()
    }

    /// Moves the new rows from the sinks to the relations.
    fn accept(&mut self, stratum: &Stratum, sinks: &mut [Sink], choosers: &mut [Option<Chooser>]) {
        for ((&relation, sink), chooser) in stratum.relations.iter().zip(sinks).zip(choosers) {
            let (stored, fresh) = (&mut self.relations[relation], sink.take_fresh());
            match chooser {
                Some(it) => {
                    stored.append([it.choose(fresh, &self.context.symbols.borrow())].into_iter())
                }
                None => stored.append(fresh),
            }
        }
    }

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

    fn run_round(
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
