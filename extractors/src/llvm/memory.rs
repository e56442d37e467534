//! Facts about memory accesses and stack slots.

use loopfacts_facts::Value;
use loopfacts_llvm_api::{Instruction, Opcode};

use super::attributes::{Attributes, signed_range};
use super::extractor::Walk;
use super::types::Class;

impl<'m> Walk<'_, '_, 'm> {
    pub fn memory(
        &mut self,
        id: Value,
        class: Class,
        opcode: Opcode,
        instruction: Instruction<'m>,
    ) {
        let operand = |index| instruction.operand(index);
        let (pointer, data, modes): (_, _, &[&str]) = match opcode {
            Opcode::Load => (operand(0), Some(instruction.value()), &["read"]),
            Opcode::Store => (operand(1), operand(0), &["write"]),
            Opcode::AtomicRmw | Opcode::CmpXchg => (operand(0), operand(1), &["read", "write"]),
            Opcode::Fence => return self.facts.access_property(id, "atomic"),
            Opcode::Alloca => return self.stack_slot(id, instruction),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => return self.scopes(id, instruction),
            _ => return,
        };
        let (Some(pointer), Some(data)) = (pointer, data) else {
            return;
        };
        let pointer = self.id(pointer);
        let size = self.module.types.size(self.module.ir, data.ty());
        for &mode in modes {
            self.facts
                .access(id, mode, pointer, size.map_or(-1, |size| size.stored));
        }
        if let (Opcode::Load | Opcode::Store, Some(size)) = (opcode, size) {
            let alignment = instruction.alignment().unwrap_or(1);
            self.facts
                .access_layout(id, size.allocated, alignment.into());
        }
        let is_load = opcode == Opcode::Load;
        let invariant = is_load
            && instruction
                .metadata(self.module.kinds.invariant_load)
                .is_some();
        let properties = [
            (instruction.is_volatile(), "volatile"),
            (instruction.is_atomic(), "atomic"),
            (invariant, "invariant"),
        ];
        for (_, property) in properties.into_iter().filter(|&(holds, _)| holds) {
            self.facts.access_property(id, property);
        }
        if is_load {
            self.load_result(id, class, instruction);
        }
        self.type_tag(id, instruction);
        self.scopes(id, instruction);
    }

    /// The arguments are a destination, a source or a byte, a length and whether it is volatile.
    pub fn memory_intrinsic(&mut self, id: Value, call: Instruction<'m>, has_source: bool) {
        let Some([destination, source, length]) = self.scalar_operands(call.value()) else {
            return;
        };
        let constant = |index| call.operand(index).and_then(|operand| operand.as_integer());
        let size = constant(2)
            .and_then(|size| i64::try_from(size).ok())
            .map_or(-1, |n| n.max(-1));
        self.facts.access(id, "write", destination, size);
        if has_source {
            self.facts.access(id, "read", source, size);
        }
        self.facts.access_length(id, length);
        if constant(3) != Some(0) {
            self.facts.access_property(id, "volatile");
        }
        self.type_tag(id, call);
    }

    fn stack_slot(&mut self, id: Value, slot: Instruction<'m>) {
        if self.module.ir.is_swift_error(slot) {
            self.facts.value_property(id, "swifterror");
        }
        let bytes = slot.allocated_type().and_then(|ty| {
            let count = i64::try_from(slot.operand(0)?.as_integer()?).ok()?;
            self.module
                .types
                .size(self.module.ir, ty)?
                .allocated
                .checked_mul(count)
        });
        if let Some(bytes) = bytes.filter(|&bytes| bytes > 0) {
            self.facts.dereferenceable(id, bytes);
        }
    }

    fn load_result(&mut self, id: Value, class: Class, load: Instruction<'m>) {
        let kinds = &self.module.kinds;
        for (kind, property) in [(kinds.nonnull, "nonnull"), (kinds.noundef, "noundef")] {
            if load.metadata(kind).is_some() {
                self.facts.value_property(id, property);
            }
        }
        self.value_attributes(id, class, self.result_metadata(class, load));
    }

    /// The range or readable size that metadata gives the result of a load or call.
    pub fn result_metadata(&self, class: Class, instruction: Instruction<'m>) -> Attributes {
        let integers = |kind| -> Option<Vec<i128>> {
            instruction
                .metadata(kind)?
                .operands()
                .iter()
                .map(|each| each.as_integer())
                .collect()
        };
        let mut attributes = Attributes::default();
        if let Class::Integer { bits } = class {
            attributes.range = integers(self.module.kinds.range).and_then(|bounds| {
                let parts = bounds
                    .chunks_exact(2)
                    .map(|pair| signed_range(bits, pair[0], pair[1]));
                parts.reduce(|a, b| Some((a?.0.min(b?.0), a?.1.max(b?.1))))?
            });
        } else if let Some([bytes]) = integers(self.module.kinds.dereferenceable).as_deref() {
            attributes.dereferenceable = *bytes as i64;
        }
        attributes
    }
}
