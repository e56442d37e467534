//! Takes expressions apart.

use super::store::{Atom, Expr, Expressions};
use super::sum::{Sum, gcd};

impl Expressions {
    /// The level of the wrap-arounds in `expr`, if it has any.
    pub fn wrap_level(&self, expr: Expr) -> Option<u32> {
        let sum = self.sum(expr);
        let levels = sum
            .terms
            .iter()
            .filter_map(|&(atom, _)| match self.atom(atom) {
                Atom::Wrap { of, .. } => Some(self.level(*of)),
                other => other
                    .operands()
                    .iter()
                    .filter_map(|&operand| self.wrap_level(operand))
                    .max(),
            });
        levels.max()
    }

    /// The greatest common divisor of the coefficients of terms at `level` or deeper; 0 if none is.
    pub fn stride(&self, expr: Expr, level: u32) -> i128 {
        let sum = self.sum(expr);
        let changing = sum
            .terms
            .iter()
            .filter(|term| self.atom_summary(term.0).level >= level);
        changing.fold(0, |stride, term| gcd(stride, term.1))
    }

    /// The greatest constant that divides every coefficient and constant term.
    pub fn common_factor(&mut self, exprs: &[Expr]) -> Option<Expr> {
        let sums = exprs.iter().map(|&expr| self.sum(expr));
        let factor = sums.fold(0, |factor, sum| {
            gcd(factor, gcd(sum.common_factor(), sum.constant))
        });
        self.constant(factor)
    }

    /// The terms of `expr` that are multiples of `factor`, divided by it. `factor` is an atom or 1.
    pub fn cofactor(&mut self, expr: Expr, factor: Expr) -> Option<Expr> {
        if self.as_constant(factor) == Some(1) {
            return Some(expr);
        }
        let wanted = self.factors(self.sum(factor).as_atom()?)?;
        let mut found = Sum::default();
        for &(term, coefficient) in &self.sum(expr).terms {
            let mut left = self.factors(term)?;
            let mut take = |one: &Expr| {
                left.iter()
                    .position(|other| other == one)
                    .map(|at| left.remove(at))
                    .is_some()
            };
            if wanted.iter().all(&mut take) {
                let rest = self.product(&left)?;
                found = found.plus(&self.sum(rest), coefficient)?;
            }
        }
        self.intern(found)
    }

    /// Splits `expr` into `start + step * atom`, by its terms: both parts may still hold `atom`
    /// inside other atoms.
    pub(super) fn split_by(&mut self, expr: Expr, atom: Expr) -> Option<(Expr, Expr)> {
        let step = self.cofactor(expr, atom)?;
        let moved = self.multiply(step, atom)?;
        Some((self.subtract(expr, moved)?, step))
    }

    fn holds_atom(&self, expr: Expr, atom: Expr) -> bool {
        let wanted = self.sum(atom).as_atom();
        let holds = |term| {
            Some(term) == wanted
                || self
                    .atom(term)
                    .operands()
                    .iter()
                    .any(|&inner| self.holds_atom(inner, atom))
        };
        self.summary(expr).mentions & self.summary(atom).mentions != 0
            && self.sum(expr).terms.iter().any(|term| holds(term.0))
    }

    /// Whether `atom` is in no product, and in no quotient by anything but a constant.
    pub fn is_linear(&self, expr: Expr, atom: Expr) -> bool {
        self.sum(expr).terms.iter().all(|&(term, _)| {
            let term = self.atom(term);
            let mixes = match term {
                Atom::Quotient(_, divisor) => self.as_constant(*divisor).is_none(),
                other => matches!(other, Atom::Product(_)),
            };
            term.operands().iter().all(|&inner| {
                if mixes {
                    !self.holds_atom(inner, atom)
                } else {
                    self.is_linear(inner, atom)
                }
            })
        })
    }

    /// The one factor of the atom `term` that holds `atom`, if it is linear in it.
    pub fn carrier(&mut self, term: Expr, atom: Expr) -> Option<Expr> {
        let mut factors = self.factors(self.sum(term).as_atom()?)?;
        factors.retain(|factor| self.holds_atom(*factor, atom));
        (factors.len() == 1 && self.is_linear(factors[0], atom)).then(|| factors[0])
    }

    /// The term of highest degree. Ties go by content.
    fn leading_term(&mut self, expr: Expr) -> Option<(Expr, i128)> {
        let (_, terms) = self.terms(expr)?;
        terms
            .into_iter()
            .max_by_key(|&(term, _)| match self.as_atom(term) {
                Some(Atom::Product(factors)) => (
                    factors.len(),
                    factors
                        .iter()
                        .rev()
                        .map(|&factor| self.rank(factor))
                        .collect(),
                ),
                _ => (1, vec![self.rank(term)]),
            })
    }

    /// `expr` without its common factor, and with a positive leading term.
    pub fn primitive(&mut self, expr: Expr) -> Option<Expr> {
        let (sum, (_, leading)) = (self.sum(expr), self.leading_term(expr)?);
        self.intern(
            sum.scaled(leading.signum())?
                .divided(gcd(sum.common_factor(), sum.constant)),
        )
    }

    /// Long division of polynomials, without the remainder. `divisor` is not a constant.
    pub fn long_quotient(&mut self, mut dividend: Expr, divisor: Expr) -> Option<Expr> {
        let (leading, times) = self.leading_term(divisor)?;
        let mut quotient = self.constant(0)?;
        loop {
            let found = self.cofactor(dividend, leading)?;
            let mut part = Sum::clone(&self.sum(found));
            part.terms.retain(|term| term.1 % times == 0);
            let part = part.divided(times);
            if part == Sum::default() {
                return Some(quotient);
            }
            let part = self.intern(part)?;
            let taken = self.multiply(part, divisor)?;
            (quotient, dividend) = (self.add(quotient, part)?, self.subtract(dividend, taken)?);
        }
    }

    /// `dividend` less a multiple of `divisor`. For a constant one, each coefficient is brought
    /// nearest to 0.
    pub fn remainder(&mut self, dividend: Expr, divisor: Expr) -> Option<Expr> {
        let Some(divisor) = self.as_constant(divisor) else {
            let quotient = self.long_quotient(dividend, divisor)?;
            let taken = self.multiply(quotient, divisor)?;
            return self.subtract(dividend, taken);
        };
        let size = divisor.checked_abs().filter(|&size| size > 0)?;
        let nearest = |number: i128| match number.rem_euclid(size) {
            rest if rest > size / 2 => rest - size,
            rest => rest,
        };
        let sum = self.sum(dividend);
        let mut rest = Sum::constant(nearest(sum.constant));
        for &(atom, times) in sum.terms.iter().filter(|term| nearest(term.1) != 0) {
            rest.add_term(atom, nearest(times))?;
        }
        self.intern(rest)
    }

    /// As [`Self::split_by`], where neither part changes in the loop of `iteration`.
    pub fn as_recurrence(&mut self, expr: Expr, iteration: Expr) -> Option<(Expr, Expr)> {
        let (start, step) = self.split_by(expr, iteration)?;
        (self.level(start).max(self.level(step)) < self.level(iteration)).then_some((start, step))
    }
}
