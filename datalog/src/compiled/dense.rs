//! Finds the group of a one-cell key by position, where keys lie close together.
//!
//! Most keys are ids, which count up from 0 in each half of the cell. Rules visit them in about
//! that order, which hashing would scatter.

use crate::{Cell, Table};
use std::ops::Range;

/// Past this many places for each row, hashing takes less memory.
const PLACES_PER_ROW: usize = 12;
const SPARE_PLACES: usize = 1024;

#[derive(Default)]
pub(super) struct Dense {
    /// By upper half of the key, the first of its places and their number.
    spans: Vec<(u32, u32)>,
    /// By place, where its cells start and end. Free while the end is 0.
    groups: Vec<[u32; 2]>,
}

fn halves(key: Cell) -> (usize, u32) {
    ((key as u64 >> 32) as usize, key as u32)
}

impl Dense {
    /// With the `rest` of each row, group after group. None if the keys are too far apart.
    pub fn gather(table: &Table, key: usize, rest: &[usize]) -> Option<(Self, Vec<Cell>)> {
        let rows = || table.cells().chunks_exact(table.arity());
        let most = (PLACES_PER_ROW * table.len() + SPARE_PLACES).min(u32::MAX as usize);
        let mut spans = Vec::<(u32, u32)>::new();
        for (upper, lower) in rows().map(|row| halves(row[key])) {
            if upper >= spans.len() {
                spans.resize((upper < most).then_some(upper + 1)?, (0, 0));
            }
            spans[upper].1 = spans[upper].1.max(lower.checked_add(1)?);
        }
        let mut places = 0;
        for (first, length) in &mut spans {
            *first = places as u32;
            places += *length as usize;
        }
        let mut groups = vec![[0; 2]; (places <= most).then_some(places)?];
        let place = |row: &[Cell]| {
            let (upper, lower) = halves(row[key]);
            (spans[upper].0 + lower) as usize
        };
        // The first cell is a spare, so that no group ends at 0.
        let (mut cells, mut next) = (vec![0; 1 + table.len() * rest.len()], 1);
        if !rest.is_empty() {
            // Until a group has an end, its start holds its size.
            rows().for_each(|row| groups[place(row)][0] += rest.len() as u32);
        }
        for row in rows() {
            let [start, end] = &mut groups[place(row)];
            if *end == 0 {
                (*start, *end, next) = (next, next, next + *start);
            }
            let free = cells[*end as usize..].iter_mut();
            (free.zip(rest)).for_each(|(cell, &column)| *cell = row[column]);
            *end += rest.len() as u32;
        }
        Some((Self { spans, groups }, cells))
    }

    #[inline(always)]
    pub fn get(&self, key: Cell) -> Option<Range<usize>> {
        let (upper, lower) = halves(key);
        let &(first, _) = self.spans.get(upper).filter(|span| lower < span.1)?;
        let [start, end] = self.groups[(first + lower) as usize];
        (end != 0).then_some(start as usize..end as usize)
    }
}
