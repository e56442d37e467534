//! A table that only grows, with hash indices that are built when they are first read.
//!
//! Rows keep their numbers, so "the rows of the last round" is a range. An index chains the rows
//! of each key from the latest back, and allocates nothing for a key.

use crate::{Cell, Table};
use hashbrown::hash_table::{Entry, HashTable};
use smallvec::SmallVec;
use std::{cell::RefCell, ops::Range};

/// A set of columns, one bit each. Bits past the last column are ignored.
pub(crate) type Columns = u64;

pub(crate) struct Store(RefCell<Inner>);

struct Inner {
    table: Table,
    indices: Vec<Index>,
}

struct Index {
    columns: Columns,
    key: SmallVec<[u8; 16]>,
    rest: SmallVec<[u8; 16]>,
    /// By key, its latest row and its hash.
    latest: HashTable<(u32, u32)>,
    /// By row, one more than the previous row with the same key, or 0.
    earlier: Vec<u32>,
}

/// A walk over the rows with one key. It stays valid while rows are added.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    /// `None` walks every row.
    index: Option<u32>,
    /// One more than the next row.
    next: u32,
    first: u32,
}

/// Folds the product's halves together, since ids often differ only in their high bits.
#[inline]
fn hash(cells: impl Iterator<Item = Cell>) -> u32 {
    cells.fold(0x243f_6a88_85a3_08d3_u64, |state, cell| {
        let product = u128::from(state ^ cell as u64) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    }) as u32
}

/// The table takes a bucket from the low bits of a hash, and a tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index {
    #[inline]
    fn has_key(key: &[u8], row: &[Cell], cells: impl Iterator<Item = Cell>) -> bool {
        key.iter()
            .zip(cells)
            .all(|(&column, cell)| row[usize::from(column)] == cell)
    }

    #[cold]
    fn extend(&mut self, table: &Table, end: usize) {
        let Self {
            key,
            latest,
            earlier,
            ..
        } = self;
        let key = &key[..];
        latest.reserve((end - earlier.len()).min(1 << 16), |entry| widen(entry.1));
        earlier.extend((earlier.len()..end).map(|number| {
            let row = table.row(number);
            let cells = || key.iter().map(|&column| row[usize::from(column)]);
            let hash = hash(cells());
            let same = |entry: &(u32, u32)| {
                entry.1 == hash && Self::has_key(key, table.row(entry.0 as usize), cells())
            };
            match latest.entry(widen(hash), same, |entry| widen(entry.1)) {
                Entry::Occupied(mut entry) => {
                    std::mem::replace(&mut entry.get_mut().0, number as u32) + 1
                }
                Entry::Vacant(entry) => {
                    entry.insert((number as u32, hash));
                    0
                }
            }
        }));
    }
}

impl Inner {
    /// The position of the index on `columns`, covering at least the rows before `end`.
    #[inline]
    fn index(&mut self, columns: Columns, end: usize) -> usize {
        let columns = columns & !Columns::MAX.unbounded_shl(self.table.arity() as u32);
        let position = self
            .indices
            .iter()
            .position(|index| index.columns == columns)
            .unwrap_or_else(|| self.add_index(columns));
        if self.indices[position].earlier.len() < end {
            self.indices[position].extend(&self.table, end);
        }
        position
    }

    #[cold]
    fn add_index(&mut self, columns: Columns) -> usize {
        let all = 0..self.table.arity().min(Columns::BITS as usize) as u8;
        let (key, rest) = all.partition(|column| columns >> column & 1 == 1);
        self.indices.push(Index {
            columns,
            key,
            rest,
            latest: HashTable::new(),
            earlier: Vec::new(),
        });
        self.indices.len() - 1
    }
}

impl Store {
    pub fn new(table: Table) -> Self {
        Self(RefCell::new(Inner {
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
    pub fn find(&self, columns: Columns, key: &[Cell], rows: Range<u32>) -> Cursor {
        if key.is_empty() || rows.is_empty() {
            return Cursor {
                index: None,
                next: rows.end,
                first: rows.start,
            };
        }
        let inner = &mut *self.0.borrow_mut();
        let position = inner.index(columns, rows.end as usize);
        let index = &inner.indices[position];
        let hash = hash(key.iter().copied());
        let same = |entry: &(u32, u32)| {
            entry.1 == hash
                && Index::has_key(
                    &index.key,
                    inner.table.row(entry.0 as usize),
                    key.iter().copied(),
                )
        };
        let mut next = index
            .latest
            .find(widen(hash), same)
            .map_or(0, |entry| entry.0 + 1);
        while next > rows.end {
            next = index.earlier[next as usize - 1];
        }
        Cursor {
            index: Some(position as u32),
            next,
            first: rows.start,
        }
    }

    /// Moves to the next row, and copies as many of its cells outside the key as `rest` holds.
    pub fn advance(&self, cursor: &mut Cursor, rest: &mut [Cell]) -> Option<u32> {
        if cursor.is_done() {
            return None;
        }
        let inner = self.0.borrow();
        let number = cursor.next - 1;
        let row = inner.table.row(number as usize);
        match cursor
            .index
            .map(|position| &inner.indices[position as usize])
        {
            Some(index) => {
                rest.iter_mut()
                    .zip(&index.rest)
                    .for_each(|(cell, &column)| *cell = row[usize::from(column)]);
                cursor.next = index.earlier[number as usize];
            }
            None => {
                rest.iter_mut()
                    .zip(row)
                    .for_each(|(cell, value)| *cell = *value);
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
        if inner.indices[position].latest.len() < inner.table.len() {
            inner.table.sort();
            inner.indices.clear();
        }
    }

    /// Adds a row of at most 64 cells, unless it is there already.
    pub fn insert(&self, row: &[Cell]) -> bool {
        let inner = &mut *self.0.borrow_mut();
        let number = inner.table.len();
        let position = inner.index(Columns::MAX, number);
        let Index {
            latest, earlier, ..
        } = &mut inner.indices[position];
        let hash = hash(row.iter().copied());
        let same = |entry: &(u32, u32)| {
            entry.1 == hash && inner.table.row(entry.0 as usize).iter().eq(row)
        };
        let Entry::Vacant(entry) = latest.entry(widen(hash), same, |entry| widen(entry.1)) else {
            return false;
        };
        entry.insert((
            u32::try_from(number).expect("a relation has fewer than 2^32 rows"),
            hash,
        ));
        earlier.push(0);
        inner.table.push(row);
        true
    }
}

impl Cursor {
    #[inline]
    pub fn is_done(self) -> bool {
        self.next <= self.first
    }
}
