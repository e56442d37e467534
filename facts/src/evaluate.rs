//! What a recipe means, as code: it folds constants, and tests check rewriters against it.

use crate::plan::{Operation, Operator, Recipe};

impl Recipe {
    /// The last operation's result, or `None` if the recipe fails. `input` gives the result of each
    /// `Read`, `Iteration` and `Load`. Booleans are 1 and 0.
    pub fn evaluate(&self, mut input: impl FnMut(Operation) -> i64) -> Option<i64> {
        let mut slots: Vec<i64> = Vec::with_capacity(self.operations.len());
        for &operation in &self.operations {
            slots.push(match operation {
                Operation::Constant(value) => value,
                Operation::Read { .. } | Operation::Iteration(_) | Operation::Load { .. } => {
                    input(operation)
                }
                Operation::Arithmetic {
                    operator,
                    left,
                    right,
                    checked,
                } => {
                    let (result, overflowed) = match operator {
                        Operator::Add => slots[left].overflowing_add(slots[right]),
                        Operator::Subtract => slots[left].overflowing_sub(slots[right]),
                        Operator::Multiply => slots[left].overflowing_mul(slots[right]),
                    };
                    (!(checked && overflowed)).then_some(result)?
                }
                Operation::Divide(a, b) => (slots[b] > 0).then(|| slots[a].div_euclid(slots[b]))?,
                Operation::Min(a, b) | Operation::Both(a, b) => slots[a].min(slots[b]),
                Operation::Max(a, b) | Operation::Either(a, b) => slots[a].max(slots[b]),
                Operation::Wrap {
                    value,
                    bits,
                    signed: true,
                } => slots[value] << (64 - bits) >> (64 - bits),
                Operation::Wrap {
                    value,
                    bits,
                    signed: false,
                } => slots[value] & ((1u64 << bits) - 1) as i64,
                Operation::AtMost(a, b) => (slots[a] <= slots[b]).into(),
                Operation::Require(holds) => (slots[holds] == 1).then_some(0)?,
            });
        }
        Some(slots.last().copied().unwrap_or(0))
    }
}
