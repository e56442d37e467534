//! Keeps a rewritten function's floating-point results to the bit.

use loopfacts_llvm_api::{Function, TypeKind};

use super::editor::Editor;

impl Editor<'_, '_> {
    /// A rewrite can make operands constant, as in a peeled iteration. LLVM then folds `fmuladd` with one
    /// rounding, where a processor without FMA makes two. So each product is rounded beforehand.
    pub fn round_products(&self) {
        let target = self.ir.target();
        let is_x86 = target.starts_with("x86_64") || target.get(2..4) == Some("86");
        let features = self.ir.text_attribute(self.function, "target-features");
        if self.is_trial || !is_x86 || features.is_some_and(|list| list.contains("+fma")) {
            return;
        }
        let blocks = self.function.blocks();
        for call in Vec::from_iter(blocks.flat_map(|block| block.instructions())) {
            let name = call.called_function().and_then(Function::intrinsic_name);
            if name.as_deref() == Some("fmuladd")
                && let Some((left, right)) = call.operand(0).zip(call.operand(1))
                && left.ty().kind() == TypeKind::Float
            {
                let builder = self.ir.builder_before(call);
                self.ir
                    .set_operand(call, 0, builder.float_product(left, right));
                self.ir.set_operand(call, 1, builder.float(left.ty(), 1.0));
            }
        }
    }
}
