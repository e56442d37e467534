//! A hash index that holds only row numbers, and allocates nothing for a key.
//!
//! A bucket chains the latest rows of its keys, and each of those chains the earlier rows of that
//! key. A reference to a row is one more than its number, and 0 ends a chain.

use crate::{Cell, Table};

/// A set of columns, one bit each. Bits past the last column are ignored.
pub(crate) type Columns = u64;

const FEWEST_BUCKETS: usize = 32;

pub(super) struct Index {
    pub columns: Columns,
    /// The key's columns, and then the others.
    order: [u8; Columns::BITS as usize],
    key_length: usize,
    keys: usize,
    /// A power of two of them.
    buckets: Vec<u32>,
    /// By row.
    links: Vec<Link>,
}

#[derive(Clone, Copy)]
struct Link {
    earlier: u32,
    next_key: u32,
}

/// Neighbouring ids get neighbouring buckets, since rules visit them in turn. The rest is mixed.
#[inline(always)]
fn hash(key: impl DoubleEndedIterator<Item = Cell>) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let sum = key.rfold(0_u64, |sum, cell| {
        sum.wrapping_mul(ODD).wrapping_add(cell as u64)
    });
    let product = u128::from(sum >> 4) * u128::from(ODD);
    sum.wrapping_add((product >> 64) as u64 ^ (product as u64) >> 32) as usize
}

#[inline(always)]
fn cells<'a>(row: &'a [Cell], columns: &'a [u8]) -> impl DoubleEndedIterator<Item = Cell> + 'a {
    columns.iter().map(|&column| row[usize::from(column)])
}

#[inline(always)]
fn equal(left: impl Iterator<Item = Cell>, right: impl Iterator<Item = Cell>) -> bool {
    left.zip(right).all(|(left, right)| left == right)
}

impl Index {
    pub fn new(columns: Columns, arity: usize) -> Self {
        let mut order = std::array::from_fn(|column| column as u8);
        order[..arity.min(Columns::BITS as usize)].sort_by_key(|column| !columns >> column & 1);
        Self {
            columns,
            order,
            key_length: columns.count_ones() as usize,
            keys: 0,
            buckets: Vec::new(),
            links: Vec::new(),
        }
    }

    /// How many rows it covers.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.links.len()
    }

    #[inline(always)]
    pub fn earlier(&self, number: u32) -> u32 {
        self.links[number as usize].earlier
    }

    #[inline(always)]
    pub fn copy_rest(&self, row: &[Cell], rest: &mut [Cell]) {
        let columns = &self.order[self.key_length..][..rest.len()];
        (rest.iter_mut().zip(cells(row, columns))).for_each(|(cell, value)| *cell = value);
    }

    /// A reference to the latest row with that key.
    #[inline(always)]
    pub fn latest(&self, table: &Table, key: &[Cell]) -> u32 {
        let (columns, key) = (&self.order[..key.len()], || key.iter().copied());
        let mut at = self.buckets[hash(key()) & (self.buckets.len() - 1)];
        while at != 0 && !equal(cells(table.row(at as usize - 1), columns), key()) {
            at = self.links[at as usize - 1].next_key;
        }
        at
    }

    /// Takes in the rows that it does not cover yet.
    pub fn catch_up(&mut self, table: &Table) {
        assert!(
            table.len() < u32::MAX as usize,
            "a relation has fewer than 2^32 rows"
        );
        if self.buckets.len() <= table.len() {
            // A table that has grown once is likely to go on.
            let room = if self.links.is_empty() { 1 } else { 3 };
            let buckets = (table.len() * room * 3 / 2).next_power_of_two();
            self.buckets = vec![0; buckets.max(FEWEST_BUCKETS)];
            self.links.clear();
            self.keys = 0;
        }
        match self.key_length {
            1 => self.link_new_rows(table, 1),
            2 => self.link_new_rows(table, 2),
            3 => self.link_new_rows(table, 3),
            length => self.link_new_rows(table, length),
        }
    }

    #[inline(always)]
    fn link_new_rows(&mut self, table: &Table, key_length: usize) {
        let (columns, mask) = (&self.order[..key_length], self.buckets.len() - 1);
        let links = &mut self.links;
        links.reserve(table.len() - links.len());
        for number in links.len()..table.len() {
            let key = || cells(table.row(number), columns);
            let bucket = &mut self.buckets[hash(key()) & mask];
            let (mut before, mut at) = (0, *bucket);
            while at != 0 && !equal(cells(table.row(at as usize - 1), columns), key()) {
                (before, at) = (at, links[at as usize - 1].next_key);
            }
            // The row takes the place of its key's latest, or else ends the bucket's chain.
            let next_key = (at.checked_sub(1)).map_or(0, |same| links[same as usize].next_key);
            self.keys += usize::from(at == 0);
            match before.checked_sub(1) {
                Some(before) => links[before as usize].next_key = number as u32 + 1,
                None => *bucket = number as u32 + 1,
            }
            links.push(Link {
                earlier: at,
                next_key,
            });
        }
    }
}

#[cfg(feature = "compiled")]
impl Index {
    pub fn keys(&self) -> usize {
        self.keys
    }

    /// Adds a new row to the table. This must be the index on all its columns, and cover it.
    #[inline(always)]
    pub fn insert(&mut self, table: &mut Table, row: &[Cell]) -> bool {
        if self.buckets.len() <= table.len() {
            self.catch_up(table);
            // Growing all three in step saves most reallocations.
            let room = self.buckets.len() - table.len();
            self.links.reserve_exact(room);
            table.reserve(room);
        }
        let (key, mask) = (|| row.iter().copied(), self.buckets.len() - 1);
        let bucket = &mut self.buckets[hash(key()) & mask];
        let mut at = *bucket;
        while at != 0 {
            if equal(
                table.row(at as usize - 1)[..row.len()].iter().copied(),
                key(),
            ) {
                return false;
            }
            at = self.links[at as usize - 1].next_key;
        }
        table.push(row);
        self.keys += 1;
        self.links.push(Link {
            earlier: 0,
            next_key: std::mem::replace(bucket, table.len() as u32),
        });
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::Table;
    use crate::store::Store;

    #[test]
    fn every_key_finds_its_rows_from_the_latest_back() {
        let rows: Vec<[i64; 3]> = (0..3000)
            .map(|n| [(n % 7) << 32, n * n % 611, -n])
            .collect();
        let mut table = Table::new(3);
        rows.iter().for_each(|row| table.push(row));
        let store = Store::new(table);
        for columns in 1..8 {
            let key = |row: &[i64; 3]| -> Vec<i64> {
                let kept = (0..3).filter(|column| columns >> column & 1 == 1);
                kept.map(|column| row[column]).collect()
            };
            for wanted in rows.iter().step_by(97).chain([&[1, 1, 1]]).map(key) {
                let mut cursor = store.find(columns, &wanted, 100..2900);
                let found = std::iter::from_fn(|| store.advance(&mut cursor, &mut []));
                let expected = (100..2900)
                    .rev()
                    .filter(|&at| key(&rows[at as usize]) == wanted);
                assert!(found.eq(expected), "{columns:b} {wanted:?}");
            }
        }
    }
}
