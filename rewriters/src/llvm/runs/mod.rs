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

use loopfacts_facts::plan::{REWRITTEN_HINT, Recipe, Runs};
use loopfacts_llvm_api::{Block, Instruction, Opcode, Predicate, Value};

use super::editor::Editor;
use super::nest::{Copy, Nest, Outcome, inputs_from};
use super::split::Handover;
use super::version::Entries;

/// A block that several ways lead to, with a phi for each of the header's and one for how many
/// single iterations come next.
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
        let edges = self.redirect(nest.preheader, nest.header, head.block);
        for _ in 0..edges {
            self.reach(&head, nest.preheader, &initial, self.count(0));
        }

        let mut open = self.leave_early(step, &nest, &head, [&rest, &missed])?;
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

    /// Leaves `head` for `rest` if few iterations are left, and for `missed` before the lead-in.
    /// Gives the open block that the others go on in.
    fn leave_early(
        &self,
        step: &Runs,
        nest: &Nest<'m>,
        head: &Junction<'m>,
        [rest, missed]: [&Junction<'m>; 2],
    ) -> Outcome<Block<'m>> {
        let (values, patience) = (head.values(), head.patience.value());
        let [enough, ready] = ["enough", "ready"].map(|role| self.new_block(nest, role));
        let builder = self.builder(nest, head.block);
        let is_new = builder.compare(Predicate::Eq, patience, self.count(0));
        let lead = builder.select(is_new, self.count(step.lead), self.count(0));
        let none = Recipe::default();
        let remaining = step.remaining.as_ref().unwrap_or(&none);
        let count = self.evaluate_at(remaining, nest, [head.block, enough], &values)?;
        let few = match step.remaining {
            Some(_) => {
                let least = (count.builder).binary(Opcode::Add, lead, self.count(step.least));
                let few = (count.builder).compare(Predicate::Slt, count.last_number()?, least);
                count.builder.binary(Opcode::And, few, count.passed())
            }
            None => self.ir.integer(1, 0),
        };
        count.builder.branch(few, rest.block, enough);
        let from = count.blocks().last().copied().unwrap_or(head.block);
        self.reach(rest, from, &values, patience);

        let builder = self.builder(nest, enough);
        let must_lead = builder.compare(Predicate::Ne, lead, self.count(0));
        builder.branch(must_lead, missed.block, ready);
        self.reach(missed, enough, &values, patience);
        Ok(ready)
    }

    fn single_iterations(
        &mut self,
        step: &Runs,
        nest: &Nest<'m>,
        missed: &Junction<'m>,
        [head, rest]: [&Junction<'m>; 2],
    ) {
        let copy = self.copy(nest, "single");
        let id = self.mark_slow(nest, &copy, &[REWRITTEN_HINT, "unroll.disable"]);
        let builder = self.builder(nest, missed.block);
        let (patience, least) = (missed.patience.value(), self.count(step.block));
        let is_less = builder.compare(Predicate::Ult, patience, least);
        let share = builder.select(is_less, least, patience);
        let entry = Handover {
            block: self.new_block(nest, "to.single"),
            values: missed.values(),
        };
        let gives_up = builder.compare(Predicate::Ugt, share, self.count(step.patience));
        builder.branch(gives_up, rest.block, entry.block);
        let after = self.run_share(nest, &copy, id, &entry, self.count(0), share);
        let builder = self.builder(nest, after.block);
        let doubled = builder.binary(Opcode::Add, share, share);
        builder.jump(head.block);
        self.reach(head, after.block, &after.values, doubled);
    }
}
