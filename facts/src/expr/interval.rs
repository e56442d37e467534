//! Ranges of integers that may be open at either end.

const INFINITY: i128 = i128::MAX;

/// The integers from `low` to `high`, inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    /// The least value; `-i128::MAX` stands for no bound.
    pub low: i128,
    /// The greatest value; `i128::MAX` stands for no bound.
    pub high: i128,
}

impl Interval {
    pub(super) const ALL: Interval = Interval {
        low: -INFINITY,
        high: INFINITY,
    };
    pub(super) const NATURAL: Interval = Interval {
        low: 0,
        high: INFINITY,
    };
    pub(super) const I64: Interval = Interval {
        low: i64::MIN as i128,
        high: i64::MAX as i128,
    };

    pub(super) fn point(value: i128) -> Interval {
        Interval {
            low: value,
            high: value,
        }
    }

    pub(super) fn is_finite(self) -> bool {
        self.low > -INFINITY && self.high < INFINITY
    }

    /// False where `self` is open: two open ends need not be the same.
    pub(super) fn within(self, outer: Interval) -> bool {
        self.is_finite() && outer.low <= self.low && self.high <= outer.high
    }

    pub(super) fn add(self, other: Interval) -> Interval {
        let end = |a: i128, b: i128, open: i128| match a == open || b == open {
            true => open,
            false => a.saturating_add(b).max(-INFINITY),
        };
        Interval {
            low: end(self.low, other.low, -INFINITY),
            high: end(self.high, other.high, INFINITY),
        }
    }

    pub(super) fn multiply(self, other: Interval) -> Interval {
        let product = |a: i128, b: i128| a.saturating_mul(b).max(-INFINITY);
        let [a, b, c, d] = [
            product(self.low, other.low),
            product(self.low, other.high),
            product(self.high, other.low),
            product(self.high, other.high),
        ];
        Interval {
            low: a.min(b).min(c).min(d),
            high: a.max(b).max(c).max(d),
        }
    }

    pub(super) fn times(self, factor: i128) -> Interval {
        // Most numbers are small, and a product of two that fit 64 bits needs no check.
        let product = |end: i128| match (i64::try_from(end), i64::try_from(factor)) {
            (Ok(end), Ok(factor)) => i128::from(end) * i128::from(factor),
            _ => end.saturating_mul(factor).max(-INFINITY),
        };
        let [a, b] = [self.low, self.high].map(product);
        Interval {
            low: a.min(b),
            high: a.max(b),
        }
    }

    /// Rounds down, over the positive part of `divisor`.
    pub(super) fn divide(self, divisor: Interval) -> Interval {
        let (least, most) = (divisor.low.max(1), divisor.high.max(1));
        let low = match self.low {
            low if low == -INFINITY => low,
            low => low.div_euclid(if low < 0 { least } else { most }),
        };
        let high = match self.high {
            INFINITY => INFINITY,
            high => high.div_euclid(if high < 0 { most } else { least }),
        };
        Interval { low, high }
    }

    pub(super) fn min(self, other: Interval) -> Interval {
        Interval {
            low: self.low.min(other.low),
            high: self.high.min(other.high),
        }
    }

    pub(super) fn max(self, other: Interval) -> Interval {
        Interval {
            low: self.low.max(other.low),
            high: self.high.max(other.high),
        }
    }

    /// The common part, or `self` if there is none.
    pub fn narrowed(self, other: Interval) -> Interval {
        let common = Interval {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
        };
        if common.low <= common.high {
            common
        } else {
            self
        }
    }
}
