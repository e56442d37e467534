//! Merges the copies of each source loop, and ranks the result.

use crate::model::{Function, Loop, Module, Report};
use loopfacts_facts::is_library;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A loop of the IR, with what holds it.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub facts: &'a Loop,
}

/// The copies that inlining and unswitching made of one source loop. The one that speaks for all is first.
pub(super) struct Entry<'a>(pub Vec<Instance<'a>>);

/// Every loop, in the order of the inputs.
pub(super) fn instances(report: &Report) -> impl Iterator<Item = Instance<'_>> {
    let functions = (report.modules.iter()).flat_map(|module| {
        module
            .functions
            .iter()
            .map(move |function| (module, function))
    });
    functions.flat_map(|(module, function)| {
        function.loops.iter().map(move |facts| Instance {
            module,
            function,
            facts,
        })
    })
}

/// By the time that they took, or else by their estimated cost. Among equals, in source order.
pub(super) fn ranked(report: &Report) -> Vec<Entry<'_>> {
    let mut groups = BTreeMap::<_, Vec<Instance>>::new();
    for (number, instance) in instances(report).enumerate() {
        let key = match &instance.facts.location {
            Some(at) => Ok((&at.path, at.line, at.column, instance.facts.number_at_place)),
            None => Err(number),
        };
        groups.entry(key).or_default().push(instance);
    }
    let mut entries: Vec<Entry> = groups.into_values().map(Entry).collect();
    // The bits of a number from 0 to 1 are in its order.
    let time = |share: Option<f64>| share.unwrap_or_default().to_bits();
    for Entry(copies) in &mut entries {
        copies.sort_by_key(|copy| {
            let promise = (
                time(copy.facts.total_time_share),
                copy.facts.likely_gain,
                copy.is_users(),
                copy.facts.promise(),
            );
            (Reverse(promise), copy.facts.depth)
        });
    }
    entries.sort_by_cached_key(|entry| {
        let cost = entry.0.iter().map(|copy| copy.facts.estimated_cost).max();
        Reverse((time(entry.sum(|facts| facts.time_share)), cost))
    });
    entries
}

impl Entry<'_> {
    /// Over all copies, unless they have no such share.
    pub fn sum(&self, share: fn(&Loop) -> Option<f64>) -> Option<f64> {
        self.0.iter().map(|copy| share(copy.facts)).sum()
    }
}

impl Instance<'_> {
    /// It is neither the standard library's nor the compiler's.
    pub fn is_users(&self) -> bool {
        !self.facts.compiler_made
            && !(self.facts.location.as_ref()).is_some_and(|at| is_library(&at.file))
    }
}
