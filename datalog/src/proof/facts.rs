//! The rows that proofs are found among.

use super::report::{Pattern, Row};
use crate::context::Context;
use crate::store::Store;
use crate::{Cell, Kind, Program};
use rustc_hash::FxHashSet;
use std::cmp::Ordering;

/// A relation, and the number of a row in it.
pub(super) type RowId = (usize, u32);

pub(super) type Order<'a> = Box<dyn Fn(&str, Cell, Cell) -> Option<Ordering> + 'a>;

/// What holds, and how to order it.
pub(super) struct Facts<'a> {
    pub program: &'a Program,
    pub stores: Vec<Store>,
    pub context: Context,
    pub given: FxHashSet<RowId>,
    pub order: Order<'a>,
}

impl Facts<'_> {
    pub fn row(&self, (relation, number): RowId) -> Row {
        Row {
            relation,
            cells: self.stores[relation].table().row(number as usize).to_vec(),
        }
    }

    pub fn matching(&self, pattern: &Pattern) -> Vec<RowId> {
        let store = &self.stores[pattern.relation];
        assert_eq!(
            pattern.cells.len(),
            store.table().arity(),
            "a pattern must have one cell for each column"
        );
        let keyed = pattern
            .cells
            .iter()
            .take(64)
            .enumerate()
            .filter_map(|(column, cell)| Some((column, (*cell)?)));
        let columns = keyed
            .clone()
            .fold(0, |columns, (column, _)| columns | 1 << column);
        let mut cursor = store.find(
            columns,
            &keyed.map(|(_, cell)| cell).collect::<Vec<_>>(),
            0..store.len(),
        );
        let fits = |&number: &u32| {
            pattern
                .cells
                .iter()
                .zip(store.table().row(number as usize))
                .all(|(wanted, cell)| wanted.is_none_or(|wanted| wanted == *cell))
        };
        std::iter::from_fn(|| store.advance(&mut cursor, &mut []))
            .filter(fits)
            .map(|number| (pattern.relation, number))
            .collect()
    }

    pub fn compare_cells(&self, type_name: &str, kind: Kind, left: Cell, right: Cell) -> Ordering {
        if left == right {
            return Ordering::Equal;
        }
        (self.order)(type_name, left, right)
            .unwrap_or_else(|| self.context.symbols.borrow().compare(kind, left, right))
    }

    pub fn compare_rows(&self, left: RowId, right: RowId) -> Ordering {
        left.0.cmp(&right.0).then_with(|| {
            let table = self.stores[left.0].table();
            let cells = table
                .row(left.1 as usize)
                .iter()
                .zip(table.row(right.1 as usize));
            let columns = self.program.relations[left.0].columns.iter().zip(cells);
            first_difference(columns.map(|(column, (left, right))| {
                self.compare_cells(&column.type_name, column.kind, *left, *right)
            }))
        })
    }

    pub fn sorted(&self, mut rows: Vec<RowId>) -> Vec<RowId> {
        rows.sort_by(|&left, &right| self.compare_rows(left, right));
        rows.dedup();
        rows
    }
}

pub(super) fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
    orders
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}
