//! Adds to a module's facts what the optimiser makes of its loops, as they are and once rewritten.

use crate::Pipeline;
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
        functions: &mut [FunctionFacts],
    ) -> Result<(), String> {
        let failed = |cause: &dyn std::fmt::Display| {
            format!("cannot ask the optimiser about its loops: {cause}")
        };
        let planned = self.plan(functions).map_err(|error| failed(&error))?;
        let planned = Vec::from_iter(
            planned
                .into_iter()
                .filter(|each| each.warning.is_none() && each.loops > 0),
        );
        let loops = functions
            .iter()
            .map(|facts| facts.rows(Relation::NaturalLoop).len())
            .sum();
        let mut observe = |plans: Vec<Plan>| match plans.is_empty() {
            true => Ok(Vec::new()),
            false => module
                .observe(plans, loops, optimiser)
                .map_err(|cause| failed(&cause)),
        };
        let untouched = planned.iter().map(|each| Plan {
            function: each.plan.function.clone(),
            steps: Vec::new(),
        });
        let plain = observe(untouched.collect())?;
        let plans = planned.iter().map(|each| each.plan.clone());
        let rewritten = observe(plans.filter(|plan| !plan.steps.is_empty()).collect())?;

        let changed = FxHashMap::from_iter(
            planned
                .iter()
                .map(|each| (&each.plan.function, &each.changed)),
        );
        let mut by_name = FxHashMap::from_iter(
            functions
                .iter_mut()
                .map(|facts| (facts.name().to_owned(), facts)),
        );
        let all = (plain.into_iter().map(|each| (each, false)))
            .chain(rewritten.into_iter().map(|each| (each, true)));
        for (
            Observation {
                function,
                original,
                width,
                interleave,
                remark,
            },
            is_rewritten,
        ) in all
        {
            let (Some(facts), width, interleave) =
                (by_name.get_mut(&function), width.into(), interleave.into())
            else {
                continue;
            };
            facts.add(|rows| match is_rewritten {
                true if changed[&function].contains(&original) => {
                    rows.observed_rewrite(original, width, interleave)
                }
                true => {}
                false => {
                    rows.observed_loop(original, width, interleave);
                    remark
                        .filter(|_| width == 1)
                        .inspect(|text| rows.observed_remark(original, text.as_str()));
                }
            });
        }
        Ok(())
    }
}
