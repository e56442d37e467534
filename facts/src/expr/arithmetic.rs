//! Builds expressions in normal form.

use super::interval::Interval;
use super::store::{Atom, Expr, Expressions, Variable, Width};
use super::sum::{AtomId, Sum, gcd};
use smallvec::SmallVec;

const DEGREE_CAP: usize = 5;
/// Operands of a minimum or maximum are compared in pairs.
const OPERAND_CAP: usize = 48;

impl Expressions {
    /// A number.
    pub fn constant(&mut self, value: i128) -> Option<Expr> {
        self.intern(Sum::constant(value))
    }

    /// An IR value.
    pub fn variable(&mut self, variable: Variable) -> Option<Expr> {
        self.intern_atom(Atom::Variable(variable))
    }

    /// The iteration number of the loop with that id and depth.
    pub fn iteration(&mut self, of: i64, level: u32) -> Option<Expr> {
        self.intern_atom(Atom::Iteration { of, level })
    }

    /// `left + factor * right`.
    pub fn add_scaled(&mut self, left: Expr, right: Expr, factor: i128) -> Option<Expr> {
        self.intern(Sum::clone(&self.sum(left)).plus(&self.sum(right), factor)?)
    }

    /// `left + right`.
    pub fn add(&mut self, left: Expr, right: Expr) -> Option<Expr> {
        self.add_scaled(left, right, 1)
    }

    /// `left - right`.
    pub fn subtract(&mut self, left: Expr, right: Expr) -> Option<Expr> {
        self.add_scaled(left, right, -1)
    }

    /// `factor * expr + offset`.
    pub fn affine(&mut self, expr: Expr, factor: i128, offset: i128) -> Option<Expr> {
        if (factor, offset) == (1, 0) {
            return Some(expr);
        }
        self.intern(Sum::constant(offset).plus(&self.sum(expr), factor)?)
    }

    /// `left * right`, multiplied out.
    pub fn multiply(&mut self, left: Expr, right: Expr) -> Option<Expr> {
        let (left, right) = (self.sum(left), self.sum(right));
        if left.terms.len() * right.terms.len() > 64 {
            return None;
        }
        let mut product = right.scaled(left.constant)?;
        for &(a, a_times) in &left.terms {
            product.add_term(a, a_times.checked_mul(right.constant)?)?;
            for &(b, b_times) in &right.terms {
                product.add_term(self.multiply_atoms(a, b)?, a_times.checked_mul(b_times)?)?;
            }
        }
        self.intern(product)
    }

    fn multiply_atoms(&mut self, a: AtomId, b: AtomId) -> Option<AtomId> {
        let mut factors = self.factors(a)?;
        factors.extend(self.factors(b)?);
        factors.sort_by_key(|&factor| self.rank(factor));
        (factors.len() <= DEGREE_CAP).then(|| self.atom_id(Atom::Product(factors)))?
    }

    pub(super) fn factors(&mut self, atom: AtomId) -> Option<SmallVec<[Expr; 4]>> {
        match self.atom(atom) {
            Atom::Product(factors) => Some(factors.clone()),
            _ => Some(smallvec::smallvec![self.intern(Sum::atom(atom))?]),
        }
    }

    /// The product of any number of expressions.
    pub fn product(&mut self, factors: &[Expr]) -> Option<Expr> {
        let one = self.constant(1)?;
        factors
            .iter()
            .try_fold(one, |product, &factor| self.multiply(product, factor))
    }

    /// Rounds down. Says nothing unless `divisor` is positive.
    pub fn quotient(&mut self, dividend: Expr, divisor: Expr) -> Option<Expr> {
        let Some(by) = self.as_constant(divisor) else {
            return self.intern_atom(Atom::Quotient(dividend, divisor));
        };
        if by <= 0 {
            return None;
        }
        if let Some(narrower) = self.shifted_back(dividend, by) {
            return Some(narrower);
        }
        let sum = self.sum(dividend);
        let common = gcd(sum.common_factor(), by);
        let (dividend, by) = (self.intern(sum.divided(common))?, by / common);
        let range = self.range(dividend).divide(Interval::point(by));
        match by {
            1 => Some(dividend),
            _ if range.low == range.high => self.constant(range.low),
            _ => {
                let divisor = self.constant(by)?;
                self.intern_atom(Atom::Quotient(dividend, divisor))
            }
        }
    }

    /// Shifting left, wrapping and shifting back is a wrap to fewer bits.
    fn shifted_back(&mut self, dividend: Expr, by: i128) -> Option<Expr> {
        let &Atom::Wrap { of, width, .. } = self.as_atom(dividend)? else {
            return None;
        };
        let (sum, bits) = (self.sum(of), width.bits.checked_sub(by.ilog2())?);
        if by.count_ones() != 1 || bits == 0 || sum.common_factor() % by != 0 {
            return None;
        }
        let unshifted = self.intern(sum.divided(by))?;
        self.wrap(unshifted, Width { bits, ..width })
    }

    /// Rounds towards zero. `divisor` is a constant other than 0.
    pub fn truncated_quotient(&mut self, dividend: Expr, divisor: Expr) -> Option<Expr> {
        let direction = self.as_constant(divisor)?.signum();
        let (dividend, divisor) = (
            self.affine(dividend, direction, 0)?,
            self.affine(divisor, direction, 0)?,
        );
        let zero = self.constant(0)?;
        let mut part = |sign| {
            let signed = self.affine(dividend, sign, 0)?;
            let positive = self.max(&[signed, zero])?;
            self.quotient(positive, divisor)
        };
        let (above, below) = (part(1)?, part(-1)?);
        self.subtract(above, below)
    }

    /// The least of one or more; as a condition, that all hold.
    pub fn min(&mut self, operands: &[Expr]) -> Option<Expr> {
        self.extreme(operands, false, &mut |table, difference| {
            table.range_of(difference).low >= 0
        })
    }

    /// The greatest of one or more; as a condition, that one holds.
    pub fn max(&mut self, operands: &[Expr]) -> Option<Expr> {
        self.extreme(operands, true, &mut |table, difference| {
            table.range_of(difference).low >= 0
        })
    }

    /// Leaves out each operand that another is known to beat.
    pub(super) fn extreme(
        &mut self,
        operands: &[Expr],
        greatest: bool,
        non_negative: &mut dyn FnMut(&mut Self, &Sum) -> bool,
    ) -> Option<Expr> {
        let mut flat = SmallVec::<[Expr; 4]>::new();
        for &operand in operands {
            match (self.as_atom(operand), greatest) {
                (Some(Atom::Max(inner)), true) | (Some(Atom::Min(inner)), false) => {
                    flat.extend_from_slice(inner)
                }
                _ => flat.push(operand),
            }
        }
        flat.sort_by_key(|&operand| self.rank(operand));
        flat.dedup();
        let mut beats = |table: &mut Self, winner: Expr, loser: Expr| {
            let (high, low) = if greatest {
                (winner, loser)
            } else {
                (loser, winner)
            };
            let difference = Sum::clone(&table.sum(high)).plus(&table.sum(low), -1);
            difference.is_some_and(|difference| non_negative(table, &difference))
        };
        let mut kept = SmallVec::<[Expr; 4]>::new();
        for operand in flat {
            if !kept.iter().any(|&earlier| beats(self, earlier, operand)) {
                kept.retain(|earlier| !beats(self, operand, *earlier));
                kept.push(operand);
            }
            if kept.len() > OPERAND_CAP {
                return None;
            }
        }
        match kept[..] {
            [] => None,
            [only] => Some(only),
            _ => self.intern_atom(if greatest {
                Atom::Max(kept)
            } else {
                Atom::Min(kept)
            }),
        }
    }

    /// The condition that `condition` does not hold.
    pub fn negation(&mut self, condition: Expr) -> Option<Expr> {
        let (operands, all) = match self.as_atom(condition) {
            Some(Atom::Min(operands)) => (operands.clone(), false),
            Some(Atom::Max(operands)) => (operands.clone(), true),
            _ => return self.affine(condition, -1, -1),
        };
        let negated: Vec<Expr> = operands
            .iter()
            .map(|&operand| self.negation(operand))
            .collect::<Option<_>>()?;
        if all {
            self.min(&negated)
        } else {
            self.max(&negated)
        }
    }

    /// The condition that `expr` is a value of the type.
    pub fn fits(&mut self, expr: Expr, width: Width) -> Option<Expr> {
        width.modulus()?;
        let Interval { low, high } = width.range();
        let ends = [self.affine(expr, 1, -low)?, self.affine(expr, -1, high)?];
        self.min(&ends)
    }

    /// The value of the type that has the same low bits as `expr`.
    pub fn wrap(&mut self, expr: Expr, width: Width) -> Option<Expr> {
        if let Some(plain) = self.without_wrapping(expr, width) {
            return Some(plain);
        }
        let of = self.residue(expr, width.bits)?;
        let near = match self.as_atom(of) {
            Some(Atom::Variable(variable)) if variable.width == width => return Some(of),
            Some(Atom::Variable(variable)) if variable.width.bits == width.bits => true,
            _ => self.range(of).within(
                Width {
                    signed: !width.signed,
                    ..width
                }
                .range(),
            ),
        };
        self.without_wrapping(of, width)
            .or_else(|| self.intern_atom(Atom::Wrap { of, width, near }))
    }

    /// As [`Self::wrap`], where `expr` is known to fit the type of the other signedness.
    pub fn reinterpret(&mut self, expr: Expr, width: Width) -> Option<Expr> {
        let other = Width {
            signed: !width.signed,
            ..width
        };
        let range = self.range(expr).narrowed(other.range());
        if range.low >= 0 && (!width.signed || range.within(width.range())) {
            return Some(expr);
        }
        if self.summary(expr).polynomial && self.as_constant(expr).is_none() {
            return self.intern_atom(Atom::Wrap {
                of: expr,
                width,
                near: true,
            });
        }
        self.wrap(expr, width)
    }

    /// Where the whole range of `expr` wraps the same number of times, that is a plain shift.
    fn without_wrapping(&mut self, expr: Expr, width: Width) -> Option<Expr> {
        let range = self.range(expr);
        if !range.is_finite() {
            return None;
        }
        let shift = width.reduce(range.low)?.checked_sub(range.low)?;
        let last = range.high.checked_add(shift)?;
        (width.reduce(last)? == last).then(|| self.affine(expr, 1, shift))?
    }

    /// The simplest expression with the same low `bits`.
    pub fn residue(&mut self, expr: Expr, bits: u32) -> Option<Expr> {
        let sum = self.sum(expr);
        let is_small = |number: i128| number.unsigned_abs() < 1 << (bits.clamp(1, 64) - 1);
        if self.summary(expr).polynomial
            && is_small(sum.constant)
            && sum.terms.iter().all(|term| is_small(term.1))
        {
            return Some(expr);
        }
        let mut opened = Sum::constant(sum.constant);
        for &(atom, coefficient) in &sum.terms {
            let needed = bits.saturating_sub(coefficient.trailing_zeros());
            let inner = match *self.atom(atom) {
                Atom::Wrap { of, width, .. } if width.bits >= needed => self.residue(of, bits)?,
                Atom::Product(ref factors) if !self.atom_summary(atom).polynomial => {
                    let factors: Option<Vec<Expr>> = (factors.clone())
                        .iter()
                        .map(|&factor| self.residue(factor, bits))
                        .collect();
                    self.product(&factors?)?
                }
                _ => {
                    opened.add_term(atom, coefficient)?;
                    continue;
                }
            };
            opened = opened.plus(&self.sum(inner), coefficient)?;
        }
        let width = Width { bits, signed: true };
        let mut reduced = Sum::constant(width.reduce(opened.constant)?);
        for (atom, coefficient) in opened.terms {
            // With one bit 1 would reduce to -1, and a variable would stop looking like itself.
            reduced.add_term(
                atom,
                if coefficient == 1 {
                    1
                } else {
                    width.reduce(coefficient)?
                },
            )?;
        }
        match reduced == *sum {
            true => Some(expr),
            false => self.intern(reduced),
        }
    }
}
