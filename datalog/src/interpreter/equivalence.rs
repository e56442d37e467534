//! Closes an `eqrel` by merging classes, which makes each pair once. Its two rules would make a
//! pair once for each member of its class.

use crate::{Cell, Table};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Classes {
    class_of: FxHashMap<Cell, usize>,
    members: Vec<Vec<Cell>>,
}

impl Classes {
    /// Adds to `pairs` those that follow from a new one. It gives up once `may_grow` refuses
    /// a number of further rows.
    pub fn unite(
        &mut self,
        [left, right]: [Cell; 2],
        pairs: &mut Table,
        may_grow: &dyn Fn(usize) -> bool,
    ) {
        let [mut larger, mut smaller] = [left, right].map(|cell| {
            *self.class_of.entry(cell).or_insert_with(|| {
                pairs.push(&[cell, cell]);
                self.members.push(vec![cell]);
                self.members.len() - 1
            })
        });
        if larger == smaller {
            return;
        }
        if self.members[larger].len() < self.members[smaller].len() {
            (larger, smaller) = (smaller, larger);
        }
        let moved = std::mem::take(&mut self.members[smaller]);
        for &one in &moved {
            if !may_grow(2 * self.members[larger].len()) {
                return;
            }
            self.class_of.insert(one, larger);
            for &other in &self.members[larger] {
                pairs.push(&[one, other]);
                pairs.push(&[other, one]);
            }
        }
        self.members[larger].extend(moved);
    }
}
