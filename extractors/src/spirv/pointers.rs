//! Where a pointer comes from, and whether an access through it is volatile.

use super::{Id, Module, Operands};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{MemoryAccess, Op};
use rustc_hash::FxHashMap;

/// Each access walks its chain, which in dead code may even be a cycle.
const LONGEST_CHAIN: usize = 64;

pub(super) fn is_volatile_access(access: &Instruction) -> bool {
    (access.operands.iter()).any(|each| matches!(each, Operand::MemoryAccess(flags) if flags.contains(MemoryAccess::VOLATILE)))
}

pub(super) fn is_volatile(
    module: &Module,
    root: Option<&Instruction>,
    access: &Instruction,
) -> bool {
    is_volatile_access(access) || root.is_none_or(|root| module.is_volatile(root))
}

/// The definition that a pointer is derived from by access chains, unless it is very far.
pub(super) fn root<'a>(
    module: &'a Module,
    definitions: &FxHashMap<Id, &'a Instruction>,
    mut pointer: Id,
) -> Option<&'a Instruction> {
    for _ in 0..LONGEST_CHAIN {
        let Some(&definition) = definitions.get(&pointer) else {
            return module.global(pointer);
        };
        match definition.op() {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject => {
                pointer = definition.id(0)
            }
            _ => return Some(definition),
        }
    }
    None
}
