//! Takes one stratum through its rounds.

use super::Settings;
use super::choice::Chooser;
use super::equivalence::Classes;
use super::round::Costs;
use super::runner::Scratch;
use super::sink::Sink;
use super::stored::Stored;
use super::variant::Variant;
use crate::context::Context;
use crate::ir::Purpose;
use crate::limits::Alarm;
use crate::strata::Stratum;
use crate::{Program, RuleCost, RunError, Table};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) struct Evaluation<'a> {
    pub relations: Vec<Stored>,
    pub program: &'a Program,
    pub context: &'a Context,
    pub alarm: &'a Alarm,
    pub settings: Settings<'a>,
    pub derived: AtomicU64,
    pub scratch: Scratch,
    pub costs: Costs,
}

/// What becomes of the new rows of a relation.
enum Intake<'a> {
    Whole,
    Chosen(Chooser<'a>),
    Closed(Classes),
}

impl<'a> Intake<'a> {
    fn of(program: &'a Program, relation: usize) -> Self {
        let mut rules = program.strata().rules_of[relation].iter();
        match Chooser::of(program, relation) {
            Some(chooser) => Self::Chosen(chooser),
            None if rules.any(|&it| program.rules()[it].purpose == Purpose::Equivalence) => {
                Self::Closed(Classes::default())
            }
            None => Self::Whole,
        }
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
        let mut intakes = Vec::from_iter(relations.iter().map(|&it| Intake::of(program, it)));
        let (mut base, mut recursive, mut subsumptions) = (Vec::new(), Vec::new(), Vec::new());
        for (&relation, intake) in relations.iter().zip(&intakes) {
            let rules = [
                &program.strata().rules_of,
                &program.strata().subsumptions_of,
            ];
            for &rule in rules.into_iter().flat_map(|lists| &lists[relation]) {
                for variant in Variant::all_of(program, rule) {
                    match (program.rules()[rule].purpose, intake) {
                        (Purpose::Equivalence, Intake::Closed(_)) => {}
                        (Purpose::Subsumption, _) => subsumptions.push(variant),
                        _ if variant.delta.is_some() => recursive.push(variant),
                        _ => base.push(variant),
                    }
                }
            }
        }
        let chooses = intakes.iter().any(|it| matches!(it, Intake::Chosen(_)));
        if program.strata().rules_in(stratum).next().is_none() && !chooses {
            return Ok(());
        }
        let mut sinks = self.sinks(stratum);
        for (&relation, sink) in relations.iter().zip(&mut sinks) {
            sink.add_table(self.relations[relation].take());
        }
        // Input rows and earlier rules get the first choice.
        let together = if chooses { 1 } else { base.len().max(1) };
        self.accept(stratum, &mut sinks, &mut intakes)?;
        for variants in base.chunks_mut(together) {
            self.run_round(variants, (stratum, &mut sinks), 1)?;
            self.accept(stratum, &mut sinks, &mut intakes)?;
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
            self.accept(stratum, &mut sinks, &mut intakes)?;
        }
        (relations.iter()).for_each(|&relation| self.relations[relation].compact());
        Ok(())
    }

    fn sinks(&self, stratum: &Stratum) -> Vec<Sink> {
        let sink = |&it: &usize| Sink::new(self.relations[it].table.arity());
        stratum.relations.iter().map(sink).collect()
    }

    /// Moves the new rows from the sinks to the relations.
    fn accept(
        &mut self,
        stratum: &Stratum,
        sinks: &mut [Sink],
        intakes: &mut [Intake],
    ) -> Result<(), RunError> {
        for ((&relation, sink), intake) in stratum.relations.iter().zip(sinks).zip(intakes) {
            let (stored, fresh) = (&mut self.relations[relation], sink.take_fresh());
            match intake {
                Intake::Whole => stored.append(fresh),
                Intake::Chosen(chooser) => {
                    stored.append([chooser.choose(fresh, &self.context.symbols.borrow())])
                }
                Intake::Closed(classes) => {
                    let may_grow = |rows: usize| {
                        let derived = self.derived.fetch_add(rows as u64, Relaxed) + rows as u64;
                        self.alarm.admits(derived, self.context)
                    };
                    let mut pairs = Table::new(2);
                    for rows in fresh {
                        (rows.rows())
                            .for_each(|row| classes.unite([row[0], row[1]], &mut pairs, &may_grow));
                    }
                    stored.append([pairs]);
                }
            }
        }
        self.alarm.outcome()
    }
}
