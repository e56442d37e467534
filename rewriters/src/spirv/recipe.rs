//! Computes where the middle copy of a split ends.
//!
//! A recipe has 64 bits and most shaders have 32. So it also fails when a result does not fit a
//! signed word. That is always safe: the last copy then runs the iterations.

use super::code::{Code, boolean, word_type};
use super::{Editor, Unfit};
use loopfacts_extractors::spirv::{Id, Numbering, Operands};
use loopfacts_facts::plan::{Operation, Operator, Recipe};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

impl Editor<'_, '_> {
    /// Code for a preheader, and its result: the recipe's, or 0 if that fails.
    pub(super) fn end(
        &mut self,
        recipe: &Recipe,
        numbering: &Numbering,
    ) -> Result<(Vec<Instruction>, Id), Unfit> {
        let mut body = Vec::new();
        // The id and type that each `Read` and `Iteration` stands for.
        let mut inputs = FxHashMap::default();
        for &operation in &recipe.operations {
            let input = match operation {
                Operation::Read { value, .. } => {
                    let id = *numbering
                        .values
                        .get(&value)
                        .ok_or("the plan reads an unknown value")?;
                    let mut local = self
                        .function
                        .parameters
                        .iter()
                        .chain(self.function.instructions());
                    let definition = local
                        .find(|each| each.result() == id)
                        .or(self.draft.global(id));
                    (id, definition.map_or(0, Operands::type_id))
                }
                Operation::Iteration(outer) => {
                    let header = *numbering
                        .headers
                        .get(&outer)
                        .ok_or("the plan names an unknown loop")?;
                    (self.count_iterations(header)?, 0)
                }
                Operation::Load { .. } => return Err("the plan loads ahead of a loop"),
                _ => continue,
            };
            inputs.insert(operation, input);
        }
        let mut code = Code {
            draft: self.draft,
            body: &mut body,
        };
        if inputs.is_empty() {
            let end = recipe
                .evaluate(|_| 0)
                .unwrap_or(0)
                .clamp(0, i32::MAX.into());
            return Ok((Vec::new(), code.number(end as i32)));
        }
        let (zero, valid) = (code.number(0), boolean(code.draft, true));
        let mut narrow = Narrow { code, zero, valid };
        let mut results = Vec::new();
        for operation in &recipe.operations {
            let input = inputs.get(operation).copied().unwrap_or_default();
            results.push(narrow.operation(*operation, &results, input)?);
        }
        let last = *results.last().ok_or("the plan has an empty recipe")?;
        let end = narrow.code.word(Op::Select, &[narrow.valid, last, zero]);
        Ok((body, end))
    }
}

struct Narrow<'a, 'm> {
    code: Code<'a, 'm>,
    zero: Id,
    /// Nothing has failed so far.
    valid: Id,
}

impl Narrow<'_, '_> {
    fn require(&mut self, condition: Id) {
        self.valid = self.code.test(Op::LogicalAnd, &[self.valid, condition]);
    }

    fn require_that(&mut self, op: Op, left: Id, right: Id) {
        let condition = self.code.test(op, &[left, right]);
        self.require(condition);
    }

    fn natural(&mut self, value: Id) -> Id {
        self.require_that(Op::SGreaterThanEqual, value, self.zero);
        value
    }

    fn operation(
        &mut self,
        operation: Operation,
        results: &[Id],
        (input, input_type): (Id, Id),
    ) -> Result<Id, Unfit> {
        Ok(match operation {
            Operation::Constant(value) => {
                if i32::try_from(value).is_err() {
                    self.valid = boolean(self.code.draft, false);
                }
                self.code.number(value as i32)
            }
            Operation::Read { signed, .. } => self.read(input, input_type, signed)?,
            Operation::Iteration(_) | Operation::Load { .. } => self.natural(input),
            Operation::Arithmetic {
                operator,
                left,
                right,
                ..
            } => self.arithmetic(operator, results[left], results[right]),
            Operation::Divide(left, right) => self.divide(results[left], results[right]),
            Operation::Min(left, right) => {
                self.choose(Op::SLessThan, results[left], results[right])
            }
            Operation::Max(left, right) => {
                self.choose(Op::SGreaterThan, results[left], results[right])
            }
            Operation::Wrap {
                value,
                bits: 32..,
                signed: true,
            } => results[value],
            Operation::Wrap {
                value, bits: 32.., ..
            } => self.natural(results[value]),
            Operation::Wrap {
                value,
                bits,
                signed,
            } => {
                let unused = self.code.number(32 - bits as i32);
                let high = self
                    .code
                    .word(Op::ShiftLeftLogical, &[results[value], unused]);
                let back = if signed {
                    Op::ShiftRightArithmetic
                } else {
                    Op::ShiftRightLogical
                };
                self.code.word(back, &[high, unused])
            }
            Operation::AtMost(left, right) => self
                .code
                .test(Op::SLessThanEqual, &[results[left], results[right]]),
            Operation::Both(left, right) => self
                .code
                .test(Op::LogicalAnd, &[results[left], results[right]]),
            Operation::Either(left, right) => self
                .code
                .test(Op::LogicalOr, &[results[left], results[right]]),
            Operation::Require(condition) => {
                self.require(results[condition]);
                self.zero
            }
        })
    }

    fn read(&mut self, value: Id, type_id: Id, signed: bool) -> Result<Id, Unfit> {
        let word = match self
            .code
            .draft
            .module
            .bits(type_id)
            .ok_or("the plan reads what is no integer")?
        {
            1 => {
                let set = self.code.number(if signed { -1 } else { 1 });
                self.code.word(Op::Select, &[value, set, self.zero])
            }
            ..32 => self
                .code
                .word(if signed { Op::SConvert } else { Op::UConvert }, &[value]),
            32 if type_id == word_type(self.code.draft) => value,
            32 => self.code.word(Op::Bitcast, &[value]),
            _ => {
                let low = self.code.word(Op::SConvert, &[value]);
                let back = self
                    .code
                    .draft
                    .emit(self.code.body, Op::SConvert, type_id, &[low]);
                self.require_that(Op::IEqual, back, value);
                low
            }
        };
        Ok(if signed { word } else { self.natural(word) })
    }

    fn arithmetic(&mut self, operator: Operator, left: Id, right: Id) -> Id {
        let (op, moved) = match operator {
            Operator::Add => (Op::IAdd, Op::SLessThan),
            Operator::Subtract => (Op::ISub, Op::SGreaterThan),
            Operator::Multiply => return self.multiply(left, right),
        };
        let result = self.code.word(op, &[left, right]);
        // Without overflow, the result moves that way just when the right operand is negative.
        let moved = self.code.test(moved, &[result, left]);
        let negative = self.code.test(Op::SLessThan, &[right, self.zero]);
        self.require_that(Op::LogicalEqual, moved, negative);
        result
    }

    fn multiply(&mut self, left: Id, right: Id) -> Id {
        let word = Operand::IdRef(word_type(self.code.draft));
        let pair = self.code.draft.declare(Op::TypeStruct, None, vec![word; 2]);
        let product = self
            .code
            .draft
            .emit(self.code.body, Op::SMulExtended, pair, &[left, right]);
        let [low, high] = [0, 1].map(|member| {
            let half = self.code.word(Op::CompositeExtract, &[product]);
            self.code
                .body
                .last_mut()
                .expect("one was just added")
                .operands
                .push(Operand::LiteralBit32(member));
            half
        });
        let shift = self.code.number(31);
        let sign = self.code.word(Op::ShiftRightArithmetic, &[low, shift]);
        self.require_that(Op::IEqual, high, sign);
        low
    }

    fn divide(&mut self, dividend: Id, divisor: Id) -> Id {
        self.require_that(Op::SGreaterThan, divisor, self.zero);
        let one = self.code.number(1);
        let divisor = self.choose(Op::SGreaterThan, divisor, one);
        let truncated = self.code.word(Op::SDiv, &[dividend, divisor]);
        let product = self.code.word(Op::IMul, &[truncated, divisor]);
        let rounded_up = self.code.test(Op::SGreaterThan, &[product, dividend]);
        let lower = self.code.word(Op::ISub, &[truncated, one]);
        self.code.word(Op::Select, &[rounded_up, lower, truncated])
    }

    /// `left` if it compares so with `right`, and otherwise `right`.
    fn choose(&mut self, comparison: Op, left: Id, right: Id) -> Id {
        let holds = self.code.test(comparison, &[left, right]);
        self.code.word(Op::Select, &[holds, left, right])
    }
}
