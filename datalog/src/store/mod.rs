//! A table that only grows, with hash indices that are built when they are first read.
//!
//! Rows keep their numbers, so "the rows of the last round" is a range. Compiled rules spend most
//! of their time here, so the operations are inlined into callers that fix the number of cells.

mod index;

use crate::{Cell, Table};
pub(crate) use index::Columns;
use index::Index;
use std::{cell::RefCell, ops::Range};

pub(crate) struct Store(RefCell<Inner>);

struct Inner {
    table: Table,
    all_columns: Columns,
    indices: Vec<Index>,
}

/// A walk over the rows with one key. It stays valid while rows are added.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    /// A position past the last index walks every row.
    index: u32,
    /// One more than the next row.
    next: u32,
    first: u32,
}

impl Inner {
    /// The position of the index on `columns`, covering at least the rows before `end`.
    #[inline(always)]
    fn index(&mut self, columns: Columns, end: usize) -> usize {
        let columns = columns & self.all_columns;
        let found = (self.indices.iter()).position(|index| index.columns == columns);
        match found {
            Some(position) if self.indices[position].len() >= end => position,
            _ => self.extend_index(found, columns),
        }
    }

    #[inline(never)]
    fn extend_index(&mut self, found: Option<usize>, columns: Columns) -> usize {
        let position = found.unwrap_or_else(|| {
            self.indices.push(Index::new(columns, self.table.arity()));
            self.indices.len() - 1
        });
        self.indices[position].catch_up(&self.table);
        position
    }
}

impl Store {
    pub fn new(table: Table) -> Self {
        Self(RefCell::new(Inner {
            all_columns: !Columns::MAX.unbounded_shl(table.arity() as u32),
            table,
            indices: Vec::new(),
        }))
    }

    pub fn len(&self) -> u32 {
        self.0.borrow().table.len() as u32
    }

    pub fn table(&self) -> std::cell::Ref<'_, Table> {
        std::cell::Ref::map(self.0.borrow(), |inner| &inner.table)
    }

    /// The rows among `rows` whose `columns` hold `key`.
    #[inline(always)]
    pub fn find(&self, columns: Columns, key: &[Cell], rows: Range<u32>) -> Cursor {
        if key.is_empty() || rows.is_empty() {
            return Cursor {
                index: u32::MAX,
                next: rows.end,
                first: rows.start,
            };
        }
        let inner = &mut *self.0.borrow_mut();
        let position = inner.index(columns, rows.end as usize);
        let index = &inner.indices[position];
        let mut next = index.latest(&inner.table, key);
        while next > rows.end {
            next = index.earlier(next - 1);
        }
        Cursor {
            index: position as u32,
            next,
            first: rows.start,
        }
    }

    /// Moves to the next row, and copies as many of its cells outside the key as `rest` holds.
    #[inline(always)]
    pub fn advance(&self, cursor: &mut Cursor, rest: &mut [Cell]) -> Option<u32> {
        if cursor.is_done() {
            return None;
        }
        let inner = self.0.borrow();
        let number = cursor.next - 1;
        let row = inner.table.row(number as usize);
        match inner.indices.get(cursor.index as usize) {
            Some(index) => {
                index.copy_rest(row, rest);
                cursor.next = index.earlier(number);
            }
            None => {
                rest.copy_from_slice(&row[..rest.len()]);
                cursor.next = number;
            }
        }
        Some(number)
    }
}

#[cfg(feature = "compiled")]
impl Store {
    pub fn into_table(self) -> Table {
        self.0.into_inner().table
    }

    pub fn remove_repeats(&mut self) {
        let inner = self.0.get_mut();
        let position = inner.index(Columns::MAX, inner.table.len());
        if inner.indices[position].keys() < inner.table.len() {
            inner.table.sort();
            inner.indices.clear();
        }
    }

    /// Adds a row of at most 64 cells, unless it is there already.
    #[inline(always)]
    pub fn insert(&self, row: &[Cell]) -> bool {
        let inner = &mut *self.0.borrow_mut();
        let position = inner.index(Columns::MAX, inner.table.len());
        inner.indices[position].insert(&mut inner.table, row)
    }
}

impl Cursor {
    #[inline]
    pub fn is_done(self) -> bool {
        self.next <= self.first
    }
}
