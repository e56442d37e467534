//! Takes one stratum through its rounds.

use super::runner::{Scratch, Shared, Task};
use super::sink::Sink;
use super::stored::Stored;
use super::variant::{SHARED_WORK, Variant};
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

impl Costs {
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
        let program = self.program;
        let variants =
            (program.strata().rules_in(stratum)).flat_map(|it| Variant::all_of(program, it));
        let (mut recursive, mut base): (Vec<_>, Vec<_>) =
            variants.partition(|variant| variant.delta.is_some());
        if recursive.is_empty() && base.is_empty() {
            return Ok(());
        }
        let sink = |&relation: &usize| {
            let input = self.relations[relation].take();
            let sink = Sink::new(input.arity(), self.settings.threads);
            sink.add_table(input);
            sink
        };
        let mut sinks = Vec::from_iter(stratum.relations.iter().map(sink));
        let mut variants = &mut base;
        for round in 1.. {
            self.run_round(variants, (stratum, &sinks), round)?;
            let mut grown = None;
            for (&relation, sink) in stratum.relations.iter().zip(&mut sinks) {
                let stored = &mut self.relations[relation];
                stored.advance(sink.take_fresh());
                grown = grown.or((stored.delta_start < stored.table.len()).then_some(relation));
            }
            if let Some((progress, relation)) = self.settings.progress.zip(grown) {
                progress(
                    &program.relations[relation].name,
                    self.derived.load(Relaxed),
                );
            }
            if grown.is_none() || recursive.is_empty() {
                break;
            }
            variants = &mut recursive;
        }
        Ok(())
    }

    /// Plans a variant and builds its indices. False if it can derive nothing in this round.
    fn prepare(&mut self, variant: &mut Variant, round: usize) -> bool {
        let (program, relations, mut is_new) = (self.program, &mut self.relations, None);
        self.costs.charge(variant.rule, || {
            is_new = variant.prepare(program, relations, (round, self.settings.threads));
            let plan = variant.plan.iter().filter(|_| is_new.is_some());
            for &(relation, position) in plan.flat_map(|plan| &plan.indices) {
                let Stored { table, indices, .. } = &mut relations[relation];
                indices[position].catch_up(table);
            }
            0
        });
        if let (Some(true), Some(costs), Some(plan)) = (is_new, &self.costs.0, &variant.plan)
            && self.settings.profile.is_some_and(|it| it.explains())
        {
            let text = explain::plan(program, &program.rules()[variant.rule], plan, relations);
            costs.lock().unwrap()[variant.rule].note_plan((variant.rule, variant.delta), text);
        }
        is_new.is_some()
    }

    fn run_round(
        &mut self,
        variants: &mut [Variant],
        (stratum, sinks): (&Stratum, &[Sink]),
        round: usize,
    ) -> Result<(), RunError> {
        let ready = (variants.iter_mut()).filter_map(|it| self.prepare(it, round).then_some(&*it));
        let (ready, threads) = (Vec::from_iter(ready), self.settings.threads);
        // Tasks for the calling thread, and for any.
        let (mut own, mut free, mut free_work) = (Vec::new(), Vec::new(), 0.0);
        for variant in ready {
            let Some(plan) = &variant.plan else { continue };
            let head = self.program.rules()[variant.rule].relation();
            let task = |lead| Task {
                rule: variant.rule,
                plan,
                sink: &sinks[stratum.relations.partition_point(|&other| other < head)],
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
        std::thread::scope(|scope| {
            for _ in 0..helpers.min(threads - 1) {
                let help = || {
                    let context = Context::without_functors(Symbols::default());
                    work(&free, next, &context, &mut Scratch::default());
                };
                // If it cannot start, the others do its share.
                limits::rule_thread().spawn_scoped(scope, help).ok();
            }
            work(&own, &AtomicUsize::new(0), self.context, &mut self.scratch);
            work(&free, next, self.context, &mut self.scratch);
        });
        self.alarm.outcome()
    }
}
