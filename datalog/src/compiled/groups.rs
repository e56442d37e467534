//! An index on a finished relation, which keeps the rows of each key side by side.

use super::dense::Dense;
use crate::store::Columns;
use crate::{Cell, Table};
use smallvec::SmallVec;

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Default)]
pub(super) struct Groups {
    /// A power of two of them, at most half in use. Empty if `dense` has the keys.
    slots: Vec<Slot>,
    dense: Dense,
    /// For each key: itself, unless its tag says all, and then the other cells of its rows.
    cells: Vec<Cell>,
}

/// Free while `end` is 0.
#[derive(Clone, Copy, Default)]
struct Slot {
    tag: u64,
    start: u32,
    end: u32,
}

/// A key of one cell is its own tag.
#[inline(always)]
fn tag(key: impl Iterator<Item = Cell>) -> u64 {
    key.fold(0, |sum: u64, cell| {
        sum.wrapping_mul(ODD).rotate_left(29) ^ cell as u64
    })
}

/// The position of the slot with that tag and key, or else of the free one where it would go.
#[inline(always)]
fn probe(slots: &[Slot], tag: u64, has_key: impl Fn(Slot) -> bool) -> usize {
    let mask = slots.len() - 1;
    let mut at = (tag.wrapping_mul(ODD) >> (mask as u64).leading_zeros()) as usize;
    loop {
        let slot = slots[at];
        if slot.end == 0 || (slot.tag == tag && has_key(slot)) {
            return at;
        }
        at = (at + 1) & mask;
    }
}

impl Groups {
    /// Without `keeps_rows` it only tells which keys there are.
    pub fn new(table: &Table, columns: Columns, keeps_rows: bool) -> Self {
        assert!(
            table.len() * (table.arity() + 1) < u32::MAX as usize,
            "a relation has fewer than 2^32 cells"
        );
        let (key, mut rest): (SmallVec<[usize; 8]>, SmallVec<[usize; 8]>) =
            (0..table.arity()).partition(|column| columns >> column & 1 == 1);
        rest.retain(|_| keeps_rows);
        match key[..] {
            [] => Self {
                cells: table.cells().to_vec(),
                ..Self::default()
            },
            [one] => match Dense::gather(table, one, &rest) {
                Some((dense, cells)) => Self {
                    dense,
                    cells,
                    ..Self::default()
                },
                None => Self::gather(table, &[one], &rest),
            },
            [one, two] => Self::gather(table, &[one, two], &rest),
            _ => Self::gather(table, &key, &rest),
        }
    }

    #[inline(always)]
    fn gather(table: &Table, key: &[usize], rest: &[usize]) -> Self {
        let mut slots = vec![Slot::default(); (2 * table.len() + 32).next_power_of_two()];
        let stored = if key.len() == 1 { &[] } else { key };
        let rows = || table.cells().chunks_exact(table.arity());
        // For now a slot has its first row and the number of its rows.
        let mut homes = Vec::with_capacity(table.len());
        let mut used = Vec::with_capacity(table.len());
        for (number, row) in (0..).zip(rows()) {
            let tag = tag(key.iter().map(|&column| row[column]));
            let at = probe(&slots, tag, |slot| {
                (stored.iter()).all(|&column| table.row(slot.start as usize)[column] == row[column])
            });
            let slot = &mut slots[at];
            if slot.end == 0 {
                (slot.tag, slot.start) = (tag, number);
                used.push(at as u32);
            }
            slot.end += 1;
            homes.push(at as u32);
        }
        // The first cell is a spare, so that no group ends at 0.
        let mut cells = vec![0; 1 + used.len() * stored.len() + table.len() * rest.len()];
        let mut next = 1;
        for at in used {
            let slot = &mut slots[at as usize];
            for &column in stored {
                cells[next] = table.row(slot.start as usize)[column];
                next += 1;
            }
            let size = slot.end as usize * rest.len();
            (slot.start, slot.end) = (next as u32, next as u32);
            next += size;
        }
        if !rest.is_empty() {
            for (row, at) in rows().zip(homes) {
                let slot = &mut slots[at as usize];
                let places = cells[slot.end as usize..].iter_mut();
                places
                    .zip(rest)
                    .for_each(|(cell, &column)| *cell = row[column]);
                slot.end += rest.len() as u32;
            }
        }
        Self {
            slots,
            cells,
            ..Self::default()
        }
    }

    /// The other cells of the rows with that key, row after row. With no key, there is always a group.
    #[inline(always)]
    pub fn get(&self, key: &[Cell]) -> Option<&[Cell]> {
        if key.is_empty() {
            return Some(&self.cells);
        }
        if let ([cell], []) = (key, &self.slots[..]) {
            return self.dense.get(*cell).map(|range| &self.cells[range]);
        }
        let has_key = |slot: Slot| {
            let stored = || &self.cells[slot.start as usize - key.len()..][..key.len()];
            key.len() == 1 || stored().iter().zip(key).all(|(one, other)| one == other)
        };
        let slot = self.slots[probe(&self.slots, tag(key.iter().copied()), has_key)];
        (slot.end != 0).then(|| &self.cells[slot.start as usize..slot.end as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_finds_the_rest_of_its_rows_in_order() {
        let rows = Vec::from_iter((0..3000).map(|n| [(n % 7) << 32, n * n % 611, n % 5, -n]));
        let mut table = Table::new(4);
        rows.iter().for_each(|row| table.push(row));
        for columns in 1..16 {
            let part = |row: &[Cell; 4], bit| {
                Vec::from_iter(
                    (0..4)
                        .filter(|at| columns >> at & 1 == bit)
                        .map(|at| row[at]),
                )
            };
            let [full, bare] = [true, false].map(|keeps| Groups::new(&table, columns, keeps));
            for row in rows.iter().step_by(97).chain([&[1, 1, 9, 1]]) {
                let key = part(row, 1);
                let same = Vec::from_iter(rows.iter().filter(|other| part(other, 1) == key));
                let rest = Vec::from_iter(same.iter().flat_map(|other| part(other, 0)));
                assert_eq!(full.get(&key), (!same.is_empty()).then_some(&rest[..]));
                assert_eq!(bare.get(&key).is_some(), !same.is_empty());
            }
        }
    }
}
