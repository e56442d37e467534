//! Reads the `plan_` relations into typed steps. It decides nothing.

/// The bounds of both extents in each row of a `plan_..._apart` relation, in the order of the groups.
macro_rules! extents {
    ($table:expr, $rows:expr) => {{
        let mut pairs = $rows.to_vec();
        pairs.sort_unstable_by_key(|row| (row.first, row.second));
        let extents = pairs.into_iter().map(|row| {
            Some([
                [$table.get(row.first_low)?, $table.get(row.first_high)?],
                [$table.get(row.second_low)?, $table.get(row.second_high)?],
            ])
        });
        extents.collect::<Option<Vec<[[Expr; 2]; 2]>>>()
    }};
}

mod reorder;
mod runs;

use crate::rows::{PlanSplit, PlanWidenIn};
use crate::{Analysis, tables};
use loopfacts_datalog::Cell;
use loopfacts_facts::expr::{Expr, Expressions, RecipeBuilder};
use loopfacts_facts::plan::{
    FixedCondition, Recipe, Split, Step, Target, Unwrapped, Version, WidenGuard,
};
use loopfacts_facts::{Block, Loop, Thing, Value};
use std::collections::BTreeMap;

tables! {
    Plans {
        plan_load, plan_require_before, plan_require, plan_apart, plan_group, plan_fix, plan_unwrap,
        plan_split, plan_split_end, plan_split_fix,
        plan_widen, plan_widen_in, plan_widen_keep, plan_widen_fix,
        plan_reorder, plan_reorder_if, plan_reorder_require, plan_reorder_rows, plan_reorder_load,
        plan_reorder_apart, plan_reorder_group, plan_sink, plan_pass, plan_dead_edge, plan_hoist, plan_wide_copy,
        plan_runs, plan_runs_remaining, plan_runs_load, plan_runs_probe, plan_runs_root,
        plan_run, plan_run_limit, plan_run_fix, plan_run_induction, plan_run_apart, plan_run_group,
    }
}

/// The relations that [`Analysis::steps`] reads.
pub const PLAN_RELATIONS: &[&str] = Plans::NAMES;

/// The `plan_` relations hold an expression that no recipe can compute. Only edited rules do that.
#[derive(Debug, thiserror::Error)]
#[error("the rules planned a run-time check that cannot be computed in 64 bits")]
pub struct UncomputablePlan;

fn index(id: Cell) -> u32 {
    Thing::split(id).1.0
}

fn fixed(condition: Cell, outcome: i64) -> FixedCondition {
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

type Separation = (Vec<Vec<Value>>, Vec<(usize, usize)>);

/// The accesses of each group, and the pairs of groups by their positions.
fn separation(
    members: impl Iterator<Item = (Cell, Cell)>,
    pairs: impl Iterator<Item = (Cell, Cell)>,
) -> Option<Separation> {
    let mut groups = BTreeMap::<Cell, Vec<Value>>::new();
    for (group, access) in members {
        groups.entry(group).or_default().push(Value(index(access)));
    }
    let position = |group| groups.keys().position(|&known| known == group);
    let pairs = pairs.map(|(first, second)| position(first).zip(position(second)));
    let mut disjoint: Vec<(usize, usize)> = pairs.collect::<Option<_>>()?;
    disjoint.sort_unstable();
    Some((groups.into_values().collect(), disjoint))
}

impl Analysis<'_> {
    /// The steps for each function that has any, by its index in the batch.
    pub fn steps(&self) -> Result<BTreeMap<u32, Vec<Step>>, UncomputablePlan> {
        self.computable_steps().ok_or(UncomputablePlan)
    }

    fn computable_steps(&self) -> Option<BTreeMap<u32, Vec<Step>>> {
        let (plans, table) = (Plans::read(self), &mut *self.arithmetic.table());
        let copies = self.arithmetic.copies.borrow();
        let mut functions = BTreeMap::<u32, Vec<Step>>::new();
        let mut add = |id, step: &mut dyn FnMut(Target) -> Option<Step>| {
            let (function, target) = copies.target(id)?;
            functions.entry(function).or_default().push(step(target)?);
            Some(())
        };
        for row in plans.plan_widen_in.all() {
            add(row.r#loop, &mut |target| plans.widening(table, target, row))?;
        }
        for rows in (plans.plan_require.all()).chunk_by(|one, next| one.root == next.root) {
            let root = rows[0].root;
            add(root, &mut |target| plans.version(table, target, root))?;
        }
        for row in plans.plan_split.all() {
            add(row.r#loop, &mut |target| plans.split(table, target, row))?;
        }
        for row in plans.plan_runs.all() {
            add(row.r#loop, &mut |target| plans.runs(table, target, row))?;
        }
        for row in plans.plan_reorder.all() {
            add(row.root, &mut |target| plans.reorder(table, target, row))?;
        }
        for row in plans.plan_wide_copy.all() {
            add(row.r#loop, &mut |target| Some(Step::WideCopy(target)))?;
        }
        // A copy comes after the step that makes it. Loops ascend from outer to inner, and the sort
        // keeps the order of the kinds.
        for steps in functions.values_mut() {
            steps.sort_by(|one, other| one.target().cmp(other.target()));
        }
        Some(functions)
    }
}

impl Plans<'_> {
    fn version(&self, table: &mut Expressions, target: Target, root: Cell) -> Option<Step> {
        let members = self.plan_group.of([root]).iter();
        let pairs = self.plan_apart.of([root]).iter();
        let (groups, disjoint) = separation(
            members.map(|row| (row.group, row.access)),
            pairs.map(|row| (row.first, row.second)),
        )?;
        let fixes = self.plan_fix.of([root]).iter();
        let indexes = self.plan_unwrap.of([root]).iter().map(|row| Unwrapped {
            index: Value(index(row.index)),
            within: Loop(index(row.r#loop)),
            step: row.step,
        });
        Some(Step::Version(Version {
            unwrapped: indexes.collect(),
            target,
            precondition: self.precondition(table, root)?,
            fixed: fixes.map(|row| fixed(row.condition, row.outcome)).collect(),
            groups,
            disjoint,
        }))
    }

    fn precondition(&self, table: &mut Expressions, root: Cell) -> Option<Recipe> {
        let mut stages = Vec::new();
        for row in self.plan_load.of([root]) {
            let before = self.plan_require_before.of([root, row.load]).iter();
            let before = conditions(table, before.map(|each| each.condition))?;
            let (variable, offset) = (table.get(row.variable)?, table.get(row.offset)?);
            stages.push((before, variable, row.base, offset));
        }
        let late = self.plan_require.of([root]).iter();
        let late = conditions(table, late.map(|row| row.condition))?;
        let extents = extents!(table, self.plan_apart.of([root]))?;

        let mut recipe = RecipeBuilder::new(table);
        for (before, variable, base, offset) in stages {
            (before.into_iter()).try_for_each(|condition| recipe.require(condition))?;
            recipe.load(variable, base, offset)?;
        }
        (late.into_iter()).try_for_each(|condition| recipe.require(condition))?;
        (extents.into_iter()).try_for_each(|[one, other]| recipe.require_apart(one, other))?;
        Some(recipe.finish())
    }

    fn split(&self, table: &mut Expressions, target: Target, row: &PlanSplit) -> Option<Step> {
        let fixed_in = |copy: &str| {
            let rows = self.plan_split_fix.of([row.r#loop]).iter();
            let rows = rows.filter(|each| each.copy == copy);
            Vec::from_iter(rows.map(|each| fixed(each.condition, each.outcome)))
        };
        let end = match self.plan_split_end.get([row.r#loop]) {
            Some(end) => {
                let end = table.get(end.end)?;
                Some(RecipeBuilder::new(table).finish_with(end)?)
            }
            None => None,
        };
        Some(Step::Split(Split {
            target,
            first: row.first.try_into().ok()?,
            end,
            fixed_first: fixed_in("first"),
            fixed_middle: fixed_in("middle"),
        }))
    }

    fn widening(&self, table: &mut Expressions, target: Target, row: &PlanWidenIn) -> Option<Step> {
        let key = [row.r#loop, row.guard];
        let required = self.plan_widen.of(key).iter().map(|each| each.condition);
        let required = conditions(table, required)?;
        let mut recipe = RecipeBuilder::new(table);
        (required.into_iter()).try_for_each(|condition| recipe.require(condition))?;
        let (kept, fixes) = (self.plan_widen_keep.of(key), self.plan_widen_fix.of(key));
        Some(Step::WidenGuard(WidenGuard {
            target,
            guard: Value(index(row.guard)),
            block: Block(index(row.block)),
            precondition: recipe.finish(),
            kept: kept.iter().map(|each| Value(index(each.test))).collect(),
            fixed: Vec::from_iter(fixes.iter().map(|each| fixed(each.condition, each.outcome))),
        }))
    }
}
