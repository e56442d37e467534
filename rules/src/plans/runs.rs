//! Reads the plan of a loop that is split into runs.

use super::{Plans, fixed, index, separation};
use crate::rows::PlanRuns;
use loopfacts_datalog::Cell;
use loopfacts_facts::Value;
use loopfacts_facts::expr::{Expr, Expressions, RecipeBuilder};
use loopfacts_facts::plan::{Induction, Probe, Run, Runs, Step, Target};

impl Plans<'_> {
    pub(super) fn runs(
        &self,
        table: &mut Expressions,
        target: Target,
        row: &PlanRuns,
    ) -> Option<Step> {
        let id = row.r#loop;
        let remaining = match self.plan_runs_remaining.get([id]) {
            Some(row) => {
                let count = table.get(row.iterations)?;
                Some(self.after_loads(table, id)?.finish_with(count)?)
            }
            None => None,
        };
        let tests = self.plan_runs_probe.of([id]);
        let kinds = self.plan_run.of([id]).iter();
        let runs = kinds.map(|run| self.run(table, [id, run.kind], run.last));
        let roots = self.plan_runs_root.of([id]).iter();
        Some(Step::Runs(Box::new(Runs {
            target,
            remaining,
            least: row.least.try_into().ok()?,
            worthwhile: row.worthwhile.try_into().ok()?,
            starts_singly: row.starts_singly != 0,
            block: row.block.try_into().ok().filter(|&block| block > 0)?,
            unrolled: row.unrolled != 0,
            patience: row.patience.try_into().ok()?,
            ends_at_latch: row.ends_at_latch != 0,
            probe: tests.first().map(|first| Probe {
                tests: Vec::from_iter(tests.iter().map(|each| fixed(each.test, each.outcome))),
                reads_ahead: first.reads_ahead != 0,
                backward: first.backward != 0,
            }),
            roots: roots.map(|each| Value(index(each.call))).collect(),
            runs: runs.collect::<Option<_>>()?,
        })))
    }

    fn after_loads<'t>(&self, table: &'t mut Expressions, id: Cell) -> Option<RecipeBuilder<'t>> {
        let loads = self.plan_runs_load.of([id]).iter();
        let loads =
            loads.map(|row| Some((table.get(row.variable)?, row.base, table.get(row.offset)?)));
        let loads: Vec<(Expr, Cell, Expr)> = loads.collect::<Option<_>>()?;
        let mut recipe = RecipeBuilder::new(table);
        for (variable, base, offset) in loads {
            recipe.load(variable, base, offset)?;
        }
        Some(recipe)
    }

    fn run(&self, table: &mut Expressions, key: [Cell; 2], last: Cell) -> Option<Run> {
        let limits = self.plan_run_limit.of(key).iter();
        let mut limits: Vec<Expr> = limits
            .map(|row| table.get(row.length))
            .collect::<Option<_>>()?;
        limits.sort_by_key(|&limit| table.rank(limit));
        let rows = self.plan_run_induction.of(key);
        let starts: Vec<Expr> = rows
            .iter()
            .map(|row| table.get(row.start))
            .collect::<Option<_>>()?;
        let pairs = self.plan_run_apart.of(key);
        let (extents, last) = (extents!(table, pairs)?, table.get(last)?);

        let mut recipe = self.after_loads(table, key[0])?;
        let length = recipe.least(&limits)?;
        recipe.define_last(last, length)?;
        (extents.into_iter()).try_for_each(|[one, other]| recipe.require_apart(one, other))?;
        let inductions = rows.iter().zip(starts).map(|(row, start)| {
            Some(Induction {
                value: Value(index(row.value)),
                start: recipe.low_bits(start)?,
                step: row.step,
                period: row.period.try_into().ok()?,
            })
        });
        let inductions = inductions.collect::<Option<_>>()?;
        let members = self.plan_run_group.of(key).iter();
        let (groups, disjoint) = separation(
            members.map(|row| (row.group, row.access)),
            pairs.iter().map(|row| (row.first, row.second)),
        )?;
        let fixes = self.plan_run_fix.of(key).iter();
        Some(Run {
            length: recipe.finish_at(length),
            fixed: fixes.map(|row| fixed(row.condition, row.outcome)).collect(),
            inductions,
            groups,
            disjoint,
        })
    }
}
