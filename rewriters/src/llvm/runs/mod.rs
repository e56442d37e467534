//! The `Runs` step.
//!
//! ```text
//! preheader -> head -+-> few left -> the loop
//!                ^   +-> a long run -> its copy ---------+
//!                |   +-> none -> some single iterations -+
//!                +---------------------------------------+
//! ```
//!
//! Every copy keeps the loop's exits. Each attempt that fails doubles the number of single
//! iterations, so a loop with no long runs pays for a logarithm of its count.

mod fast;
mod probe;

use loopfacts_facts::plan::{REWRITTEN_HINT, Runs};
use loopfacts_llvm_api::{Block, Instruction, Opcode, Predicate, Value};

use super::editor::Editor;
use super::nest::{Copy, Nest, Outcome, inputs_from};
use super::split::Handover;
use super::version::Entries;

/// A block that several ways lead to, with a phi for each of the header's and one for how many
/// blocks of single iterations come next. That is 0 when the loop starts.
struct Junction<'m> {
    block: Block<'m>,
    phis: Vec<Instruction<'m>>,
    patience: Instruction<'m>,
}

impl<'m> Junction<'m> {
    fn values(&self) -> Vec<Value<'m>> {
        self.phis.iter().map(|phi| phi.value()).collect()
    }
}

impl<'m> Editor<'_, 'm> {
    pub fn runs(&mut self, step: &Runs) -> Outcome<Entries<'m>> {
        let nest = self.nest(step.target.original)?;
        nest.check_form()?;
        let [head, missed] = ["run", "no.run"].map(|role| self.junction(&nest, role));
        let rest = self.junction(&nest, "rest");
        let initial = inputs_from(nest.header, nest.preheader);
        let first = if step.starts_singly { &missed } else { &head };
        for _ in 0..self.redirect(nest.preheader, nest.header, first.block) {
            self.reach(first, nest.preheader, &initial, self.count(0));
        }

        let mut open = self.leave_early(step, &nest, &head, &rest)?;
        let mut copies = Vec::new();
        for run in &step.runs {
            let next = self.new_block(&nest, "other.run");
            let place = [open, next];
            copies.push(self.fast_copy(step, run, &nest, place, [&head, &missed])?);
            open = next;
        }
        self.builder(&nest, open).jump(missed.block);
        self.reach(&missed, open, &head.values(), head.patience.value());
        self.reach(&rest, missed.block, &missed.values(), self.count(0));
        if step.patience > 0 {
            self.single_iterations(step, &nest, &missed, [&head, &rest]);
        } else {
            self.builder(&nest, missed.block).jump(rest.block);
        }
        let original = Copy::original(&nest);
        self.mark_slow(&nest, &original, &[REWRITTEN_HINT]);
        self.enter(&nest, &original, rest.block, &rest.values());
        Ok(Entries {
            fast: copies,
            slow: missed.block,
        })
    }

    fn count(&self, number: u32) -> Value<'m> {
        self.ir.integer(64, number.into())
    }

    fn junction(&self, nest: &Nest<'m>, role: &str) -> Junction<'m> {
        let block = self.new_block(nest, role);
        let like = |phi: Instruction<'m>| self.phi(block, phi.value().ty(), &[]);
        Junction {
            block,
            phis: nest.header.phis().map(like).collect(),
            patience: self.phi(block, self.count(0).ty(), &[]),
        }
    }

    /// Records an edge into the junction.
    fn reach(&self, to: &Junction<'m>, from: Block<'m>, values: &[Value<'m>], patience: Value<'m>) {
        for (&phi, &value) in to.phis.iter().zip(values) {
            self.ir.add_incoming(phi, value, from);
        }
        self.ir.add_incoming(to.patience, patience, from);
    }

    /// Leaves `head` for `rest` if few iterations are left. Gives the open block that the others go on in.
    fn leave_early(
        &self,
        step: &Runs,
        nest: &Nest<'m>,
        head: &Junction<'m>,
        rest: &Junction<'m>,
    ) -> Outcome<Block<'m>> {
        let Some(remaining) = &step.remaining else {
            return Ok(head.block);
        };
        let (values, patience) = (head.values(), head.patience.value());
        let enough = self.new_block(nest, "enough");
        let count = self.evaluate_at(remaining, nest, [head.block, enough], &values)?;
        let builder = &count.builder;
        let is_new = builder.compare(Predicate::Eq, patience, self.count(0));
        let least = builder.select(is_new, self.count(step.worthwhile), self.count(step.least));
        let few = builder.compare(Predicate::Slt, count.last_number()?, least);
        builder.branch(
            builder.binary(Opcode::And, few, count.passed()),
            rest.block,
            enough,
        );
        let from = count.blocks().last().copied().unwrap_or(head.block);
        self.reach(rest, from, &values, patience);
        Ok(enough)
    }

    fn single_iterations(
        &mut self,
        step: &Runs,
        nest: &Nest<'m>,
        missed: &Junction<'m>,
        [head, rest]: [&Junction<'m>; 2],
    ) {
        let copy = self.copy(nest, "single");
        // Unrolled, a search does not feel the count of its iterations.
        let unroll = match step.starts_singly {
            true => self.counted_hint("unroll.count", 4),
            false => self.hint("unroll.disable"),
        };
        let id = self.mark_with(
            nest,
            &copy,
            &[self.hint(REWRITTEN_HINT), unroll],
            !self.is_trial,
        );
        let (builder, patience) = (self.builder(nest, missed.block), missed.patience.value());
        let is_new = builder.compare(Predicate::Eq, patience, self.count(0));
        let blocks = builder.select(is_new, self.count(1), patience);
        let share = builder.binary(Opcode::Mul, blocks, self.count(step.block));
        let entry = Handover {
            block: self.new_block(nest, "to.single"),
            values: missed.values(),
        };
        let gives_up = builder.compare(Predicate::Ugt, blocks, self.count(step.patience));
        builder.branch(gives_up, rest.block, entry.block);
        let after = self.run_share(nest, &copy, id, &entry, self.count(0), share);
        let builder = self.builder(nest, after.block);
        let doubled = builder.binary(Opcode::Add, blocks, blocks);
        builder.jump(head.block);
        self.reach(head, after.block, &after.values, doubled);
    }
}
