//! What the rules see of a function: the base relations that they read, with symbols as text.

use loopfacts_facts::{Column, FunctionFacts, Relation};
use rustc_hash::FxHasher;
use std::hash::Hasher;

pub(super) struct Content(pub Vec<Relation>);

impl Content {
    /// Leaves symbols to [`Self::is_same`], since most differences show without them.
    pub fn hash(&self, facts: &FunctionFacts) -> u64 {
        let mut hasher = FxHasher::default();
        for &relation in &self.0 {
            hasher.write_usize(facts.rows(relation).len());
            for row in facts.rows(relation) {
                for (&cell, column) in row.iter().zip(relation.columns()) {
                    if *column != Column::Symbol {
                        hasher.write_i64(cell);
                    }
                }
            }
        }
        hasher.finish()
    }

    pub fn is_same(&self, one: &FunctionFacts, other: &FunctionFacts) -> bool {
        self.0.iter().all(|&relation| {
            let is_same_row = |(left, right): (&[i64], &[i64])| {
                let mut cells = left.iter().zip(right).zip(relation.columns());
                cells.all(|((&left, &right), column)| match column {
                    Column::Symbol => one.symbol(left) == other.symbol(right),
                    _ => left == right,
                })
            };
            let (left, right) = (one.rows(relation), other.rows(relation));
            left.len() == right.len() && left.zip(right).all(is_same_row)
        })
    }
}
