//! Interns expressions, and keeps what is known about each from its shape alone.

use super::ids::{self, Ids};
use super::interval::Interval;
use super::sum::{AtomId, Sum};
use crate::Thing;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::sync::Arc;

/// The most atoms an expression may hold, counted as a tree. It also bounds recursion.
const SIZE_CAP: u32 = 160;
/// Numbers stay this far inside `i128`, clear of the values that stand for open ends.
const NUMBER_CAP: u128 = 1 << 124;

/// An expression in an [`Expressions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Expr(pub u32);

/// A list of expressions in an [`Expressions`]: known conditions, or pairs to substitute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Set(pub u32);

/// A machine integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Width {
    /// At least 1.
    pub bits: u32,
    /// Whether the top bit counts negatively.
    pub signed: bool,
}

impl Width {
    /// The values of the type. Open for types too wide to track.
    pub fn range(self) -> Interval {
        match (self.modulus(), self.signed) {
            (Some(modulus), true) => Interval {
                low: -modulus / 2,
                high: modulus / 2 - 1,
            },
            (Some(modulus), false) => Interval {
                low: 0,
                high: modulus - 1,
            },
            (None, true) => Interval::ALL,
            (None, false) => Interval::NATURAL,
        }
    }

    pub(super) fn modulus(self) -> Option<i128> {
        (self.bits <= 120).then(|| 1 << self.bits)
    }

    /// The value of the type that has the same low bits as `value`.
    pub(super) fn reduce(self, value: i128) -> Option<i128> {
        let low = self.range().low;
        match self.modulus() {
            Some(modulus) => Some((value.checked_sub(low)? & (modulus - 1)) + low),
            None => (value >= low && value.unsigned_abs() >> 119 == 0).then_some(value),
        }
    }
}

/// An IR value that is not looked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// The value's id, as rules see it.
    pub value: i64,
    /// How its bits are read.
    pub width: Width,
    /// The depth of the deepest loop in which it can change.
    pub level: u32,
    /// The values it can take.
    pub range: Interval,
}

/// What a polynomial is made of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// An IR value.
    Variable(Variable),
    /// The number of the current iteration, from 0, of the loop with that id and depth.
    Iteration { of: i64, level: u32 },
    /// The value of type `width` with the same low bits. With `near`, the argument is known to fit
    /// the type of the same size and the other signedness.
    Wrap { of: Expr, width: Width, near: bool },
    /// Rounds down. Says nothing unless the divisor is positive.
    Quotient(Expr, Expr),
    /// The least of two or more.
    Min(SmallVec<[Expr; 4]>),
    /// The greatest of two or more.
    Max(SmallVec<[Expr; 4]>),
    /// Two or more atoms, none a product.
    Product(SmallVec<[Expr; 4]>),
}

impl Atom {
    pub(super) fn is_leaf(&self) -> bool {
        matches!(self, Atom::Variable(_) | Atom::Iteration { .. })
    }

    /// The expressions that this atom is built from.
    pub fn operands(&self) -> SmallVec<[Expr; 4]> {
        match self {
            Atom::Variable(_) | Atom::Iteration { .. } => SmallVec::new(),
            Atom::Wrap { of, .. } => smallvec::smallvec![*of],
            Atom::Quotient(dividend, divisor) => smallvec::smallvec![*dividend, *divisor],
            Atom::Min(all) | Atom::Max(all) | Atom::Product(all) => all.clone(),
        }
    }
}

/// What the shape of an atom or expression says about it.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub range: Interval,
    pub level: u32,
    /// One bit for each value or loop mentioned, shared when there are many.
    pub mentions: u64,
    /// No wrap-around, quotient, minimum or maximum.
    pub polynomial: bool,
    size: u32,
}

impl Summary {
    fn leaf(range: Interval, level: u32, mentions: u64) -> Summary {
        Summary {
            range,
            level,
            mentions,
            polynomial: true,
            size: 1,
        }
    }

    fn include(&mut self, part: Summary) {
        self.level = self.level.max(part.level);
        self.mentions |= part.mentions;
        self.polynomial &= part.polynomial;
        self.size += part.size;
    }
}

struct Node {
    sum: Arc<Sum>,
    summary: Summary,
    rank: u64,
}

/// The table of expressions. Equal expressions have equal ids.
#[derive(Default)]
pub struct Expressions {
    nodes: Vec<Node>,
    node_ids: Ids<Expr>,
    atoms: Vec<(Atom, Summary)>,
    atom_ids: Ids<AtomId>,
    sets: Vec<Arc<[Expr]>>,
    set_ids: FxHashMap<Arc<[Expr]>, Set>,
    pub(super) rewritten: FxHashMap<(Set, AtomId), Option<Expr>>,
    /// What has been found to follow from known conditions, and how they simplify expressions.
    pub(super) held: FxHashMap<(Expr, Set), Option<bool>>,
    pub(super) simplified: FxHashMap<(Expr, Set), Option<Expr>>,
    pub(super) bindings: FxHashMap<Set, Arc<Bound>>,
}

/// A list of bindings, ready for look-up.
#[derive(Default)]
pub(super) struct Bound {
    pub values: FxHashMap<AtomId, Expr>,
    /// Those of all the bound atoms.
    pub mentions: u64,
}

impl Expressions {
    pub(super) fn intern(&mut self, sum: Sum) -> Option<Expr> {
        let hash = ids::hash(&sum);
        let is_same = |id: Expr| *self.nodes[id.0 as usize].sum == sum;
        if let Some(known) = self.node_ids.find(hash, is_same) {
            return Some(known);
        }
        let mut summary = Summary {
            size: 0,
            ..Summary::leaf(self.range_of(&sum), 0, 0)
        };
        let mut rank = FxBuildHasher.hash_one(sum.constant);
        let mut largest = sum.constant.unsigned_abs();
        for &(atom, coefficient) in &sum.terms {
            summary.include(self.atom_summary(atom));
            rank = FxBuildHasher.hash_one((rank, atom.rank(), coefficient));
            largest = largest.max(coefficient.unsigned_abs());
        }
        if summary.size > SIZE_CAP || largest > NUMBER_CAP {
            return None;
        }
        let (id, sum) = (Expr(self.nodes.len() as u32), Arc::new(sum));
        self.node_ids.insert(hash, id);
        self.nodes.push(Node { sum, summary, rank });
        Some(id)
    }

    pub(super) fn intern_atom(&mut self, atom: Atom) -> Option<Expr> {
        let id = self.atom_id(atom)?;
        self.intern(Sum::atom(id))
    }

    pub(super) fn atom_id(&mut self, atom: Atom) -> Option<AtomId> {
        let hash = ids::hash(&atom);
        if let Some(known) = self.atom_ids.find(hash, |id| *self.atom(id) == atom) {
            return Some(known);
        }
        let (summary, rank) = self.summarise(&atom);
        let id = AtomId::new(rank, self.atoms.len())?;
        self.atom_ids.insert(hash, id);
        self.atoms.push((atom, summary));
        Some(id)
    }

    /// Ranks use indexes within the function, so they do not depend on its place in a batch.
    fn summarise(&self, atom: &Atom) -> (Summary, u64) {
        let leaf = |id: i64, range, level| {
            let index = Thing::split(id).1.0;
            (
                Summary::leaf(range, level, 1 << (index % 64)),
                u64::from(index) << 4 | u64::from(level % 16),
            )
        };
        let operands = atom.operands();
        let ranges = operands.iter().map(|&operand| self.range(operand));
        let (kind, range) = match *atom {
            Atom::Variable(variable) => {
                return leaf(variable.value, variable.range, variable.level);
            }
            Atom::Iteration { of, level } => return leaf(of, Interval::NATURAL, level),
            Atom::Wrap { width, near, .. } => (
                4 + (width.bits << 2 | u32::from(width.signed) << 1 | u32::from(near)),
                Some(width.range()),
            ),
            Atom::Quotient(..) => (0, ranges.reduce(Interval::divide)),
            Atom::Min(_) => (1, ranges.reduce(Interval::min)),
            Atom::Max(_) => (2, ranges.reduce(Interval::max)),
            Atom::Product(_) => (3, ranges.reduce(Interval::multiply)),
        };
        let mut summary = Summary::leaf(range.unwrap_or(Interval::ALL), 0, 0);
        summary.polynomial = matches!(atom, Atom::Product(_));
        let mut rank = u64::from(kind);
        for &operand in &operands {
            summary.include(self.summary(operand));
            rank = FxBuildHasher.hash_one((rank, self.rank(operand)));
        }
        (summary, rank)
    }

    pub(super) fn range_of(&self, sum: &Sum) -> Interval {
        sum.terms.iter().fold(
            Interval::point(sum.constant),
            |range, &(atom, coefficient)| match (self.atom_summary(atom).range, coefficient) {
                (values, 1) => range.add(values),
                (values, _) => range.add(values.times(coefficient)),
            },
        )
    }

    pub(super) fn sum(&self, expr: Expr) -> Arc<Sum> {
        self.nodes[expr.0 as usize].sum.clone()
    }

    pub(super) fn summary(&self, expr: Expr) -> Summary {
        self.nodes[expr.0 as usize].summary
    }

    pub(super) fn atom(&self, id: AtomId) -> &Atom {
        &self.atoms[id.index()].0
    }

    pub(super) fn atom_summary(&self, id: AtomId) -> Summary {
        self.atoms[id.index()].1
    }

    /// The expression with that number, if this table has one. Other methods may panic on an
    /// expression from another table.
    pub fn get(&self, number: i64) -> Option<Expr> {
        Some(Expr(number.try_into().ok()?)).filter(|expr| (expr.0 as usize) < self.nodes.len())
    }

    /// A hash of the content, for ordering.
    pub fn rank(&self, expr: Expr) -> u64 {
        self.nodes[expr.0 as usize].rank
    }

    /// Bounds that follow from the ranges of the atoms.
    pub fn range(&self, expr: Expr) -> Interval {
        self.summary(expr).range
    }

    /// The depth of the deepest loop in which the expression can change.
    pub fn level(&self, expr: Expr) -> u32 {
        self.summary(expr).level
    }

    /// The number, if the expression is one.
    pub fn as_constant(&self, expr: Expr) -> Option<i128> {
        self.nodes[expr.0 as usize].sum.as_constant()
    }

    /// The term that has no atom.
    pub fn constant_term(&self, expr: Expr) -> i128 {
        self.nodes[expr.0 as usize].sum.constant
    }

    /// The atom, if the expression is nothing more.
    pub fn as_atom(&self, expr: Expr) -> Option<&Atom> {
        Some(self.atom(self.nodes[expr.0 as usize].sum.as_atom()?))
    }

    /// The constant, and each atom with its coefficient.
    pub fn terms(&mut self, expr: Expr) -> Option<(i128, Vec<(Expr, i128)>)> {
        let sum = self.sum(expr);
        let terms = sum
            .terms
            .iter()
            .map(|&(atom, factor)| Some((self.intern(Sum::atom(atom))?, factor)));
        Some((sum.constant, terms.collect::<Option<_>>()?))
    }

    /// The ids of the values and loops in the expression, ascending.
    pub fn mentions(&self, expr: Expr) -> SmallVec<[i64; 8]> {
        let mut found = SmallVec::new();
        let mut pending = SmallVec::<[Expr; 8]>::from_slice(&[expr]);
        while let Some(next) = pending.pop() {
            for &(atom, _) in &self.nodes[next.0 as usize].sum.terms {
                match self.atom(atom) {
                    Atom::Variable(Variable { value: id, .. }) | Atom::Iteration { of: id, .. } => {
                        found.push(*id)
                    }
                    compound => pending.extend(compound.operands()),
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Interns a list as it stands.
    pub fn set(&mut self, members: &[Expr]) -> Set {
        if let Some(&known) = self.set_ids.get(members) {
            return known;
        }
        let (id, members) = (Set(self.sets.len() as u32), Arc::<[Expr]>::from(members));
        self.set_ids.insert(members.clone(), id);
        self.sets.push(members);
        id
    }

    /// The members of a list from this table.
    pub fn members(&self, set: Set) -> Option<Arc<[Expr]>> {
        self.sets.get(set.0 as usize).cloned()
    }
}
