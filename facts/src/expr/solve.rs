//! Solves `start + step * k = 0` modulo a power of two.

use super::store::{Expr, Expressions, Width};

impl Expressions {
    /// The condition that `expr` is a multiple of the power of two in `step`, which is when
    /// [`Self::first_zero`] has a solution.
    pub fn reaches_zero(&mut self, start: Expr, step: i128) -> Option<Expr> {
        match step.trailing_zeros() {
            0 => self.constant(0),
            bits => {
                let rest = self.wrap(
                    start,
                    Width {
                        bits,
                        signed: false,
                    },
                )?;
                self.affine(rest, -1, 0)
            }
        }
    }

    /// The least `k` at which the low `bits` of `start + step * k` are 0, if there is one.
    pub fn first_zero(&mut self, start: Expr, step: i128, bits: u32) -> Option<Expr> {
        let twos = step.trailing_zeros();
        let period = Width {
            bits: bits.checked_sub(twos).filter(|&bits| bits > 0)?,
            signed: false,
        };
        let distance = self.affine(start, -step.signum(), 0)?;
        let mut distance = self.residue(distance, bits)?;
        if self.sum(distance).common_factor().trailing_zeros() < twos {
            distance = self.wrap(
                distance,
                Width {
                    bits,
                    signed: false,
                },
            )?;
        }
        let power = self.constant(1 << twos)?;
        let distance = self.quotient(distance, power)?;
        let inverse = match step.checked_abs()? >> twos {
            1 => 1,
            _ if bits > 64 => return None,
            odd => Width {
                signed: true,
                ..period
            }
            .reduce(inverse(odd as u64).into())?,
        };
        let count = self.affine(distance, inverse, 0)?;
        let count = self.residue(count, period.bits)?;
        self.wrap(count, period)
    }
}

/// Newton's iteration doubles the correct low bits each time, and an odd number starts with three.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| {
        guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess)))
    })
}
