//! Linear combinations of atoms: the normal form of every expression.

use smallvec::SmallVec;

/// A content hash above a table index, so that ordering by id does not depend on interning order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AtomId(u64);

const INDEX_BITS: u32 = 26;

impl AtomId {
    pub(super) fn new(rank: u64, index: usize) -> Option<AtomId> {
        (index >> INDEX_BITS == 0).then_some(AtomId(rank << INDEX_BITS | index as u64))
    }

    pub(super) fn index(self) -> usize {
        (self.0 & ((1 << INDEX_BITS) - 1)) as usize
    }

    pub(super) fn rank(self) -> u64 {
        self.0 >> INDEX_BITS
    }
}

/// `constant` plus each atom times its coefficient. Atoms ascend, and no coefficient is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub constant: i128,
    pub terms: SmallVec<[(AtomId, i128); 3]>,
}

impl Sum {
    pub fn constant(constant: i128) -> Sum {
        Sum {
            constant,
            terms: SmallVec::new(),
        }
    }

    pub fn atom(atom: AtomId) -> Sum {
        Sum {
            constant: 0,
            terms: smallvec::smallvec![(atom, 1)],
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<AtomId> {
        match self.terms[..] {
            [(atom, 1)] if self.constant == 0 => Some(atom),
            _ => None,
        }
    }

    pub fn coefficient(&self, atom: AtomId) -> i128 {
        self.terms
            .iter()
            .find(|term| term.0 == atom)
            .map_or(0, |term| term.1)
    }

    pub fn without(&self, atom: AtomId) -> Sum {
        let terms = self
            .terms
            .iter()
            .copied()
            .filter(|term| term.0 != atom)
            .collect();
        Sum {
            constant: self.constant,
            terms,
        }
    }

    pub fn add_term(&mut self, atom: AtomId, coefficient: i128) -> Option<()> {
        match self.terms.binary_search_by_key(&atom, |term| term.0) {
            Ok(at) => match self.terms[at].1.checked_add(coefficient)? {
                0 => drop(self.terms.remove(at)),
                total => self.terms[at].1 = total,
            },
            Err(at) if coefficient != 0 => self.terms.insert(at, (atom, coefficient)),
            Err(_) => {}
        }
        Some(())
    }

    /// `self + factor * other`.
    pub fn plus(mut self, other: &Sum, factor: i128) -> Option<Sum> {
        self.constant = self
            .constant
            .checked_add(other.constant.checked_mul(factor)?)?;
        for &(atom, coefficient) in &other.terms {
            self.add_term(atom, coefficient.checked_mul(factor)?)?;
        }
        Some(self)
    }

    pub fn scaled(&self, factor: i128) -> Option<Sum> {
        if factor == 0 {
            return Some(Sum::default());
        }
        let mut scaled = self.clone();
        if factor != 1 {
            scaled.constant = self.constant.checked_mul(factor)?;
            for term in &mut scaled.terms {
                term.1 = term.1.checked_mul(factor)?;
            }
        }
        Some(scaled)
    }

    /// The greatest common divisor of the coefficients; 0 for a constant.
    pub fn common_factor(&self) -> i128 {
        self.terms
            .iter()
            .fold(0, |factor, term| gcd(factor, term.1))
    }

    /// Rounds down. `divisor` divides every coefficient.
    pub fn divided(&self, divisor: i128) -> Sum {
        let terms = self
            .terms
            .iter()
            .map(|&(atom, coefficient)| (atom, coefficient / divisor));
        Sum {
            constant: self.constant.div_euclid(divisor),
            terms: terms.collect(),
        }
    }
}

pub(super) fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    i128::try_from(a).unwrap_or(1)
}
