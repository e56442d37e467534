//! Adds to a module's facts what the optimiser makes of its loops, as they are and once rewritten.

use crate::Pipeline;
use crate::rewrite::Planned;
use loopfacts_facts::plan::Plan;
use loopfacts_facts::{FunctionFacts, Relation};
use loopfacts_worker::{Observation, Opened, Optimiser};
use rustc_hash::FxHashMap;

impl Pipeline {
    /// The error is a warning: the verdicts stand without observations.
    pub(crate) fn observe(
        &self,
        module: &mut Opened,
        optimiser: Optimiser,
        functions: &mut [&mut FunctionFacts],
    ) -> Result<(), String> {
        let failed = |cause: &dyn std::fmt::Display| {
            format!("cannot ask the optimiser about its loops: {cause}")
        };
        let loops_in = |facts: &FunctionFacts| facts.rows(Relation::NaturalLoop).len();
        let loops = functions.iter().map(|facts| loops_in(facts)).sum();
        let mut observe = |plans: Vec<Plan>| match plans.is_empty() {
            true => Ok(Vec::new()),
            false => (module.observe(plans, loops, optimiser)).map_err(|cause| failed(&cause)),
        };

        let is_analysed = |facts: &&&mut FunctionFacts| {
            loops_in(facts) > 0 && !loopfacts_rules::size(facts).exceeds(self.size_limits)
        };
        let untouched = functions.iter().filter(is_analysed).map(|facts| Plan {
            function: facts.name().to_owned(),
            steps: Vec::new(),
        });
        record(observe(untouched.collect())?, functions, None);

        // What is tried depends on what the optimiser has just done.
        let planned = self.plan(functions.iter().map(|facts| &**facts));
        let planned = planned.map_err(|error| failed(&error))?;
        let plans = planned.iter().map(|each| each.plan.clone());
        let rewritten = observe(plans.filter(|plan| !plan.steps.is_empty()).collect())?;
        record(rewritten, functions, Some(&planned));
        Ok(())
    }
}

/// `planned` has an entry for each function, if they were rewritten first.
fn record(
    observations: Vec<Observation>,
    functions: &mut [&mut FunctionFacts],
    planned: Option<&[Planned]>,
) {
    let names = functions.iter().map(|facts| facts.name().to_owned());
    let positions: FxHashMap<String, usize> = names.zip(0..).collect();
    for seen in observations {
        let Some(&at) = positions.get(&seen.function) else {
            continue;
        };
        let (id, width, interleave) = (seen.original, seen.width.into(), seen.interleave.into());
        if planned.is_some_and(|planned| !planned[at].changed.contains(&id)) {
            continue;
        }
        functions[at].add(|rows| {
            match planned {
                Some(_) => rows.observed_rewrite(id, width, interleave),
                None => rows.observed_loop(id, width, interleave),
            }
            if let Some(size) = seen.size {
                rows.observed_size(id, planned.is_some().into(), size.into());
            }
            if let (Some(text), 1, None) = (&seen.remark, width, planned) {
                rows.observed_remark(id, text.as_str());
            }
        });
    }
}
