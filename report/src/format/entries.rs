//! Merges the copies of each source loop, and ranks the result.

use crate::model::{Function, Loop, Module, Report};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A loop of the IR, with what holds it.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub facts: &'a Loop,
}

/// The copies that inlining and unswitching made of one source loop. The most promising is first.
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

/// Likeliest gain first; among equals, in source order.
pub(super) fn ranked(report: &Report) -> Vec<Entry<'_>> {
    let mut groups = BTreeMap::<_, Vec<Instance>>::new();
    for (number, instance) in instances(report).enumerate() {
        let key = match &instance.facts.location {
            Some(at) => Ok((&at.path, at.line, at.column, instance.depth_at_one_place())),
            None => Err(number),
        };
        groups.entry(key).or_default().push(instance);
    }
    let mut entries: Vec<Entry> = groups.into_values().map(Entry).collect();
    for entry in &mut entries {
        entry
            .0
            .sort_by_key(|instance| (Reverse(instance.promise()), instance.facts.depth));
    }
    entries.sort_by_key(|entry| Reverse(entry.0[0].promise()));
    entries
}

impl Instance<'_> {
    pub fn is_in_library(&self) -> bool {
        (self.facts.location.as_ref()).is_some_and(|at| loopfacts_names::is_library(&at.file))
    }

    fn promise(&self) -> impl Ord + use<> {
        let own = self.facts.promise();
        (self.facts.likely_gain, !self.is_in_library(), own)
    }

    /// The loops of a nest in one macro or library call share a position, and are still distinct.
    fn depth_at_one_place(&self) -> usize {
        let parent = |inner: &&Loop| {
            let header = inner.parent.as_ref()?;
            self.function
                .loops
                .iter()
                .find(|each| each.header == *header)
        };
        let around = std::iter::successors(Some(self.facts), parent);
        around
            .filter(|each| each.location == self.facts.location)
            .count()
    }
}
