//! For how many iterations, from 0, an expression stays linear and a condition stays true.
//!
//! A length may be negative, and is never more than the truth.

use super::store::{Atom, Expr, Expressions, Width};

/// The length of a run that nothing ends.
const LONGEST: i128 = 1 << 30;
/// What wraps around more often than this makes no run worth having.
const SHORTEST_PERIOD: i128 = 32;
/// A counter is kept within this, so that its distance to the limit fits a recipe.
const FARTHEST: i128 = 1 << 62;

impl Expressions {
    /// `expr` as `start + step * iteration`, for as long as [`Self::linear_length`] says: no counter
    /// wraps around, and each quotient keeps its first value.
    pub fn linear(&mut self, expr: Expr, iteration: Expr) -> Option<Expr> {
        self.linear_if(expr, iteration, &mut Vec::new())
    }

    /// For how many iterations `expr` equals its [`Self::linear`] form.
    pub fn linear_length(&mut self, expr: Expr, iteration: Expr) -> Option<Expr> {
        let mut conditions = Vec::new();
        self.linear_if(expr, iteration, &mut conditions)?;
        self.length(&conditions, iteration)
    }

    /// For how many iterations `condition` holds.
    pub fn holding_length(&mut self, condition: Expr, iteration: Expr) -> Option<Expr> {
        let mut conditions = Vec::new();
        let linear = self.linear_if(condition, iteration, &mut conditions)?;
        conditions.push(linear);
        self.length(&conditions, iteration)
    }

    /// For how many iterations the low `bits` of `expr` are not all 0.
    pub fn nonzero_length(&mut self, expr: Expr, bits: u32, iteration: Expr) -> Option<Expr> {
        let (mut conditions, bits) = (Vec::new(), bits.min(FARTHEST.ilog2()));
        let residue = self.residue(expr, bits)?;
        let linear = self.linear_if(residue, iteration, &mut conditions)?;
        let (start, step) = self.as_recurrence(linear, iteration)?;
        let step = self.as_constant(step)?;
        let ahead = self.affine(start, if step > 0 { -1 } else { 1 }, 0)?;
        let signed = false;
        let distance = self.wrap(ahead, Width { bits, signed })?;
        let closed = self.affine(iteration, -step.abs(), -1)?;
        conditions.push(self.add(distance, closed)?);
        self.length(&conditions, iteration)
    }

    /// For how many iterations all of some linear conditions hold.
    fn length(&mut self, conditions: &[Expr], iteration: Expr) -> Option<Expr> {
        let [longest, minus_one, zero, one] = [LONGEST, -1, 0, 1].map(|each| self.constant(each));
        let mut lengths = vec![longest?];
        for &condition in conditions {
            let (start, step) = self.as_recurrence(condition, iteration)?;
            lengths.push(if self.range(step).low >= 0 {
                let shortfall = self.min(&[start, zero?])?;
                let fails = self.max(&[shortfall, minus_one?])?;
                self.affine(fails, LONGEST, LONGEST)?
            } else {
                let fall = self.affine(step, -1, 0)?;
                let fall = self.max(&[fall, one?])?;
                let last = self.quotient(start, fall)?;
                self.affine(last, 1, 1)?
            });
        }
        self.min(&lengths)
    }

    fn linear_if(&mut self, expr: Expr, iteration: Expr, holding: &mut Vec<Expr>) -> Option<Expr> {
        let level = self.level(iteration);
        let linear = self.map_terms(expr, &mut |table, atom| {
            let summary = table.atom_summary(atom);
            if summary.polynomial || summary.level < level {
                return Some(None);
            }
            match *table.atom(atom) {
                Atom::Wrap { of, width, .. } => {
                    table.linear_wrap(of, width, iteration, holding).map(Some)
                }
                Atom::Quotient(dividend, divisor) if table.level(divisor) < level => {
                    (table.linear_quotient(dividend, divisor, iteration, holding)).map(Some)
                }
                _ => table.map_operands(atom, &mut |table, operand| {
                    table.linear_if(operand, iteration, holding)
                }),
            }
        })?;
        self.as_recurrence(linear, iteration).map(|_| linear)
    }

    fn linear_wrap(
        &mut self,
        of: Expr,
        width: Width,
        iteration: Expr,
        holding: &mut Vec<Expr>,
    ) -> Option<Expr> {
        let residue = self.residue(of, width.bits)?;
        let linear = self.linear_if(residue, iteration, holding)?;
        let (start, step) = self.as_recurrence(linear, iteration)?;
        let signed = true;
        let step = self.wrap(step, Width { signed, ..width })?;
        let (start, moved) = (self.wrap(start, width)?, self.multiply(step, iteration)?);
        let (counter, range) = (self.add(start, moved)?, width.range());
        let ends = [range.low.max(-FARTHEST), range.high.min(FARTHEST)];
        let [low, high] = ends.map(|end| self.constant(end));
        self.keep_within(counter, step, [low?, high?], holding)?;
        Some(counter)
    }

    fn linear_quotient(
        &mut self,
        dividend: Expr,
        divisor: Expr,
        iteration: Expr,
        holding: &mut Vec<Expr>,
    ) -> Option<Expr> {
        let linear = self.linear_if(dividend, iteration, holding)?;
        let (start, step) = self.as_recurrence(linear, iteration)?;
        let first = self.quotient(start, divisor)?;
        if let (Some(step), Some(by)) = (self.as_constant(step), self.as_constant(divisor))
            && step % by == 0
        {
            return self.add_scaled(first, iteration, step / by);
        }
        let whole = self.multiply(first, divisor)?;
        let remainder = self.subtract(linear, whole)?;
        let ends = [self.constant(0)?, self.affine(divisor, 1, -1)?];
        self.keep_within(remainder, step, ends, holding)?;
        Some(first)
    }

    /// The counter starts between the ends, so only the one that it moves towards can stop it.
    fn keep_within(
        &mut self,
        counter: Expr,
        step: Expr,
        [low, high]: [Expr; 2],
        holding: &mut Vec<Expr>,
    ) -> Option<()> {
        let room = self.subtract(high, low)?;
        if let (Some(room), Some(step)) = (self.as_constant(room), self.as_constant(step))
            && step != 0
            && (room + 1) / step.abs() < SHORTEST_PERIOD
        {
            return None;
        }
        if self.range(step).low < 0 {
            holding.push(self.subtract(counter, low)?);
        }
        if self.range(step).high > 0 {
            holding.push(self.subtract(high, counter)?);
        }
        Some(())
    }
}
