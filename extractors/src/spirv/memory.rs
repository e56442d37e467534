//! Facts on addresses, accesses and calls.

use super::behaviour::{CONVERGENT, Effects, MAY_STOP, MEMORY_EFFECTS};
use super::extractor::Extractor;
use super::{Id, Module, Operands};
use loopfacts_facts::Value;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{MemoryAccess, Op, StorageClass};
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

impl Extractor<'_> {
    pub fn pointee(&self, pointer: Id) -> Id {
        self.module
            .pointer(self.type_of(pointer))
            .map_or(0, |(_, pointee)| pointee)
    }

    pub fn address(&mut self, value: Value, chain: &Instruction) {
        let base = self.value(chain.id(0));
        let offset =
            self.layout
                .offset(self.module, self.pointee(chain.id(0)), chain.ids().skip(1));
        let is_plain = matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain);
        let Some((offset, terms)) = offset.filter(|_| is_plain) else {
            return self.facts.address(value, base, 0, -1);
        };
        self.facts.address(value, base, offset, terms.len() as i64);
        for (position, (index, scale)) in (0..).zip(terms) {
            let index = self.value(index);
            self.facts.address_term(value, position, index, scale);
        }
        // A logical pointer is no number, so it cannot wrap, and it never leaves its object.
        self.facts.flag(value, "inbounds");
        self.facts.flag(value, "nusw");
    }

    /// A load, store or atomic operation.
    pub fn access(&mut self, value: Value, access: &Instruction, modes: &[&str]) {
        let (pointer, held) = (self.value(access.id(0)), self.pointee(access.id(0)));
        let size = self.layout.size(held);
        for &mode in modes {
            self.facts.access(value, mode, pointer, size.unwrap_or(-1));
        }
        let root = root(self.module, &self.definitions, access.id(0));
        if is_volatile(self.module, root, access) {
            self.facts.access_property(value, "volatile");
        } else if let Some(variable) =
            root.filter(|root| root.op() == Op::Variable && self.module.is_read_only(root))
            && !matches!(
                self.module.pointer(variable.type_id()),
                Some((StorageClass::Input, _))
            )
            && self.module.bits(held).is_some()
        {
            self.facts.value_property(value, "repeatable");
        }
        if !matches!(access.op(), Op::Load | Op::Store) {
            self.facts.access_property(value, "atomic");
        } else if let Some(size) = size {
            let component = self
                .module
                .global(held)
                .filter(|kind| kind.op() == Op::TypeVector);
            let alignment = self
                .layout
                .size(component.map_or(held, |vector| vector.id(0)));
            self.facts.access_layout(
                value,
                size,
                alignment
                    .filter(|&bytes| matches!(bytes, 2 | 4 | 8))
                    .unwrap_or(1),
            );
        }
    }

    pub fn call(&mut self, value: Value, call: &Instruction, effects: Effects) {
        if call.op() == Op::FunctionCall {
            self.facts.call(value, "direct");
            self.facts
                .callee_name(value, self.module.name_or_number(call.id(0)).as_str());
        } else {
            self.facts.call(value, "intrinsic");
            self.facts
                .callee_name(value, format!("Op{}", call.class.opname).as_str());
        }
        for (_, memory, mode) in MEMORY_EFFECTS
            .into_iter()
            .filter(|(bit, ..)| effects & bit != 0)
        {
            self.facts.call_effect(value, memory, mode);
        }
        let properties = [
            ("no-unwind", true),
            ("no-free", true),
            ("will-return", effects & MAY_STOP == 0),
            ("convergent", effects & CONVERGENT != 0),
            (
                "speculatable",
                effects == 0 && !matches!(call.op(), Op::FunctionCall | Op::SMod),
            ),
        ];
        for (property, _) in properties.into_iter().filter(|(_, holds)| *holds) {
            self.facts.call_property(value, property);
        }
    }
}
