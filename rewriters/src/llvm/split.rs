//! The `Split` step.
//!
//! ```text
//! preheader -> end? -> first copy -+-> the loop -+-> last copy
//!                                  +-------------+
//! ```
//!
//! Each copy keeps the loop's exits. The first two count their iterations on the back edge.

use loopfacts_facts::plan::{REWRITTEN_HINT, Recipe, Role, Split};
use loopfacts_llvm_api::{Block, Node, Opcode, Predicate, Value};

use super::editor::Editor;
use super::nest::{Copy, Nest, Outcome, inputs_from};

/// A point between copies: an open block, and the values that the header's phis take next.
pub(super) struct Handover<'m> {
    pub block: Block<'m>,
    pub values: Vec<Value<'m>>,
}

impl<'m> Editor<'_, 'm> {
    pub fn split(&mut self, step: &Split) -> Outcome {
        let nest = self.nest(step.target.original)?;
        nest.check_form()?;
        let values = inputs_from(nest.header, nest.preheader);
        let mut at = Handover {
            block: self.new_block(&nest, "split"),
            values,
        };
        self.redirect(nest.preheader, nest.header, at.block);
        let mut end = None;
        if let Some(recipe) = &step.end {
            let (block, value) = self.end_or_zero(&nest, recipe, at.block)?;
            (at.block, end) = (block, Some(value));
        }

        let first = (step.first > 0).then(|| self.copy(&nest, "first"));
        let last = end.map(|end| (end, self.copy(&nest, "last")));
        let middle = Copy::original(&nest);
        self.fix(&nest, &middle, &step.fixed_middle)?;
        let middle_id = self.mark(&nest, &middle, &[REWRITTEN_HINT]);
        let start = self.ir.integer(64, step.first.into());
        if let Some(first) = first {
            self.fix(&nest, &first, &step.fixed_first)?;
            let id = self.mark_slow(&nest, &first, &[REWRITTEN_HINT]);
            at = self.run_share(&nest, &first, id, &at, self.ir.integer(64, 0), start);
            self.keep(&step.target, Role::First, first);
        }
        let Some((end, last)) = last else {
            self.enter(&nest, &middle, at.block, &at.values);
            return Ok(());
        };

        self.mark_slow(&nest, &last, &[REWRITTEN_HINT]);
        let [to_middle, to_last] = ["to.middle", "to.last"].map(|role| self.new_block(&nest, role));
        let builder = self.builder(&nest, at.block);
        builder.branch(
            builder.compare(Predicate::Sgt, end, start),
            to_middle,
            to_last,
        );
        let entry = Handover {
            block: to_middle,
            values: at.values.clone(),
        };
        let after = self.run_share(&nest, &middle, middle_id, &entry, start, end);
        self.builder(&nest, after.block).jump(to_last);
        let merge = |(&skipped, &ran): (&Value<'m>, &Value<'m>)| {
            self.phi(
                to_last,
                ran.ty(),
                &[(skipped, at.block), (ran, after.block)],
            )
            .value()
        };
        let values: Vec<_> = at.values.iter().zip(&after.values).map(merge).collect();
        self.enter(&nest, &last, to_last, &values);
        self.keep(&step.target, Role::Last, last);
        Ok(())
    }

    /// The recipe's result, or 0 if it fails, with the open block that has it.
    fn end_or_zero(
        &self,
        nest: &Nest<'m>,
        recipe: &Recipe,
        start: Block<'m>,
    ) -> Outcome<(Block<'m>, Value<'m>)> {
        let (join, zero) = (self.new_block(nest, "shares"), self.ir.integer(64, 0));
        let evaluation = self.evaluate(recipe, nest, start, join)?;
        let end = evaluation
            .builder
            .select(evaluation.passed(), evaluation.last_number()?, zero);
        evaluation.builder.jump(join);
        let values = std::iter::once(end).chain(std::iter::repeat(zero));
        let inputs: Vec<_> = values
            .zip(evaluation.blocks().iter().rev().copied())
            .collect();
        Ok((join, self.phi(join, zero.ty(), &inputs).value()))
    }

    /// Enters `copy` at iteration `start`, and leaves it before iteration `end`, which is greater.
    pub fn run_share(
        &mut self,
        nest: &Nest<'m>,
        copy: &Copy<'m>,
        id: Node<'m>,
        entry: &Handover<'m>,
        start: Value<'m>,
        end: Value<'m>,
    ) -> Handover<'m> {
        self.enter(nest, copy, entry.block, &entry.values);
        let (header, latch) = (copy.block(nest.header), copy.block(nest.latch()));
        let next = self.new_block(nest, "next");
        let edges = self.redirect(latch, header, next);
        // The latch may be an inner loop's exit, whose values must stay behind phis.
        let carry = |value: Value<'m>| {
            self.phi(next, value.ty(), &vec![(value, latch); edges])
                .value()
        };
        let values: Vec<_> = inputs_from(header, latch).into_iter().map(carry).collect();
        let kind = self.ir.metadata_kind("llvm.loop");
        if let Some(old) = latch
            .terminator()
            .filter(|old| old.metadata(kind) == Some(id))
        {
            self.ir.set_metadata(old, kind, None);
        }
        if start.as_integer() == Some(0) && end.as_integer() == Some(1) {
            self.replace_inputs(header, latch, |_| None);
            return Handover {
                block: next,
                values,
            };
        }

        self.replace_inputs(header, latch, |position| Some((values[position], next)));
        // An unreachable block may jump to the header too.
        let others = header
            .predecessors()
            .into_iter()
            .filter(|&from| from != next);
        let counter = self.phi(
            header,
            start.ty(),
            &others.map(|from| (start, from)).collect::<Vec<_>>(),
        );
        let (builder, done) = (self.builder(nest, next), self.new_block(nest, "done"));
        let counted = builder.binary(Opcode::Add, counter.value(), self.ir.integer(64, 1));
        self.add_inputs(counter, &[(counted, next)]);
        let back = builder.branch(builder.compare(Predicate::Ne, counted, end), header, done);
        self.ir.set_metadata(back, kind, Some(id));
        Handover {
            block: done,
            values,
        }
    }
}
