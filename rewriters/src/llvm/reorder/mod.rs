//! The `Reorder` step.
//!
//! ```text
//! preheader -> check -+-> first iteration? -> strips -+-------------------+-> exit
//!                     +-------------------------------+-> the loop itself +
//! ```

mod body;
mod lanes;
mod segment;
mod shape;

use loopfacts_facts::plan::{REWRITTEN_HINT, Recipe, Reorder, Rows};
use loopfacts_llvm_api::{Block, Opcode, Predicate, Value};

use super::editor::Editor;
use super::nest::{Copy, Nest, Outcome, inputs_from};
use super::split::Handover;
use super::version::Entries;
use lanes::Strip;
use shape::{Shape, exit_of};

impl<'m> Editor<'_, 'm> {
    pub fn reorder(&mut self, step: &Reorder) -> Outcome<Entries<'m>> {
        let nest = self.nest(step.target.original)?;
        nest.check_form()?;
        let shape = Shape::of(self, &nest, step)?;
        let initial = inputs_from(nest.header, nest.preheader);
        let [check, slow] = ["check", "to.slow"].map(|role| self.new_block(&nest, role));
        self.redirect(nest.preheader, nest.header, check);
        let fewest = if step.unrolled { step.lanes } else { 1 };
        let (checked, count) =
            self.at_least(fewest.into(), &step.iterations, &nest, check, slow)?;
        let mut fast = self.pass(&step.precondition, &nest, checked, slow)?;
        if let Some(rows) = &step.rows {
            fast = self.pass_rows(rows, &nest, fast, slow)?;
        }

        let mut at = Handover {
            block: fast,
            values: initial.clone(),
        };
        if step.triangle.is_some() {
            let first = self.copy(&nest, "first");
            let id = self.mark(&nest, &first, &[REWRITTEN_HINT]);
            let [start, end] = [0, 1].map(|number| self.ir.integer(64, number));
            at = self.run_share(&nest, &first, id, &at, start, end);
        }
        let resume = self.new_block(&nest, "resume");
        let after = self.strips(step, &nest, &shape, &at, count, resume)?;
        self.builder(&nest, slow).jump(resume);
        let merge = |(position, &skipped): (usize, &Value<'m>)| {
            let mut inputs = vec![(skipped, slow)];
            inputs.extend(
                after
                    .iter()
                    .map(|after| (after.values[position], after.block)),
            );
            self.phi(resume, skipped.ty(), &inputs).value()
        };
        let values = Vec::from_iter(initial.iter().enumerate().map(merge));
        let original = Copy::original(&nest);
        self.mark(&nest, &original, &[REWRITTEN_HINT]);
        self.enter(&nest, &original, resume, &values);
        Ok(Entries {
            fast: vec![fast],
            slow,
        })
    }

    /// The open block that follows `start` if the recipe passes.
    fn pass(
        &self,
        recipe: &Recipe,
        nest: &Nest<'m>,
        start: Block<'m>,
        slow: Block<'m>,
    ) -> Outcome<Block<'m>> {
        let evaluation = self.evaluate(recipe, nest, start, slow)?;
        let next = self.new_block(nest, "passed");
        evaluation.builder.branch(evaluation.passed(), next, slow);
        Ok(next)
    }

    /// The same, with the recipe's result, which must be at least `fewest`.
    fn at_least(
        &self,
        fewest: i64,
        recipe: &Recipe,
        nest: &Nest<'m>,
        start: Block<'m>,
        slow: Block<'m>,
    ) -> Outcome<(Block<'m>, Value<'m>)> {
        let mut evaluation = self.evaluate(recipe, nest, start, slow)?;
        let (result, fewest) = (evaluation.last_number()?, evaluation.constant(fewest));
        evaluation.require(evaluation.builder.compare(Predicate::Sge, result, fewest));
        let next = self.new_block(nest, "passed");
        evaluation.builder.branch(evaluation.passed(), next, slow);
        Ok((next, result))
    }

    fn pass_rows(
        &mut self,
        rows: &Rows,
        nest: &Nest<'m>,
        start: Block<'m>,
        slow: Block<'m>,
    ) -> Outcome<Block<'m>> {
        let (entry, last) = self.at_least(0, &rows.last, nest, start, slow)?;
        let (head, [zero, one]) = (
            self.new_block(nest, "row"),
            [0, 1].map(|number| self.ir.integer(64, number)),
        );
        self.builder(nest, entry).jump(head);
        let row = self.phi(head, zero.ty(), &[(zero, entry)]);
        let counter = self.iterations.insert(rows.of, row.value());
        let latch = self.pass(&rows.precondition, nest, head, slow)?;
        self.iterations.remove(&rows.of);
        self.iterations
            .extend(counter.map(|counter| (rows.of, counter)));
        let (builder, next) = (self.builder(nest, latch), self.new_block(nest, "passed"));
        self.add_inputs(
            row,
            &[(builder.binary(Opcode::Add, row.value(), one), latch)],
        );
        let back = builder.branch(
            builder.compare(Predicate::Ne, row.value(), last),
            head,
            next,
        );
        self.name_loop(back, &[], &[]);
        Ok(next)
    }

    /// Runs up to `count` iterations in strips. Gives the way to `resume`, if any can be left over.
    fn strips(
        &self,
        step: &Reorder,
        nest: &Nest<'m>,
        shape: &Shape<'m>,
        entry: &Handover<'m>,
        count: Value<'m>,
        resume: Block<'m>,
    ) -> Outcome<Option<Handover<'m>>> {
        let (head, entering) = (
            self.new_block(nest, "strip"),
            self.builder(nest, entry.block),
        );
        self.fence_scopes(&step.groups, &Copy::original(nest), &entering)?;
        let carry = |&value: &Value<'m>| self.phi(head, value.ty(), &[(value, entry.block)]);
        let (left, starts) = (
            carry(&count),
            Vec::from_iter(entry.values.iter().map(carry)),
        );
        let (builder, lanes) = (
            self.builder(nest, head),
            self.ir.integer(64, step.lanes.into()),
        );
        let width = match step.unrolled {
            true => lanes,
            false => builder.select(
                builder.compare(Predicate::Ult, left.value(), lanes),
                left.value(),
                lanes,
            ),
        };
        let mut strip = Strip::new(self, step, nest, shape, head, width, &starts);
        for &load in &shape.hoisted {
            let copy = entering.copy(load);
            // A scope that the nest declares has not begun here.
            for kind in ["alias.scope", "noalias", "llvm.access.group"] {
                self.ir
                    .set_metadata(copy, self.ir.metadata_kind(kind), None);
            }
            strip.shared.insert(load.value(), copy.value());
        }
        strip.run_body()?;
        let ends = strip.ends()?;
        let exit = exit_of(nest)?;
        let results = strip.last_values(&inputs_from(exit, nest.latch()))?;
        self.separate(&step.groups, &step.disjoint, &entering, |access| {
            strip.copies_of(access)
        })?;
        entering.jump(head);

        let (builder, done) = (self.builder(nest, strip.open), self.new_block(nest, "done"));
        let rest = builder.binary(Opcode::Sub, left.value(), width);
        for (&phi, &next) in starts.iter().zip(&ends).chain([(&left, &rest)]) {
            self.add_inputs(phi, &[(next, strip.open)]);
        }
        let fewest = if step.unrolled {
            lanes
        } else {
            self.ir.integer(64, 1)
        };
        let back = builder.branch(builder.compare(Predicate::Uge, rest, fewest), head, done);
        self.name_loop(back, &[], &[]);

        let builder = self.builder(nest, done);
        if step.triangle.is_some() {
            builder.jump(resume);
            return Ok(Some(Handover {
                block: done,
                values: ends,
            }));
        }
        for (phi, result) in exit.phis().zip(results) {
            self.add_inputs(phi, &[(result, done)]);
        }
        if !step.unrolled {
            builder.jump(exit);
            return Ok(None);
        }
        builder.branch(
            builder.compare(Predicate::Eq, rest, self.ir.integer(64, 0)),
            exit,
            resume,
        );
        Ok(Some(Handover {
            block: done,
            values: ends,
        }))
    }
}
