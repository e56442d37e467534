//! A relation's rows, with their indices and what the planner wants to know of them.

use super::index::Index;
use super::sink::Sink;
use crate::Table;
use crate::order::{Columns, Sizes};
use std::sync::OnceLock;

/// A table this small is taken to repeat no value.
const FEW_ROWS: usize = 4;
/// In rows read: adding one to an index.
const INDEXING: f64 = 6.0;

pub(super) struct Stored {
    pub table: Table,
    pub indices: Vec<Index>,
    /// The first row of the last round.
    pub delta_start: usize,
    /// By row, whether it has been subsumed. Rows past the end have not.
    is_removed: Vec<bool>,
    /// By column, the number of its values when the table had `counted_at` rows.
    values: OnceLock<Vec<OnceLock<f64>>>,
    counted_at: usize,
}

impl Stored {
    pub fn new(table: Table) -> Self {
        Self {
            counted_at: table.len(),
            table,
            indices: Vec::new(),
            delta_start: 0,
            is_removed: Vec::new(),
            values: OnceLock::new(),
        }
    }

    pub fn take(&mut self) -> Table {
        std::mem::replace(self, Self::new(Table::new(self.table.arity()))).table
    }

    pub fn remove_repeats(&mut self) {
        if self.table.len() > 1 {
            let mut sink = Sink::new(self.table.arity());
            sink.add_table(self.take());
            self.append(sink.take_fresh());
        }
    }

    /// The position of the index on `columns`. It must catch up before it is read.
    pub fn index(&mut self, columns: Columns) -> usize {
        let columns = columns & !Columns::MAX.unbounded_shl(self.table.arity() as u32);
        let found = self.indices.iter().position(|it| it.columns == columns);
        found.unwrap_or_else(|| {
            self.indices.push(Index::new(columns));
            self.indices.len() - 1
        })
    }

    #[inline(always)]
    pub fn is_removed(&self, number: usize) -> bool {
        self.is_removed.get(number) == Some(&true)
    }

    /// Hides rows that it has. They keep their numbers until it is [compacted](Self::compact).
    pub fn remove(&mut self, rows: &Table) {
        let position = self.index(Columns::MAX);
        let index = &mut self.indices[position];
        index.catch_up(&self.table);
        self.is_removed.resize(self.table.len(), false);
        for row in rows.rows() {
            for &number in index.find(&self.table, &row[..row.len().min(Columns::BITS as usize)]) {
                self.is_removed[number as usize] |= self.table.row(number as usize) == row;
            }
        }
    }

    pub fn compact(&mut self) {
        if !self.is_removed.is_empty() {
            let mut kept = Table::new(self.table.arity());
            let numbers = (0..self.table.len()).filter(|&number| !self.is_removed(number));
            numbers.for_each(|number| kept.push(self.table.row(number)));
            *self = Self::new(kept);
        }
    }

    pub fn append(&mut self, fresh: impl IntoIterator<Item = Table>) {
        fresh.into_iter().for_each(|rows| self.table.extend(rows));
        if self.table.len() > 3 * self.counted_at {
            (self.values, self.counted_at) = (OnceLock::new(), self.table.len());
        }
    }

    /// Estimates by linear counting: from the share of a bitmap that no value hashes to.
    fn count_values(&self, column: usize) -> f64 {
        let bits = self.table.len().next_power_of_two().max(64);
        let mut seen = vec![0_u64; bits / 64];
        for row in self.table.rows() {
            let mixed = (row[column] as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed = (mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let bit = (mixed >> (64 - bits.ilog2())) as usize;
            seen[bit / 64] |= 1 << (bit % 64);
        }
        let clear: f64 = seen.iter().map(|word| f64::from(word.count_zeros())).sum();
        (bits as f64 * (bits as f64 / clear).ln()).min(self.table.len() as f64)
    }
}

/// The sizes at the start of a round.
pub(super) struct Measured<'a> {
    pub relations: &'a [Stored],
    /// From 1. A recursion that has gone on for long will likely go on, and use an index again.
    pub round: usize,
}

impl Sizes for Measured<'_> {
    fn rows(&self, relation: usize) -> f64 {
        self.relations[relation].table.len() as f64
    }

    fn values(&self, relation: usize, column: usize) -> f64 {
        let stored = &self.relations[relation];
        if stored.table.len() <= FEW_ROWS {
            return stored.table.len() as f64;
        }
        let columns = (stored.values).get_or_init(|| vec![OnceLock::new(); stored.table.arity()]);
        *columns[column].get_or_init(|| stored.count_values(column))
    }

    fn index_cost(&self, relation: usize, columns: Columns) -> f64 {
        let Stored { table, indices, .. } = &self.relations[relation];
        let index = indices.iter().find(|index| index.columns == columns);
        (table.len() - index.map_or(0, |index| index.covered)) as f64 * INDEXING / self.round as f64
    }
}
