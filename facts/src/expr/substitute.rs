//! Replaces atoms.

use super::store::{Atom, Bound, Expr, Expressions, Set};
use super::sum::{AtomId, Sum};
use smallvec::SmallVec;
use std::sync::Arc;

/// How many bindings in a row may lead to another.
const CHAIN_CAP: u32 = 100;

impl Expressions {
    /// Rebuilds `expr` with each top-level atom replaced. `replace` returns `Some(None)` to keep it.
    pub(super) fn map_terms(
        &mut self,
        expr: Expr,
        replace: &mut dyn FnMut(&mut Self, AtomId) -> Option<Option<Expr>>,
    ) -> Option<Expr> {
        let sum = self.sum(expr);
        let (mut mapped, mut changed) = (Sum::constant(sum.constant), false);
        for &(atom, coefficient) in &sum.terms {
            match replace(self, atom)? {
                Some(new) => (mapped, changed) = (mapped.plus(&self.sum(new), coefficient)?, true),
                None => mapped.add_term(atom, coefficient)?,
            }
        }
        if changed {
            self.intern(mapped)
        } else {
            Some(expr)
        }
    }

    /// The atom with `map` applied to its operands, or `Some(None)` if none changed.
    pub(super) fn map_operands(
        &mut self,
        atom: AtomId,
        map: &mut dyn FnMut(&mut Self, Expr) -> Option<Expr>,
    ) -> Option<Option<Expr>> {
        let old = self.atom(atom).operands();
        let new: SmallVec<[Expr; 4]> = old
            .iter()
            .map(|&operand| map(self, operand))
            .collect::<Option<_>>()?;
        if new == old {
            return Some(None);
        }
        Some(Some(match *self.atom(atom) {
            Atom::Wrap {
                width, near: true, ..
            } => self.reinterpret(new[0], width)?,
            Atom::Wrap { width, .. } => self.wrap(new[0], width)?,
            Atom::Quotient(..) => self.quotient(new[0], new[1])?,
            Atom::Min(_) => self.min(&new)?,
            Atom::Max(_) => self.max(&new)?,
            _ => self.product(&new)?,
        }))
    }

    /// `expr` with the atom `old` replaced by any `new`.
    pub fn substitute(&mut self, expr: Expr, old: Expr, new: Expr) -> Option<Expr> {
        let (target, mentions) = (self.sum(old).as_atom()?, self.summary(old).mentions);
        self.map_terms(expr, &mut |table, atom| match *table.atom(atom) {
            _ if atom == target => Some(Some(new)),
            _ if table.atom_summary(atom).mentions & mentions == 0 => Some(None),
            // That the argument was near its range says nothing about another value of `old`.
            Atom::Wrap { of, width, .. } => match table.substitute(of, old, new)? {
                same if same == of => Some(None),
                of => table.wrap(of, width).map(Some),
            },
            _ => table.map_operands(atom, &mut |table, operand| {
                table.substitute(operand, old, new)
            }),
        })
    }

    /// `expr` as if nothing of at least `bits` bits wrapped around.
    pub fn without_wraps(&mut self, expr: Expr, bits: u32) -> Option<Expr> {
        self.map_terms(expr, &mut |table, atom| match *table.atom(atom) {
            Atom::Wrap { of, width, .. } if width.bits >= bits => {
                table.without_wraps(of, bits).map(Some)
            }
            _ => table.map_operands(atom, &mut |table, operand| {
                table.without_wraps(operand, bits)
            }),
        })
    }

    /// Joins lists of alternating atoms and the expressions they equal.
    pub fn merge_bindings(&mut self, sets: &[Set]) -> Option<Set> {
        let mut pairs = Vec::new();
        for &set in sets {
            pairs.extend_from_slice(self.members(set)?.as_chunks::<2>().0);
        }
        pairs.sort_by_key(|pair| pair.map(|expr| self.rank(expr)));
        pairs.dedup();
        Some(self.set(pairs.as_flattened()))
    }

    /// `expr` with each bound atom replaced by what it equals, in those replacements too.
    pub fn rewrite(&mut self, expr: Expr, bindings: Set) -> Option<Expr> {
        let bound = match self.bindings.get(&bindings) {
            Some(bound) => bound.clone(),
            None => self.index_bindings(bindings)?,
        };
        self.rewrite_with(expr, bindings, &bound, 0)
    }

    fn index_bindings(&mut self, bindings: Set) -> Option<Arc<Bound>> {
        let mut bound = Bound::default();
        for &[atom, value] in self.members(bindings)?.as_chunks::<2>().0 {
            bound.mentions |= self.summary(atom).mentions;
            (bound.values).extend(self.sum(atom).as_atom().map(|atom| (atom, value)));
        }
        Some((self.bindings.entry(bindings).or_insert(bound.into())).clone())
    }

    fn rewrite_with(&mut self, expr: Expr, key: Set, bound: &Bound, chain: u32) -> Option<Expr> {
        if self.summary(expr).mentions & bound.mentions == 0 {
            return Some(expr);
        }
        self.map_terms(expr, &mut |table, atom| {
            if table.atom(atom).is_leaf() && !bound.values.contains_key(&atom) {
                return Some(None);
            }
            if let Some(&known) = table.rewritten.get(&(key, atom)) {
                return Some(known);
            }
            let new = match bound.values.get(&atom) {
                Some(_) if chain > CHAIN_CAP => return None,
                Some(&value) => Some(table.rewrite_with(value, key, bound, chain + 1)?),
                None => table.map_operands(atom, &mut |table, operand| {
                    table.rewrite_with(operand, key, bound, chain)
                })?,
            };
            table.rewritten.insert((key, atom), new);
            Some(new)
        })
    }
}
