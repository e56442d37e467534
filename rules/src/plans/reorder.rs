//! The step that runs a nest in strips.

use super::{Plans, conditions, index, separation};
use crate::rows::PlanReorder;
use loopfacts_datalog::Cell;
use loopfacts_facts::expr::{Expr, Expressions, RecipeBuilder};
use loopfacts_facts::plan::{Recipe, Reorder, Rows, Step, Target, Triangle};
use loopfacts_facts::{Block, Loop, Value};

fn require_all(recipe: &mut RecipeBuilder, conditions: Vec<Expr>) -> Option<()> {
    conditions
        .into_iter()
        .try_for_each(|each| recipe.require(each))
}

impl Plans<'_> {
    pub(super) fn reorder(
        &self,
        table: &mut Expressions,
        target: Target,
        row: &PlanReorder,
    ) -> Option<Step> {
        let root = row.root;
        let worthwhile = conditions(
            table,
            self.plan_reorder_if
                .of([root])
                .iter()
                .map(|each| each.condition),
        )?;
        let count = table.get(row.iterations)?;
        let mut iterations = RecipeBuilder::new(table);
        require_all(&mut iterations, worthwhile)?;
        let iterations = iterations.finish_with(count)?;
        let rows = match self.plan_reorder_rows.get([root]) {
            Some(rows) => {
                let last = table.get(rows.last)?;
                Some(Rows {
                    of: Loop(index(rows.r#loop)),
                    last: RecipeBuilder::new(table).finish_with(last)?,
                    precondition: self.strip_precondition(table, root, true, true)?,
                })
            }
            None => None,
        };
        let (groups, disjoint) = separation(
            (self.plan_reorder_group.of([root]).iter()).map(|each| (each.family, each.access)),
            (self.plan_reorder_apart.of([root]).iter()).map(|each| (each.first, each.second)),
        )?;
        let sunk = self.plan_sink.of([root]);
        let passes = (self.plan_pass.of([root])).chunk_by(|one, next| one.pass == next.pass);
        let edges = self.plan_dead_edge.of([root]).iter();
        Some(Step::Reorder(Box::new(Reorder {
            target,
            iterations,
            precondition: self.strip_precondition(table, root, false, rows.is_none())?,
            rows,
            lanes: row.lanes.try_into().ok()?,
            rounds: row.rounds.try_into().ok()?,
            unrolled: row.unrolled != 0,
            sunk: Vec::from_iter(sunk.iter().map(|each| Loop(index(each.r#loop)))),
            triangle: sunk
                .iter()
                .find(|each| each.growth != 0)
                .map(|each| Triangle {
                    inner: Loop(index(each.r#loop)),
                    grows: each.growth > 0,
                }),
            passes: Vec::from_iter(passes.map(|pass| {
                Vec::from_iter(pass.iter().map(|each| Value(index(each.instruction))))
            })),
            dead_edges: Vec::from_iter(
                edges.map(|each| (Block(index(each.from)), Block(index(each.to)))),
            ),
            hoisted: Vec::from_iter(
                (self.plan_hoist.of([root]).iter()).map(|each| Value(index(each.load))),
            ),
            independent: row.independent != 0,
            groups,
            disjoint,
        })))
    }

    /// What is tested once, or for each row. Extents are compared in whichever comes last.
    fn strip_precondition(
        &self,
        table: &mut Expressions,
        root: Cell,
        of_rows: bool,
        is_last: bool,
    ) -> Option<Recipe> {
        let after = |table: &Expressions, load: Cell| {
            conditions(
                table,
                (self.plan_reorder_require.of([root, load]).iter()).map(|each| each.condition),
            )
        };
        let first = if of_rows {
            Vec::new()
        } else {
            after(table, 0)?
        };
        let mut loads = Vec::new();
        for row in self.plan_reorder_load.of([root]).iter().filter(|_| of_rows) {
            loads.push((
                table.get(row.variable)?,
                row.base,
                table.get(row.offset)?,
                after(table, row.load)?,
            ));
        }
        let pairs = self.plan_reorder_apart.of([root]);
        let extents = extents!(table, if is_last { pairs } else { &[] })?;

        let mut recipe = RecipeBuilder::new(table);
        require_all(&mut recipe, first)?;
        for (variable, base, offset, conditions) in loads {
            recipe.load(variable, base, offset)?;
            require_all(&mut recipe, conditions)?;
        }
        (extents.into_iter()).try_for_each(|[one, other]| recipe.require_apart(one, other))?;
        Some(recipe.finish())
    }
}
