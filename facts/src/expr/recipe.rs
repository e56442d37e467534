//! Turns expressions into the 64-bit operations of a [`Recipe`].
//!
//! A recipe gives the exact value or fails. What does not fit 64 bits counts as failing.

use super::interval::Interval;
use super::store::{Atom, Expr, Expressions, Variable, Width};
use super::sum::Sum;
use crate::plan::{Operation, Operator, Recipe, Slot};
use crate::{Loop, Thing, Value};
use rustc_hash::FxHashMap;

/// Builds one recipe, sharing repeated work.
pub struct RecipeBuilder<'a> {
    table: &'a mut Expressions,
    operations: Vec<Operation>,
    ranges: Vec<Interval>,
    slots: FxHashMap<Operation, Slot>,
    loaded: FxHashMap<i64, Slot>,
}

/// Combines two operands, exactly or in their low bits.
type Join<Builder> = fn(&mut Builder, Slot, Slot, bool) -> Slot;

fn local(id: i64) -> u32 {
    Thing::split(id).1.0
}

impl Expressions {
    /// Whether a recipe can compute the expression: nothing in it is wider than 64 bits.
    pub fn fits_recipe(&self, expr: Expr) -> bool {
        self.sum(expr).terms.iter().all(|&(atom, coefficient)| {
            let narrow = match self.atom(atom) {
                Atom::Variable(Variable { width, .. }) | Atom::Wrap { width, .. } => {
                    width.bits <= 64
                }
                _ => true,
            };
            narrow
                && i64::try_from(coefficient).is_ok()
                && self
                    .atom(atom)
                    .operands()
                    .iter()
                    .all(|&operand| self.fits_recipe(operand))
        })
    }

    /// A condition as `low <= high`, with no negative coefficient on either side.
    fn sides(&mut self, condition: Expr) -> Option<(Expr, Expr)> {
        let sum = self.sum(condition);
        let terms = sum
            .terms
            .iter()
            .copied()
            .filter(|term| term.1 > 0)
            .collect();
        let high = self.intern(Sum {
            constant: sum.constant.max(0),
            terms,
        })?;
        Some((self.subtract(high, condition)?, high))
    }
}

impl<'a> RecipeBuilder<'a> {
    /// An empty recipe, which does not fail.
    pub fn new(table: &'a mut Expressions) -> Self {
        let (slots, loaded) = Default::default();
        RecipeBuilder {
            table,
            operations: Vec::new(),
            ranges: Vec::new(),
            slots,
            loaded,
        }
    }

    /// Fails from here on unless `condition` holds.
    pub fn require(&mut self, condition: Expr) -> Option<()> {
        let holds = self.condition(condition)?;
        self.push(Operation::Require(holds), Interval::ALL);
        Some(())
    }

    /// Fails from here on if two ranges, each from a low end up to but not including a high end, overlap.
    pub fn require_apart(&mut self, first: [Expr; 2], second: [Expr; 2]) -> Option<()> {
        let mut before = |earlier: [Expr; 2], later: [Expr; 2]| {
            let (end, start) = (self.exact(earlier[1])?, self.exact(later[0])?);
            Some(self.push(Operation::AtMost(end, start), Interval::ALL))
        };
        let either = Operation::Either(before(first, second)?, before(second, first)?);
        let apart = self.push(either, Interval::ALL);
        self.push(Operation::Require(apart), Interval::ALL);
        Some(())
    }

    /// Does the load that `variable` stands for, at `offset` bytes from the pointer with id `base`.
    /// Later expressions read what it loaded.
    pub fn load(&mut self, variable: Expr, base: i64, offset: Expr) -> Option<()> {
        let &Atom::Variable(Variable { value, width, .. }) = self.table.as_atom(variable)? else {
            return None;
        };
        let (like, base, offset) = (Value(local(value)), Value(local(base)), self.exact(offset)?);
        let slot = self.push(
            Operation::Load {
                like,
                base,
                offset,
                signed: width.signed,
            },
            Interval::I64,
        );
        self.loaded.insert(value, slot);
        Some(())
    }

    /// The recipe so far.
    pub fn finish(self) -> Recipe {
        Recipe {
            operations: self.operations,
        }
    }

    /// The recipe, with `result` as its last operation.
    pub fn finish_with(mut self, result: Expr) -> Option<Recipe> {
        let slot = self.exact(result)?;
        Some(self.finish_at(slot))
    }

    /// The recipe, with the result of that operation as its last.
    pub fn finish_at(mut self, slot: Slot) -> Recipe {
        if slot + 1 != self.operations.len() {
            self.operations.push(Operation::Min(slot, slot));
        }
        self.finish()
    }

    /// Computes the least of one or more.
    pub fn least(&mut self, exprs: &[Expr]) -> Option<Slot> {
        self.atom(Atom::Min(exprs.into()), true)
    }

    /// Computes a number with the low 64 bits of `expr`.
    pub fn low_bits(&mut self, expr: Expr) -> Option<Slot> {
        self.sum(expr, false)
    }

    /// In later expressions, `variable` is the last of that many iterations.
    pub fn define_last(&mut self, variable: Expr, iterations: Slot) -> Option<()> {
        let &Atom::Variable(Variable { value, .. }) = self.table.as_atom(variable)? else {
            return None;
        };
        let one = self.constant(1);
        let last = self.arithmetic(Operator::Subtract, iterations, one, false);
        self.loaded.insert(value, last);
        Some(())
    }

    fn push(&mut self, operation: Operation, range: Interval) -> Slot {
        *self.slots.entry(operation).or_insert_with(|| {
            self.operations.push(operation);
            self.ranges.push(Interval::I64.narrowed(range));
            self.operations.len() - 1
        })
    }

    fn constant(&mut self, value: i64) -> Slot {
        self.push(Operation::Constant(value), Interval::point(value.into()))
    }

    fn require_at_most(&mut self, low: Slot, high: Slot) {
        let holds = self.push(Operation::AtMost(low, high), Interval::ALL);
        self.push(Operation::Require(holds), Interval::ALL);
    }

    fn truth(&mut self, holds: bool) -> Slot {
        let (low, high) = (self.constant((!holds).into()), self.constant(0));
        self.push(Operation::AtMost(low, high), Interval::ALL)
    }

    fn condition(&mut self, condition: Expr) -> Option<Slot> {
        let (parts, join): (_, fn(Slot, Slot) -> Operation) = match self.table.as_atom(condition) {
            Some(Atom::Min(parts)) => (parts.clone(), Operation::Both),
            Some(Atom::Max(parts)) => (parts.clone(), Operation::Either),
            _ => return self.comparison(condition),
        };
        let slots: Vec<Slot> = parts
            .iter()
            .map(|&part| self.condition(part))
            .collect::<Option<_>>()?;
        slots
            .into_iter()
            .reduce(|left, right| self.push(join(left, right), Interval::ALL))
    }

    fn comparison(&mut self, condition: Expr) -> Option<Slot> {
        let constant = self.table.sum(condition).constant;
        if constant.unsigned_abs() >> 62 == 0 {
            let (low, high) = self.table.sides(condition)?;
            let (low, high) = (self.exact(low)?, self.exact(high)?);
            return Some(self.push(Operation::AtMost(low, high), Interval::ALL));
        }
        // A limit near or past the end of the range stays alone on its side, where it cannot overflow.
        let rest = self.table.affine(condition, -1, constant)?;
        let rest = self.exact(rest)?;
        let Ok(limit) = i64::try_from(constant) else {
            return Some(self.truth(constant > 0));
        };
        let limit = self.constant(limit);
        Some(self.push(Operation::AtMost(rest, limit), Interval::ALL))
    }

    fn exact(&mut self, expr: Expr) -> Option<Slot> {
        self.sum(expr, true)
    }

    /// Unless `exact`, only the low 64 bits are right.
    fn sum(&mut self, expr: Expr, exact: bool) -> Option<Slot> {
        let sum = self.table.sum(expr);
        let mut terms = sum.terms.clone();
        terms.sort_by_key(|term| term.1 < 0);
        let mut total = None;
        for (atom, coefficient) in terms {
            let mut term = self.atom(self.table.atom(atom).clone(), exact)?;
            let subtract = coefficient < 0 && total.is_some();
            let factor = if subtract { -coefficient } else { coefficient };
            if factor != 1 {
                let factor = self.number(factor, exact);
                term = self.arithmetic(Operator::Multiply, term, factor, exact);
            }
            let operator = if subtract {
                Operator::Subtract
            } else {
                Operator::Add
            };
            total = Some(total.map_or(term, |total| self.arithmetic(operator, total, term, exact)));
        }
        Some(match total {
            Some(total) if sum.constant == 0 => total,
            Some(total) => {
                let constant = self.number(sum.constant, exact);
                self.arithmetic(Operator::Add, total, constant, exact)
            }
            None => self.number(sum.constant, exact),
        })
    }

    fn number(&mut self, value: i128, exact: bool) -> Slot {
        if exact && i64::try_from(value).is_err() {
            let never = self.truth(false);
            self.push(Operation::Require(never), Interval::ALL);
        }
        self.constant(value as i64)
    }

    fn arithmetic(&mut self, operator: Operator, left: Slot, right: Slot, exact: bool) -> Slot {
        let (a, b) = (self.ranges[left], self.ranges[right]);
        let range = match operator {
            Operator::Add => a.add(b),
            Operator::Subtract => a.add(b.multiply(Interval::point(-1))),
            Operator::Multiply => a.multiply(b),
        };
        let safe = range.within(Interval::I64);
        let operation = Operation::Arithmetic {
            operator,
            left,
            right,
            checked: exact && !safe,
        };
        self.push(operation, if safe || exact { range } else { Interval::I64 })
    }

    fn atom(&mut self, atom: Atom, exact: bool) -> Option<Slot> {
        let wanted_exactly = exact || !matches!(atom, Atom::Product(_));
        let (operands, join): (_, Join<Self>) = match atom {
            Atom::Variable(variable) => return self.variable(variable, exact),
            Atom::Iteration { of, .. } => {
                return Some(self.push(Operation::Iteration(Loop(local(of))), Interval::NATURAL));
            }
            Atom::Wrap { of, width, .. } => {
                let value = self.sum(of, false)?;
                return self.wrap(value, width, exact);
            }
            Atom::Quotient(..) => (atom.operands(), |this, a, b, _| {
                this.push(
                    Operation::Divide(a, b),
                    this.ranges[a].divide(this.ranges[b]),
                )
            }),
            Atom::Min(all) => (all, |this, a, b, _| {
                this.push(Operation::Min(a, b), this.ranges[a].min(this.ranges[b]))
            }),
            Atom::Max(all) => (all, |this, a, b, _| {
                this.push(Operation::Max(a, b), this.ranges[a].max(this.ranges[b]))
            }),
            Atom::Product(all) => (all, |this, a, b, exact| {
                this.arithmetic(Operator::Multiply, a, b, exact)
            }),
        };
        let slots: Vec<Slot> = operands
            .iter()
            .map(|&operand| self.sum(operand, wanted_exactly))
            .collect::<Option<_>>()?;
        slots
            .into_iter()
            .reduce(|left, right| join(self, left, right, exact))
    }

    fn wrap(&mut self, value: Slot, width: Width, exact: bool) -> Option<Slot> {
        match width.bits {
            ..64 => Some(self.push(
                Operation::Wrap {
                    value,
                    bits: width.bits,
                    signed: width.signed,
                },
                width.range(),
            )),
            64 => {
                if exact && !width.signed {
                    let zero = self.constant(0);
                    self.require_at_most(zero, value);
                }
                Some(value)
            }
            _ => None,
        }
    }

    fn variable(&mut self, variable: Variable, exact: bool) -> Option<Slot> {
        let Variable {
            value,
            width,
            range,
            ..
        } = variable;
        let whole = width.range();
        let read = Operation::Read {
            value: Value(local(value)),
            signed: width.signed,
        };
        let slot = match self.loaded.get(&value) {
            Some(&loaded) => loaded,
            None => self.push(read, Interval::I64),
        };
        if width.bits < 64 {
            self.ranges[slot] = whole;
        } else {
            self.wrap(slot, width, exact)?;
        }
        // The expression was simplified with this range, which a frozen poison value need not keep.
        if range.low > whole.low {
            let low = self.number(range.low, true);
            self.require_at_most(low, slot);
        }
        if range.high < whole.high.min(i64::MAX.into()) {
            let high = self.number(range.high, true);
            self.require_at_most(slot, high);
        }
        Some(slot)
    }
}
