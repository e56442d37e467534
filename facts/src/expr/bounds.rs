//! Bounds an expression over the iterations of a loop.

use super::store::{Atom, Expr, Expressions, Width};
use super::sum::{AtomId, Sum};

impl Expressions {
    /// `expr` as if no counter in it wrapped around while the loop of `iteration` runs. The two are
    /// equal wherever [`Self::never_wraps`] holds.
    pub fn unwrap_counters(&mut self, expr: Expr, iteration: Expr) -> Option<Expr> {
        self.unwrap_into(expr, iteration, &mut Vec::new())
    }

    /// The condition that no counter in `expr` wraps around in iterations 0 to `last`.
    pub fn never_wraps(&mut self, expr: Expr, iteration: Expr, last: Expr) -> Option<Expr> {
        let mut counters = Vec::new();
        self.unwrap_into(expr, iteration, &mut counters)?;
        let mut conditions = Vec::new();
        for (counter, width) in counters {
            // It starts in range and moves one way, so only the far end can be outside.
            let (_, step) = self.split_by(counter, iteration)?;
            let end = self.substitute(counter, iteration, last)?;
            width.modulus()?;
            if self.range(step).low < 0 {
                conditions.push(self.affine(end, 1, -width.range().low)?);
            }
            if self.range(step).high > 0 {
                conditions.push(self.affine(end, -1, width.range().high)?);
            }
        }
        if conditions.is_empty() {
            self.constant(0)
        } else {
            self.min(&conditions)
        }
    }

    fn unwrap_into(
        &mut self,
        expr: Expr,
        iteration: Expr,
        counters: &mut Vec<(Expr, Width)>,
    ) -> Option<Expr> {
        let level = self.level(iteration);
        self.map_terms(expr, &mut |table, atom| {
            let summary = table.atom_summary(atom);
            if summary.polynomial || summary.level < level {
                return Some(None);
            }
            let Atom::Wrap { of, width, .. } = *table.atom(atom) else {
                return table.map_operands(atom, &mut |table, operand| {
                    table.unwrap_into(operand, iteration, counters)
                });
            };
            let mut inner = Vec::new();
            let residue = table.residue(of, width.bits)?;
            let residue = table.unwrap_into(residue, iteration, &mut inner)?;
            let Some((start, step)) = table.as_recurrence(residue, iteration) else {
                return Some(None);
            };
            let start = table.wrap(start, width)?;
            let step = table.wrap(
                step,
                Width {
                    signed: true,
                    ..width
                },
            )?;
            let moved = table.multiply(step, iteration)?;
            let counter = table.add(start, moved)?;
            counters.append(&mut inner);
            counters.push((counter, width));
            Some(Some(counter))
        })
    }

    /// A bound that does not change in the loop of `iteration` and holds in iterations 0 to `last`:
    /// from above if `upper`, else from below. `last` is not negative. Other things that change
    /// in the loop count with their whole range.
    pub fn bound(&mut self, expr: Expr, iteration: Expr, last: Expr, upper: bool) -> Option<Expr> {
        let (level, sum) = (self.level(iteration), self.sum(expr));
        let (mut total, mut slope) = (Sum::constant(sum.constant), Sum::default());
        for &(atom, times) in &sum.terms {
            let term = self.intern(Sum::atom(atom))?;
            if self.level(term) < level {
                total.add_term(atom, times)?;
            } else if let Some((_, step)) = self.as_recurrence(term, iteration) {
                slope = slope.plus(&self.sum(step), times)?;
            } else {
                let bound = self.bound_atom(atom, iteration, last, upper == (times > 0))?;
                total = total.plus(&self.sum(bound), times)?;
            }
        }
        let (total, slope, zero) = (self.intern(total)?, self.intern(slope)?, self.constant(0)?);
        let range = self.range(slope);
        let (towards, away) = if upper {
            (range.low >= 0, range.high <= 0)
        } else {
            (range.high <= 0, range.low >= 0)
        };
        if away {
            return Some(total);
        }
        let moved = self.multiply(slope, last)?;
        let moved = if towards {
            moved
        } else {
            self.farthest(&[zero, moved], upper)?
        };
        self.add(total, moved)
    }

    fn farthest(&mut self, operands: &[Expr], upper: bool) -> Option<Expr> {
        if upper {
            self.max(operands)
        } else {
            self.min(operands)
        }
    }

    fn bound_atom(
        &mut self,
        atom: AtomId,
        iteration: Expr,
        last: Expr,
        upper: bool,
    ) -> Option<Expr> {
        let level = self.level(iteration);
        match self.atom(atom).clone() {
            Atom::Min(_) | Atom::Max(_) => self.map_operands(atom, &mut |table, operand| {
                table.bound(operand, iteration, last, upper)
            })?,
            Atom::Quotient(dividend, divisor) if self.level(divisor) < level => {
                let dividend = self.bound(dividend, iteration, last, upper)?;
                self.quotient(dividend, divisor)
            }
            Atom::Product(factors) => {
                let (changing, fixed): (Vec<Expr>, Vec<Expr>) = factors
                    .iter()
                    .partition(|&&factor| self.level(factor) >= level);
                let ([changing], fixed) =
                    (<[Expr; 1]>::try_from(changing).ok()?, self.product(&fixed)?);
                let mut end = |upper| {
                    let end = self.bound(changing, iteration, last, upper)?;
                    self.multiply(end, fixed)
                };
                let ends = [end(false)?, end(true)?];
                self.farthest(&ends, upper)
            }
            _ => {
                let range =
                    Some(self.atom_summary(atom).range).filter(|range| range.is_finite())?;
                self.constant(if upper { range.high } else { range.low })
            }
        }
    }
}
