//! Facts on addresses, accesses and calls.

use super::behaviour::{CONVERGENT, Effects, MAY_STOP, MEMORY_EFFECTS};
use super::extractor::Extractor;
use super::pointers::{is_volatile, root};
use super::{Id, Operands};
use loopfacts_facts::Value;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass};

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
