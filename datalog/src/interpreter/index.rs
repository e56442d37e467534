//! Finds the rows of a table that have a key.
//!
//! The numbers of each key's rows lie together, so reading them follows no chain of links, and
//! most keys that are absent cost no look at the table.

use crate::order::Columns;
use crate::{Cell, Table};
use hashbrown::{HashTable, hash_table::Entry};

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) struct Index {
    pub columns: Columns,
    positions: Vec<usize>,
    groups: HashTable<Group>,
    /// A group with several rows has room here for a power of two of them, and moves when that is full.
    numbers: Vec<u32>,
    /// How many rows it has taken in.
    pub covered: usize,
}

/// The rows of one key.
struct Group {
    hash: u32,
    first: u32,
    start: u32,
    len: u32,
}

#[inline(always)]
pub(super) fn hash(key: impl Iterator<Item = Cell>) -> u32 {
    let mix = |hash: u64, cell| {
        let product = u128::from(hash ^ cell as u64) * u128::from(ODD);
        product as u64 ^ (product >> 64) as u64
    };
    (key.fold(ODD, mix).wrapping_mul(ODD) >> 32) as u32
}

/// The table reads both ends of a hash.
#[inline(always)]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index {
    pub fn new(columns: Columns) -> Self {
        let positions = (0..Columns::BITS as usize).filter(|at| columns >> at & 1 == 1);
        Self {
            columns,
            positions: positions.collect(),
            groups: HashTable::new(),
            numbers: Vec::new(),
            covered: 0,
        }
    }

    /// The numbers of the rows, in ascending order.
    #[inline(always)]
    pub fn find(&self, table: &Table, key: &[Cell]) -> &[u32] {
        let hash = hash(key.iter().copied());
        let has_key =
            |row: &[Cell]| (key.iter().zip(&self.positions)).all(|(&it, &at)| row[at] == it);
        let fits = |group: &Group| group.hash == hash && has_key(table.row(group.first as usize));
        match self.groups.find(widened(hash), fits) {
            None => &[],
            Some(group) if group.len == 1 => std::slice::from_ref(&group.first),
            Some(group) => &self.numbers[group.start as usize..][..group.len as usize],
        }
    }

    /// Takes in the rows that it does not cover yet.
    pub fn catch_up(&mut self, table: &Table) {
        assert!(table.len() < 1 << 30, "a relation has fewer than 2^30 rows");
        let (positions, numbers) = (&self.positions[..], &mut self.numbers);
        for number in std::mem::replace(&mut self.covered, table.len())..table.len() {
            let row = table.row(number);
            let hash = hash(positions.iter().map(|&at| row[at]));
            let has_key = |other: &[Cell]| positions.iter().all(|&at| other[at] == row[at]);
            let fits =
                |group: &Group| group.hash == hash && has_key(table.row(group.first as usize));
            match self
                .groups
                .entry(widened(hash), fits, |group| widened(group.hash))
            {
                Entry::Occupied(mut entry) => entry.get_mut().push(number as u32, numbers),
                Entry::Vacant(entry) => {
                    entry.insert(Group {
                        hash,
                        first: number as u32,
                        start: 0,
                        len: 1,
                    });
                }
            }
        }
    }
}

impl Group {
    #[inline(always)]
    fn push(&mut self, number: u32, numbers: &mut Vec<u32>) {
        let (len, end) = (self.len as usize, numbers.len());
        if len.is_power_of_two() {
            match len {
                1 => numbers.push(self.first),
                _ => numbers.extend_from_within(self.start as usize..self.start as usize + len),
            }
            numbers.resize(end + 2 * len, 0);
            self.start = end as u32;
        }
        numbers[self.start as usize + len] = number;
        self.len += 1;
    }
}
