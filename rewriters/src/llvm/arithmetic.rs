//! A recipe's 64-bit arithmetic, in instructions for which no target calls a run-time library that
//! it could do without. A freestanding program may have none.

use loopfacts_facts::plan::Operator;
use loopfacts_llvm_api::{Ir, Opcode, Predicate, Value};

use super::recipe::Evaluation;

/// The widest division that the target has an instruction for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Divider {
    Wide,
    Narrow,
    /// None that all its processors have, as on 32-bit Arm.
    Absent,
}

impl Divider {
    fn of(ir: &Ir) -> Self {
        let target = ir.target();
        match target.split('-').next().unwrap_or_default() {
            "" | "s390x" | "sparcv9" | "amdgcn" => Self::Wide,
            processor if processor.contains("64") => Self::Wide,
            "i386" | "i486" | "i586" | "i686" | "wasm32" => Self::Narrow,
            _ => Self::Absent,
        }
    }
}

impl<'m> Evaluation<'_, '_, 'm> {
    pub fn arithmetic(
        &mut self,
        operator: Operator,
        left: Value<'m>,
        right: Value<'m>,
        checked: bool,
    ) -> Value<'m> {
        let opcode = match operator {
            Operator::Add => Opcode::Add,
            Operator::Subtract => Opcode::Sub,
            Operator::Multiply => Opcode::Mul,
        };
        if !checked {
            return self.builder.binary(opcode, left, right);
        }
        if opcode == Opcode::Mul && Divider::of(self.editor.ir) != Divider::Wide {
            let [left_size, right_size] = [left, right].map(|factor| self.magnitude(factor).0);
            self.require_below(left_size, 31);
            self.require_below(right_size, 32);
            // The one product of such factors that overflows is that of the two least.
            let product = self.builder.binary(opcode, left, right);
            let overflowed = self.constant(i64::MIN);
            self.require(self.builder.compare(Predicate::Ne, product, overflowed));
            return product;
        }
        let [result, overflowed] = self.builder.overflowing(opcode, left, right);
        let yes = self.editor.ir.integer(1, 1);
        self.require(self.builder.binary(Opcode::Xor, overflowed, yes));
        result
    }

    /// Rounds towards minus infinity.
    pub fn divide(&mut self, dividend: Value<'m>, divisor: Value<'m>) -> Value<'m> {
        self.require((self.builder).compare(Predicate::Sgt, divisor, self.constant(0)));
        if let Some(constant @ 1..) = divisor.as_integer()
            && constant.count_ones() == 1
        {
            let exponent = self.constant(constant.ilog2().into());
            return self.builder.binary(Opcode::AShr, dividend, exponent);
        }
        let (size, sign) = self.magnitude(dividend);
        let quotient = match Divider::of(self.editor.ir) {
            Divider::Wide => self.divide_unsigned(size, divisor, 64),
            narrow => {
                self.require_below(size, 32);
                self.require_below(divisor, 32);
                match narrow {
                    Divider::Narrow => self.divide_unsigned(size, divisor, 32),
                    _ => self.long_division(size, divisor),
                }
            }
        };
        self.builder.binary(Opcode::Xor, quotient, sign)
    }

    /// The value, with its bits flipped if it is negative, and the mask that did so.
    fn magnitude(&self, value: Value<'m>) -> (Value<'m>, Value<'m>) {
        let sign = self.builder.binary(Opcode::AShr, value, self.constant(63));
        (self.builder.binary(Opcode::Xor, value, sign), sign)
    }

    fn require_below(&mut self, value: Value<'m>, bits: u32) {
        self.require((self.builder).compare(Predicate::Ult, value, self.constant(1 << bits)));
    }

    /// The division runs even after a failure, so it must not trap.
    fn divide_unsigned(&self, dividend: Value<'m>, divisor: Value<'m>, bits: u32) -> Value<'m> {
        let builder = &self.builder;
        let [dividend, divisor] = [dividend, divisor].map(|each| builder.resize(each, bits, false));
        let [zero, one] = [0, 1].map(|number| self.editor.ir.integer(bits, number));
        let divisor = builder.select(builder.compare(Predicate::Eq, divisor, zero), one, divisor);
        builder.resize(builder.binary(Opcode::UDiv, dividend, divisor), 64, false)
    }

    /// Divides 32-bit numbers one bit at a time.
    fn long_division(&self, dividend: Value<'m>, divisor: Value<'m>) -> Value<'m> {
        let builder = &self.builder;
        let word = |number| self.editor.ir.integer(32, number);
        let [mut rest, divisor] = [dividend, divisor].map(|each| builder.resize(each, 32, false));
        let mut quotient = word(0);
        for bit in (0..32).rev().map(word) {
            let high = builder.binary(Opcode::LShr, rest, bit);
            let fits = builder.compare(Predicate::Uge, high, divisor);
            let less = builder.binary(Opcode::Sub, rest, builder.binary(Opcode::Shl, divisor, bit));
            rest = builder.select(fits, less, rest);
            let digit = builder.binary(Opcode::Shl, builder.resize(fits, 32, false), bit);
            quotient = builder.binary(Opcode::Or, quotient, digit);
        }
        builder.resize(quotient, 64, false)
    }
}
