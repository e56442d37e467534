//! The values that no phi may carry.

use super::{Function, Id, Module, Operands};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{AddressingModel, Capability, Op, StorageClass};
use std::collections::BTreeSet;

impl Module {
    /// Logical pointers, resource handles, numbers that the module may only load and store, and
    /// whatever holds one.
    pub(super) fn find_unmergeable_types(&self) -> rustc_hash::FxHashSet<Id> {
        let lacks = |capability| !self.declares(&Operand::Capability(capability));
        let [int8, int16, float16] =
            [Capability::Int8, Capability::Int16, Capability::Float16].map(lacks);
        let has_addresses = [AddressingModel::Physical32, AddressingModel::Physical64]
            .into_iter()
            .any(|model| self.declares(&Operand::AddressingModel(model)));
        let mut types = rustc_hash::FxHashSet::default();
        for (each, _) in &self.globals {
            let is_unmergeable = match (each.op(), each.literal(0)) {
                (Op::TypeInt, 8) => int8,
                (Op::TypeInt, 16) => int16,
                (Op::TypeFloat, 16) => float16,
                (Op::TypePointer, _) => {
                    let physical = Operand::StorageClass(StorageClass::PhysicalStorageBuffer);
                    !has_addresses && !each.operands.contains(&physical)
                }
                (Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeStruct, _) => {
                    each.ids().any(|part| types.contains(&part))
                }
                (op, _) => is_handle(op),
            };
            types.extend(each.result_id.filter(|_| is_unmergeable));
        }
        types
    }
}

fn is_handle(kind: Op) -> bool {
    matches!(
        kind,
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR
    )
}

/// In place of a phi, the instruction is repeated where its value is needed.
pub(super) fn is_recomputed(module: &Module, definition: &Instruction) -> bool {
    let kind = module.op(definition.type_id());
    match definition.op() {
        Op::AccessChain | Op::InBoundsAccessChain | Op::ImageTexelPointer => true,
        Op::CopyObject => is_handle(kind) || kind == Op::TypePointer,
        Op::Load | Op::Image | Op::SampledImage => is_handle(kind),
        _ => false,
    }
}

/// The values that can neither pass through a phi nor be computed again.
pub(super) fn unmergeable_values(function: &Function, module: &Module) -> BTreeSet<Id> {
    let mut values = BTreeSet::new();
    for each in function
        .instructions()
        .filter(|each| each.op() != Op::Variable)
    {
        let is_unmergeable = match is_recomputed(module, each) {
            true => each.ids().any(|operand| values.contains(&operand)),
            false => module.unmergeable_types.contains(&each.type_id()),
        };
        values.extend(each.result_id.filter(|_| is_unmergeable));
    }
    values
}
