//! Writes straight-line code on booleans and 32-bit words.

use loopfacts_extractors::spirv::{Draft, Id, Slots};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;

pub(super) struct Code<'a, 'm> {
    pub draft: &'a mut Draft<'m>,
    pub body: &'a mut Vec<Instruction>,
}

pub(super) fn word_type(draft: &mut Draft) -> Id {
    draft.declare(
        Op::TypeInt,
        None,
        vec![Operand::LiteralBit32(32), Operand::LiteralBit32(0)],
    )
}

pub(super) fn boolean_type(draft: &mut Draft) -> Id {
    draft.declare(Op::TypeBool, None, Vec::new())
}

pub(super) fn boolean(draft: &mut Draft, value: bool) -> Id {
    let (op, type_id) = (
        if value {
            Op::ConstantTrue
        } else {
            Op::ConstantFalse
        },
        boolean_type(draft),
    );
    draft.declare(op, Some(type_id), Vec::new())
}

impl Code<'_, '_> {
    pub fn number(&mut self, value: i32) -> Id {
        let type_id = word_type(self.draft);
        self.draft.declare(
            Op::Constant,
            Some(type_id),
            vec![Operand::LiteralBit32(value as u32)],
        )
    }

    /// An operation that gives a word.
    pub fn word(&mut self, op: Op, operands: &[Id]) -> Id {
        let type_id = word_type(self.draft);
        self.draft.emit(self.body, op, type_id, operands)
    }

    /// An operation that gives a boolean.
    pub fn test(&mut self, op: Op, operands: &[Id]) -> Id {
        let type_id = boolean_type(self.draft);
        self.draft.emit(self.body, op, type_id, operands)
    }

    pub fn store(&mut self, slot: Id, value: Id) {
        self.body.push(Slots::store(slot, value));
    }

    pub fn store_boolean(&mut self, slot: Id, value: bool) {
        let value = boolean(self.draft, value);
        self.store(slot, value);
    }
}
