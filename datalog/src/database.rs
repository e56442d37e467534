//! Rows, as flat tables of cells.

use crate::{Cell, Program};

/// The rows of one relation, end to end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    arity: usize,
    // Counted apart from the cells, since a nullary row has none.
    len: usize,
    cells: Vec<Cell>,
}

impl Table {
    pub fn new(arity: usize) -> Self {
        Self {
            arity,
            len: 0,
            cells: Vec::new(),
        }
    }

    pub fn arity(&self) -> usize {
        self.arity
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// # Panics
    /// If the row's length is not the table's arity.
    #[inline(always)]
    pub fn push(&mut self, row: &[Cell]) {
        assert_eq!(
            row.len(),
            self.arity,
            "a row must have one cell for each column"
        );
        self.cells.extend_from_slice(row);
        self.len += 1;
    }

    /// `row` must give one cell for each column.
    #[inline(always)]
    pub(crate) fn push_cells(&mut self, row: impl Iterator<Item = Cell>) {
        self.cells.extend(row);
        self.len += 1;
    }

    pub(crate) fn extend(&mut self, rows: Table) {
        if self.is_empty() {
            *self = rows;
        } else {
            self.cells.extend_from_slice(&rows.cells);
            self.len += rows.len;
        }
    }

    /// Keeps the memory, for rows of any arity.
    pub(crate) fn clear(&mut self, arity: usize) {
        self.cells.clear();
        (self.arity, self.len) = (arity, 0);
    }

    #[inline]
    pub(crate) fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Adds the rows that `write` appends, end to end.
    ///
    /// # Panics
    /// If the table has no columns, or the last row is not whole.
    pub fn append(&mut self, write: impl FnOnce(&mut Vec<Cell>)) {
        write(&mut self.cells);
        self.len = self.cells.len() / self.arity;
        assert_eq!(self.len * self.arity, self.cells.len(), "rows are whole");
    }

    #[cfg(feature = "compiled")]
    pub(crate) fn reserve(&mut self, rows: usize) {
        self.cells.reserve_exact(rows * self.arity);
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[Cell] {
        &self.cells[index * self.arity..(index + 1) * self.arity]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Cell]> + Clone {
        (0..self.len).map(|index| self.row(index))
    }

    /// Orders the rows by their cells and drops duplicates.
    pub fn sort(&mut self) {
        let mut rows: Vec<&[Cell]> = self.rows().collect();
        rows.sort_unstable();
        rows.dedup();
        *self = Self {
            arity: self.arity,
            len: rows.len(),
            cells: rows.concat(),
        };
    }
}

/// A table for each relation of a program, by relation index.
///
/// As input it may repeat rows. As output it repeats none, and their order is unspecified.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Database {
    pub(crate) tables: Vec<Table>,
}

impl Database {
    /// Empty tables for the program's relations.
    pub fn new(program: &Program) -> Self {
        let tables = program
            .relations()
            .iter()
            .map(|relation| Table::new(relation.columns.len()));
        Self {
            tables: tables.collect(),
        }
    }

    #[inline]
    pub fn insert(&mut self, relation: usize, row: &[Cell]) {
        self.tables[relation].push(row);
    }

    pub fn rows(&self, relation: usize) -> impl ExactSizeIterator<Item = &[Cell]> + Clone {
        self.tables[relation].rows()
    }

    pub fn table(&self, relation: usize) -> &Table {
        &self.tables[relation]
    }

    pub fn table_mut(&mut self, relation: usize) -> &mut Table {
        &mut self.tables[relation]
    }
}
