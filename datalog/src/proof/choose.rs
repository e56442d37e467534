//! Picks one well-founded derivation for each row.
//!
//! Within a stratum, a row's height is the round in which bottom-up evaluation first derives it.
//! The derivation chosen has that height, so its premises are lower and no proof is circular.

use super::facts::{Facts, RowId};
use super::search::Attempt;
use crate::Cell;
use crate::ir::{Action, Term};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, collections::BinaryHeap};

/// A rule, by index, and a way through its body.
pub(super) type Instance = (usize, Attempt);

type ByHead = FxHashMap<Vec<Cell>, Vec<Attempt>>;

#[derive(Default)]
pub(super) struct Choices {
    /// By row, its height and its derivation. An input row has none.
    chosen: FxHashMap<RowId, (usize, Option<Instance>)>,
    /// By rule and the head cells that its atoms bind, the ways to each head row. A rule that
    /// computes its head is thus run once, and not once for each row.
    found: FxHashMap<(usize, Vec<Cell>), ByHead>,
}

/// The rows of one stratum that a row may rest on, and that have no derivation yet.
#[derive(Default)]
struct Cone {
    instances: FxHashMap<RowId, Vec<Instance>>,
    /// By row, the instances that use it.
    users: FxHashMap<RowId, Vec<(RowId, usize)>>,
    ready: BinaryHeap<Reverse<(usize, RowId)>>,
}

fn recursive_premises(facts: &Facts, row: RowId, attempt: &Attempt) -> Vec<RowId> {
    let stratum_of = &facts.program.strata().stratum_of;
    attempt
        .rows
        .iter()
        .flatten()
        .copied()
        .filter(|premise| stratum_of[premise.0] == stratum_of[row.0])
        .collect()
}

impl Choices {
    pub fn derivation(&mut self, facts: &Facts, row: RowId) -> Option<Instance> {
        if !self.chosen.contains_key(&row) {
            let cone = self.explore(facts, row);
            self.settle(facts, cone);
        }
        self.chosen[&row].1.clone()
    }

    fn instances(&mut self, facts: &Facts, row: RowId) -> Vec<Instance> {
        let cells = facts.row(row).cells;
        let mut instances = Vec::new();
        for &index in facts.program.strata().rules_of[row.0]
            .iter()
            .filter(|_| !facts.given.contains(&row))
        {
            let rule = &facts.program.rules()[index];
            let is_joined = |term: &Term| {
                rule.body.iter().any(
                    |step| matches!(&step.action, Action::Join(atom) if atom.terms.contains(term)),
                )
            };
            let mut known = rule
                .head
                .terms
                .iter()
                .zip(&cells)
                .filter(|(term, _)| term.variable().is_none() || is_joined(term));
            let mut start = Attempt::new(rule.variables.len(), &rule.body);
            if !known.all(|(&term, &cell)| start.unify(term, cell)) {
                continue;
            }
            let by_head = self
                .found
                .entry((index, start.cells.clone()))
                .or_insert_with(|| {
                    let mut by_head = ByHead::default();
                    for attempt in facts.solve(&rule.body, start) {
                        by_head
                            .entry(
                                attempt
                                    .pattern(&rule.head)
                                    .cells
                                    .into_iter()
                                    .flatten()
                                    .collect(),
                            )
                            .or_default()
                            .push(attempt);
                    }
                    by_head
                });
            instances.extend(
                by_head
                    .remove(&cells)
                    .into_iter()
                    .flatten()
                    .map(|attempt| (index, attempt)),
            );
        }
        instances
    }

    /// The height that an instance gives its row, once all its premises have one.
    fn height(&self, facts: &Facts, row: RowId, attempt: &Attempt) -> Option<usize> {
        recursive_premises(facts, row, attempt)
            .iter()
            .try_fold(1, |height, premise| {
                Some(height.max(self.chosen.get(premise)?.0 + 1))
            })
    }

    fn explore(&mut self, facts: &Facts, root: RowId) -> Cone {
        let mut cone = Cone::default();
        let mut open = vec![root];
        while let Some(row) = open.pop() {
            if self.chosen.contains_key(&row) || cone.instances.contains_key(&row) {
                continue;
            }
            let instances = self.instances(facts, row);
            let heights = instances
                .iter()
                .filter_map(|(_, attempt)| self.height(facts, row, attempt));
            let lowest = if instances.is_empty() {
                Some(0)
            } else {
                heights.min()
            };
            cone.ready
                .extend(lowest.map(|height| Reverse((height, row))));
            // Nothing is lower than a derivation from earlier strata alone.
            for (index, (_, attempt)) in instances.iter().enumerate().filter(|_| lowest != Some(1))
            {
                for premise in recursive_premises(facts, row, attempt) {
                    cone.users.entry(premise).or_default().push((row, index));
                    open.push(premise);
                }
            }
            cone.instances.insert(row, instances);
        }
        cone
    }

    fn settle(&mut self, facts: &Facts, mut cone: Cone) {
        while let Some(Reverse((height, row))) = cone.ready.pop().or_else(|| cone.unfounded(facts))
        {
            let Some(instances) = cone.instances.remove(&row) else {
                continue;
            };
            let lowest = instances
                .into_iter()
                .filter(|(_, attempt)| self.height(facts, row, attempt) == Some(height));
            let least = lowest.min_by(|left, right| {
                left.0.cmp(&right.0).then_with(|| {
                    facts.compare_attempts(&facts.program.rules()[left.0], &left.1, &right.1)
                })
            });
            self.chosen.insert(row, (height, least));
            for (user, index) in cone.users.remove(&row).into_iter().flatten() {
                let height = cone
                    .instances
                    .get(&user)
                    .and_then(|instances| self.height(facts, user, &instances[index].1));
                cone.ready
                    .extend(height.map(|height| Reverse((height, user))));
            }
        }
    }
}

impl Cone {
    /// Rows that only support each other must include an input row; this takes the least.
    fn unfounded(&self, facts: &Facts) -> Option<Reverse<(usize, RowId)>> {
        let is_derived = |row: &RowId| !facts.program.relations[row.0].is_input();
        let least = self.instances.keys().min_by(|left, right| {
            is_derived(left)
                .cmp(&is_derived(right))
                .then_with(|| facts.compare_rows(**left, **right))
        });
        least.map(|&row| Reverse((0, row)))
    }
}
