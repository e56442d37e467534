//! The `Version` step.
//!
//! ```text
//! preheader -> check -+-> fast -> the loop ---+-> exits
//!                     +-> slow -> its copy ---+
//! ```

use loopfacts_facts::plan::{REWRITTEN_HINT, Role, Unwrapped, Version};
use loopfacts_llvm_api::{Block, Opcode};

use super::editor::Editor;
use super::nest::{Copy, Outcome, inputs_from};

const HINTS: &[&str] = &[REWRITTEN_HINT, "licm_versioning.disable"];

/// The blocks that run once each time the precondition passes, and fails.
pub(super) struct Entries<'m> {
    pub fast: Vec<Block<'m>>,
    pub slow: Block<'m>,
}

impl<'m> Editor<'_, 'm> {
    pub fn version(&mut self, step: &Version) -> Outcome<Entries<'m>> {
        let nest = self.nest(step.target.original)?;
        nest.check_form()?;
        let initial = inputs_from(nest.header, nest.preheader);
        let [check, slow] = ["check", "to.slow"].map(|role| self.new_block(&nest, role));
        self.redirect(nest.preheader, nest.header, check);
        let (original, copy) = (Copy::original(&nest), self.copy(&nest, "slow"));
        self.fence_scopes(&step.groups, &original, &self.builder(&nest, check))?;
        let evaluation = self.evaluate(&step.precondition, &nest, check, slow)?;
        let fast = self.new_block(&nest, "to.fast");
        evaluation.builder.branch(evaluation.passed(), fast, slow);
        drop(evaluation);

        self.fix(&nest, &original, &step.fixed)?;
        for unwrapped in &step.unwrapped {
            self.unwrap(unwrapped)?;
        }
        self.separate(
            &step.groups,
            &step.disjoint,
            &self.builder(&nest, fast),
            |access| {
                Vec::from_iter(
                    access
                        .block()
                        .filter(|&block| original.holds(block))
                        .map(|_| access),
                )
            },
        )?;
        self.mark(&nest, &original, HINTS);
        self.mark_slow(&nest, &copy, HINTS);
        for (copy, entry) in [(&original, fast), (&copy, slow)] {
            self.enter(&nest, copy, entry, &initial);
        }
        self.keep(&step.target, Role::Fallback, copy);
        Ok(Entries {
            fast: vec![fast],
            slow,
        })
    }

    /// Extends the counter's first value, which the optimiser finds to be invariant, and adds the rest.
    fn unwrap(&self, unwrapped: &Unwrapped) -> Outcome {
        let old = self.instruction(unwrapped.index)?;
        let is_signed = old.opcode() == Opcode::SExt;
        let narrow = (old.operand(0)).filter(|_| is_signed || old.opcode() == Opcode::ZExt);
        let (narrow, bits) = (narrow.and_then(|each| Some((each, each.ty().integer_bits()?))))
            .filter(|_| old.value().ty().integer_bits() == Some(64))
            .ok_or("unwraps what is not an extension to 64 bits")?;
        let (builder, step) = (
            self.ir.builder_before(old),
            self.ir.integer(64, unwrapped.step.into()),
        );
        let moved = builder.binary(Opcode::Mul, self.iteration(unwrapped.within)?, step);
        let first = builder.binary(Opcode::Sub, narrow, builder.resize(moved, bits, false));
        let new = builder.binary(Opcode::Add, builder.resize(first, 64, is_signed), moved);
        self.ir.replace_uses(old, new);
        Ok(())
    }
}
