//! Where rules spend their time, and how they were joined.

use crate::{Location, Program};
use std::collections::BTreeMap;
use std::{sync::Mutex, time::Duration};

/// What one rule has cost.
#[derive(Clone, Debug, Default)]
pub struct RuleCost {
    /// Summed over threads. Includes the indices that the rule was first to need.
    pub time: Duration,
    /// The rows that it was first to derive.
    pub rows: u64,
    /// The costliest plan of each branch, and of each atom that a recursion feeds, by the index of
    /// the branch in [`Program::rules`] and that of the atom in its body.
    pub plans: BTreeMap<(usize, Option<usize>), JoinPlan>,
}

/// The order in which the interpreter ran a body.
#[derive(Clone, Debug)]
pub struct JoinPlan {
    /// The work that was expected, in rows read.
    pub cost: f64,
    pub steps: Vec<PlannedStep>,
}

#[derive(Clone, Debug)]
pub struct PlannedStep {
    /// As it is written in the rule.
    pub text: String,
    /// How it finds its rows or values.
    pub method: String,
    /// How many bindings were expected to pass it.
    pub rows: f64,
}

/// Sums the costs of many runs, of any programs, on any threads.
#[derive(Debug, Default)]
pub struct Profile {
    explains: bool,
    costs: Mutex<BTreeMap<(Location, String), RuleCost>>,
}

impl RuleCost {
    pub(crate) fn note_plan(&mut self, variant: (usize, Option<usize>), plan: JoinPlan) {
        if (self.plans.get(&variant)).is_none_or(|known| known.cost < plan.cost) {
            self.plans.insert(variant, plan);
        }
    }
}

impl Profile {
    /// One that keeps plans too, if it `explains`.
    pub fn new(explains: bool) -> Self {
        Self {
            explains,
            ..Self::default()
        }
    }

    pub fn explains(&self) -> bool {
        self.explains
    }

    /// By the place of each rule that ran, and the relation that it derives.
    pub fn costs(&self) -> BTreeMap<(Location, String), RuleCost> {
        self.costs.lock().unwrap().clone()
    }

    /// Adds one run, whose `costs` go by index in [`Program::rules`].
    pub(crate) fn add(&self, program: &Program, costs: Vec<RuleCost>) {
        let mut totals = self.costs.lock().unwrap();
        let costs = program.rules().iter().zip(costs);
        for (rule, cost) in costs.filter(|(_, cost)| !cost.time.is_zero()) {
            let name = program.relations[rule.relation()].name.clone();
            let total = totals.entry((rule.location.clone(), name)).or_default();
            total.time += cost.time;
            total.rows += cost.rows;
            for (variant, plan) in cost.plans {
                total.note_plan(variant, plan);
            }
        }
    }
}
