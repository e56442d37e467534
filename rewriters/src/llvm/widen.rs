//! The `WidenGuard` step.

use loopfacts_facts::plan::WidenGuard;
use loopfacts_llvm_api::{Instruction, Opcode, Value};

use super::editor::Editor;
use super::nest::{Copy, Outcome};

fn calls(value: Value, intrinsic: &str) -> bool {
    let callee = value
        .as_instruction()
        .and_then(Instruction::called_function);
    callee
        .and_then(|callee| callee.intrinsic_name())
        .is_some_and(|name| name == intrinsic)
}

impl Editor<'_, '_> {
    pub fn widen(&mut self, step: &WidenGuard) -> Outcome {
        let nest = self.nest(step.target.original)?;
        let guard = self.instruction(step.guard)?;
        let is_guard = calls(guard.value(), "experimental.guard")
            || (guard.opcode() == Opcode::Br && guard.condition().is_some());
        // The condition of both is their first operand.
        let old = guard
            .operand(0)
            .filter(|_| is_guard)
            .ok_or("widens what is not a guard")?;
        let end =
            (self.numbering.block(step.block)).and_then(|at| self.current_block(at).terminator());
        let end = end.ok_or("names a block that does not exist")?;
        let end = if end.block() == guard.block() {
            guard
        } else {
            end
        };
        // First, so that the new condition is not among the uses that are replaced.
        self.fix(&nest, &Copy::original(&nest), &step.fixed)?;

        let mut condition = self.evaluate_before(&step.precondition, end)?.passed();
        let builder = self.ir.builder_before(guard);
        // What an earlier step fixed rests on its precondition.
        if let Some(&earlier) = self.widened.get(&guard) {
            condition = builder.binary(Opcode::And, earlier, condition);
        }
        self.widened.insert(guard, condition);
        for &id in &step.kept {
            let mut kept = self.boolean(id)?;
            // A `select` may have kept it from being tested when it is poison.
            if !calls(kept, "experimental.widenable.condition") {
                kept = builder.freeze(kept);
            }
            condition = builder.binary(Opcode::And, condition, kept);
        }
        self.ir.set_operand(guard, 0, condition);
        self.displaced.push(old);
        Ok(())
    }
}
