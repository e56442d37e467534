//! Reads the `plan_` relations into typed steps. It decides nothing.

use crate::Analysis;
use loopfacts_datalog::Cell;
use loopfacts_facts::expr::{Expr, Expressions, RecipeBuilder};
use loopfacts_facts::plan::{FixedCondition, Recipe, Split, Step, Version, WidenGuard};
use loopfacts_facts::{Block, Loop, Thing, Value};
use std::collections::BTreeMap;

/// The relations that [`Analysis::steps`] reads.
pub const PLAN_RELATIONS: &[&str] = &[
    "plan_load",
    "plan_require_before",
    "plan_require",
    "plan_apart",
    "plan_group",
    "plan_fix",
    "plan_split",
    "plan_split_end",
    "plan_split_fix",
    "plan_widen",
    "plan_widen_in",
    "plan_widen_keep",
    "plan_widen_fix",
];

/// The `plan_` relations hold an expression that no recipe can compute. Only edited rules do that.
#[derive(Debug, thiserror::Error)]
#[error("the rules planned a run-time check that cannot be computed in 64 bits")]
pub struct UncomputablePlan;

/// A relation's rows by their first cell, the loop, each list in order.
struct ByLoop<const N: usize>(BTreeMap<Cell, Vec<[Cell; N]>>);

impl<const N: usize> ByLoop<N> {
    fn read(analysis: &Analysis, name: &str) -> Self {
        let mut groups = BTreeMap::<Cell, Vec<[Cell; N]>>::new();
        analysis
            .rows(name)
            .for_each(|row: [Cell; N]| groups.entry(row[0]).or_default().push(row));
        groups.values_mut().for_each(|rows| rows.sort_unstable());
        ByLoop(groups)
    }

    fn of(&self, target: Cell) -> impl Iterator<Item = [Cell; N]> + Clone {
        self.0.get(&target).into_iter().flatten().copied()
    }
}

fn index(id: Cell) -> u32 {
    Thing::split(id).1.0
}

fn fixed(condition: Cell, outcome: Cell) -> FixedCondition {
    FixedCondition {
        condition: Value(index(condition)),
        outcome: outcome != 0,
    }
}

/// Ordered by content, so that both engines give the same recipe.
fn conditions(table: &Expressions, cells: impl Iterator<Item = Cell>) -> Option<Vec<Expr>> {
    let mut conditions: Vec<Expr> = cells.map(|cell| table.get(cell)).collect::<Option<_>>()?;
    conditions.retain(|&condition| table.range(condition).low < 0);
    conditions.sort_by_key(|&condition| table.rank(condition));
    Some(conditions)
}

impl Analysis<'_> {
    /// The steps for each function that has any, by its index in the batch.
    pub fn steps(&self) -> Result<BTreeMap<u32, Vec<Step>>, UncomputablePlan> {
        let table = &mut *self.arithmetic.table();
        let kinds = [
            self.widenings(table),
            self.versions(table),
            self.splits(table),
        ];
        let mut steps: Vec<(Cell, Step)> = kinds
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .ok_or(UncomputablePlan)?
            .concat();
        // Loops ascend from outer to inner, and the sort keeps the order of the kinds.
        steps.sort_by_key(|(target, _)| *target);
        let mut functions = BTreeMap::<u32, Vec<Step>>::new();
        for (target, step) in steps {
            functions
                .entry(Thing::split(target).0)
                .or_default()
                .push(step);
        }
        Ok(functions)
    }

    fn versions(&self, table: &mut Expressions) -> Option<Vec<(Cell, Step)>> {
        let precondition = Precondition {
            loads: ByLoop::read(self, "plan_load"),
            early: ByLoop::read(self, "plan_require_before"),
            late: ByLoop::read(self, "plan_require"),
            apart: ByLoop::read(self, "plan_apart"),
        };
        let (members, fixes) = (
            ByLoop::read(self, "plan_group"),
            ByLoop::read(self, "plan_fix"),
        );
        let steps = precondition.late.0.keys().map(|&root| {
            let mut groups = BTreeMap::<Cell, Vec<Value>>::new();
            members.of(root).for_each(|[_, group, access]| {
                groups.entry(group).or_default().push(Value(index(access)))
            });
            let position = |group| groups.keys().position(|&known| known == group);
            let pairs = precondition
                .apart
                .of(root)
                .map(|[_, first, _, _, second, _, _]| position(first).zip(position(second)));
            let mut disjoint: Vec<(usize, usize)> = pairs.collect::<Option<_>>()?;
            disjoint.sort_unstable();
            let version = Version {
                target: Loop(index(root)),
                precondition: precondition.recipe(table, root)?,
                fixed: fixes
                    .of(root)
                    .map(|[_, condition, outcome]| fixed(condition, outcome))
                    .collect(),
                groups: groups.into_values().collect(),
                disjoint,
            };
            Some((root, Step::Version(version)))
        });
        steps.collect()
    }

    fn splits(&self, table: &mut Expressions) -> Option<Vec<(Cell, Step)>> {
        let (ends, fixes) = (
            ByLoop::read(self, "plan_split_end"),
            ByLoop::read(self, "plan_split_fix"),
        );
        let steps = self.rows("plan_split").map(|[target, first]| {
            let fixed_in = |wanted: &str| {
                let rows = fixes
                    .of(target)
                    .filter(|&[_, copy, _, _]| self.text(copy) == wanted);
                rows.map(|[_, _, condition, outcome]| fixed(condition, outcome))
                    .collect()
            };
            let end = match ends.of(target).next() {
                Some([_, end]) => Some(
                    table
                        .get(end)
                        .and_then(|end| RecipeBuilder::new(table).finish_with(end))?,
                ),
                None => None,
            };
            let split = Split {
                target: Loop(index(target)),
                first: first.try_into().ok()?,
                end,
                fixed_first: fixed_in("first"),
                fixed_middle: fixed_in("middle"),
            };
            Some((target, Step::Split(split)))
        });
        steps.collect()
    }

    fn widenings(&self, table: &mut Expressions) -> Option<Vec<(Cell, Step)>> {
        let (tests, places) = (
            ByLoop::read(self, "plan_widen"),
            ByLoop::read(self, "plan_widen_in"),
        );
        let (kept, fixes) = (
            ByLoop::read(self, "plan_widen_keep"),
            ByLoop::read(self, "plan_widen_fix"),
        );
        let steps = places.0.values().flatten().map(|&[target, guard, block]| {
            let required = conditions(
                table,
                tests
                    .of(target)
                    .filter(|row| row[1] == guard)
                    .map(|[_, _, test]| test),
            )?;
            let mut recipe = RecipeBuilder::new(table);
            required
                .into_iter()
                .try_for_each(|condition| recipe.require(condition))?;
            let fixes = fixes.of(target).filter(|row| row[1] == guard);
            let widening = WidenGuard {
                target: Loop(index(target)),
                guard: Value(index(guard)),
                block: Block(index(block)),
                precondition: recipe.finish(),
                kept: kept
                    .of(target)
                    .filter(|row| row[1] == guard)
                    .map(|[_, _, _, test]| Value(index(test)))
                    .collect(),
                fixed: fixes
                    .map(|[_, _, condition, outcome]| fixed(condition, outcome))
                    .collect(),
            };
            Some((target, Step::WidenGuard(widening)))
        });
        steps.collect()
    }
}

/// The relations that make up the preconditions of fast copies.
struct Precondition {
    loads: ByLoop<5>,
    early: ByLoop<3>,
    late: ByLoop<2>,
    apart: ByLoop<7>,
}

impl Precondition {
    fn recipe(&self, table: &mut Expressions, root: Cell) -> Option<Recipe> {
        let mut stages = Vec::new();
        for [_, load, variable, base, offset] in self.loads.of(root) {
            let before = conditions(
                table,
                self.early
                    .of(root)
                    .filter(|row| row[1] == load)
                    .map(|[_, _, test]| test),
            )?;
            stages.push((before, table.get(variable)?, base, table.get(offset)?));
        }
        let late = conditions(table, self.late.of(root).map(|[_, condition]| condition))?;
        let mut pairs: Vec<[Cell; 7]> = self.apart.of(root).collect();
        pairs.sort_unstable_by_key(|row| (row[1], row[4]));
        let extents = pairs
            .into_iter()
            .map(|[_, _, low, high, _, other_low, other_high]| {
                Some([
                    [table.get(low)?, table.get(high)?],
                    [table.get(other_low)?, table.get(other_high)?],
                ])
            });
        let extents: Vec<[[Expr; 2]; 2]> = extents.collect::<Option<_>>()?;

        let mut recipe = RecipeBuilder::new(table);
        for (before, variable, base, offset) in stages {
            before
                .into_iter()
                .try_for_each(|condition| recipe.require(condition))?;
            recipe.load(variable, base, offset)?;
        }
        late.into_iter()
            .try_for_each(|condition| recipe.require(condition))?;
        extents
            .into_iter()
            .try_for_each(|[first, second]| recipe.require_apart(first, second))?;
        Some(recipe.finish())
    }
}
