//! Copies a nest.

use loopfacts_llvm_api::{Instruction, Opcode};
use rustc_hash::FxHashSet;

use super::editor::{Editor, suffixed};
use super::nest::{Copy, Nest};

impl<'m> Editor<'_, 'm> {
    /// The copy leaves by the nest's exits. Nothing enters it yet, but its header's phis have the
    /// preheader's inputs, as the original's do.
    pub fn copy(&self, nest: &Nest<'m>, role: &str) -> Copy<'m> {
        let mut copy = Copy::default();
        let mut pairs = Vec::new();
        for &block in &nest.blocks {
            let new = self
                .ir
                .insert_block(nest.header, &suffixed(block.value(), role));
            copy.blocks.insert(block, new);
            copy.members.insert(new);
            let builder = self.ir.builder_at_end(new);
            for original in block.instructions() {
                builder.set_location(original.location());
                let twin = match original.opcode() {
                    Opcode::Phi => builder.phi(original.value().ty()),
                    _ => builder.copy(original),
                };
                self.ir
                    .set_name(twin.value(), &suffixed(original.value(), role));
                copy.values.insert(original.value(), twin.value());
                pairs.push((original, twin));
            }
        }
        copy.tags = self.fresh_tags(nest);
        let assignment = self.ir.metadata_kind("DIAssignID");
        for &(original, twin) in &pairs {
            self.connect(nest, &copy, original, twin);
            for mut record in self.ir.debug_values(original) {
                record.value = record.value.map(|value| copy.value(value));
                self.ir.insert_debug_value(&record, twin);
            }
            // The copied records are plain ones, which refer to no store.
            self.ir.set_metadata(twin, assignment, None);
        }
        self.retag(&copy, pairs.iter().map(|&(_, twin)| twin));
        self.join_exits(nest, &copy);
        copy
    }

    fn connect(
        &self,
        nest: &Nest<'m>,
        copy: &Copy<'m>,
        original: Instruction<'m>,
        twin: Instruction<'m>,
    ) {
        if original.opcode() == Opcode::Phi {
            self.ir.copy_fast_math_flags(original, twin);
            // Any other input is from an unreachable block, which does not jump to the copy.
            for (value, from) in original.incoming() {
                if from == nest.preheader || copy.blocks.contains_key(&from) {
                    self.ir
                        .add_incoming(twin, copy.value(value), copy.block(from));
                }
            }
            return;
        }
        for (index, operand) in (0..).zip(original.value().operands()) {
            if let Some(&value) = copy.values.get(&operand) {
                self.ir.set_operand(twin, index, value);
            }
        }
        for (index, target) in (0..).zip(original.successors()) {
            self.ir.set_successor(twin, index, copy.block(target));
        }
    }

    fn join_exits(&self, nest: &Nest<'m>, copy: &Copy<'m>) {
        let mut seen = FxHashSet::default();
        let targets = nest.blocks.iter().flat_map(|block| block.successors());
        for exit in targets.filter(|&to| !copy.blocks.contains_key(&to) && seen.insert(to)) {
            for phi in exit.phis() {
                for (value, from) in phi.incoming() {
                    if let Some(&from) = copy.blocks.get(&from) {
                        self.ir.add_incoming(phi, copy.value(value), from);
                    }
                }
            }
        }
    }
}
