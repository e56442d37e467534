//! Takes the rows that rules derive for one relation, and keeps those that are new.
//!
//! Rows are shared out among shards by their first cell. Rules tend to derive the rows of one
//! first cell together, so a shard stays in the cache while it is used, and in one thread's hands.

use super::index::hash;
use crate::{Cell, Table};
use hashbrown::{HashTable, hash_table::Entry};
use std::sync::Mutex;

const ROWS_PER_SHARD: f64 = 1024.0;
const MOST_SHARDS: usize = 1024;
/// Sharing the rows out again is worth it only for this many times the shards.
const LEAST_GROWTH: usize = 8;

pub(super) struct Sink {
    arity: usize,
    /// A power of two of them.
    shards: Vec<Mutex<Shard>>,
    /// The shards that have fresh rows.
    filled: Mutex<Vec<usize>>,
}

struct Shard {
    seen: Box<dyn RowSet>,
    /// Those of this round.
    fresh: Table,
}

/// The rows that one thread has yet to hand over.
#[derive(Default)]
pub(super) struct Gathered {
    /// The first `filled` have rows, each for one shard. The others keep their memory for later.
    tables: Vec<(usize, Table)>,
    filled: usize,
    /// By shard, the position of its table, if that is filled and still its own.
    positions: Vec<u16>,
}

/// Has one implementation for each width of row, so that the rows lie in the set itself.
trait RowSet: Send {
    fn add(&mut self, rows: &Table, fresh: &mut Table);
    fn visit(&self, visit: &mut dyn FnMut(&[Cell]));
}

trait Row: AsRef<[Cell]> + Send {
    fn all(table: &Table) -> impl Iterator<Item = &[Cell]>;
    fn new(cells: &[Cell]) -> Self;
}

impl<const WIDTH: usize> Row for [Cell; WIDTH] {
    fn all(table: &Table) -> impl Iterator<Item = &[Cell]> {
        table
            .cells()
            .as_chunks::<WIDTH>()
            .0
            .iter()
            .map(|row| &row[..])
    }

    fn new(cells: &[Cell]) -> Self {
        std::array::from_fn(|at| cells[at])
    }
}

impl Row for Box<[Cell]> {
    fn all(table: &Table) -> impl Iterator<Item = &[Cell]> {
        table.rows()
    }

    fn new(cells: &[Cell]) -> Self {
        cells.into()
    }
}

/// Unlike the hash that chooses the shard, which all rows of a set have in common.
#[inline(always)]
fn row_hash(row: &[Cell]) -> u64 {
    row.iter().fold(0, |hash: u64, &cell| {
        let product = u128::from(hash ^ cell as u64) * 0xf135_7aea_2e62_a9c5;
        product as u64 ^ (product >> 64) as u64
    })
}

impl<R: Row> RowSet for HashTable<R> {
    fn add(&mut self, rows: &Table, fresh: &mut Table) {
        for row in R::all(rows) {
            let is_same = |other: &R| other.as_ref() == row;
            if let Entry::Vacant(entry) =
                self.entry(row_hash(row), is_same, |it| row_hash(it.as_ref()))
            {
                entry.insert(R::new(row));
                fresh.push(row);
            }
        }
    }

    fn visit(&self, visit: &mut dyn FnMut(&[Cell])) {
        self.iter().for_each(|row| visit(row.as_ref()));
    }
}

fn row_set(arity: usize) -> Box<dyn RowSet> {
    fn of<R>() -> Box<HashTable<R>> {
        Box::default()
    }
    match arity {
        1 => of::<[Cell; 1]>(),
        2 => of::<[Cell; 2]>(),
        3 => of::<[Cell; 3]>(),
        4 => of::<[Cell; 4]>(),
        5 => of::<[Cell; 5]>(),
        6 => of::<[Cell; 6]>(),
        7 => of::<[Cell; 7]>(),
        8 => of::<[Cell; 8]>(),
        _ => of::<Box<[Cell]>>(),
    }
}

impl Gathered {
    /// The table that the next row with this first cell must be pushed to.
    #[inline(always)]
    pub fn table(&mut self, sink: &Sink, first: Cell) -> &mut Table {
        let shard = hash([first].into_iter()) as usize & (sink.shards.len() - 1);
        let position = match self.positions.get(shard).map(|&at| usize::from(at)) {
            Some(at) if at < self.filled && self.tables[at].0 == shard => at,
            _ => self.open(shard, sink.arity),
        };
        &mut self.tables[position].1
    }

    fn open(&mut self, shard: usize, arity: usize) -> usize {
        if self.filled == self.tables.len() {
            self.tables.push((shard, Table::new(arity)));
        }
        let (owner, table) = &mut self.tables[self.filled];
        *owner = shard;
        table.clear(arity);
        self.positions.resize(MOST_SHARDS, 0);
        self.positions[shard] = self.filled as u16;
        self.filled += 1;
        self.filled - 1
    }

    fn push(&mut self, sink: &Sink, row: &[Cell]) {
        self.table(sink, row.first().copied().unwrap_or(0))
            .push(row);
    }
}

impl Sink {
    pub fn new(arity: usize) -> Self {
        Self::with_shards(arity, 1)
    }

    fn with_shards(arity: usize, shards: usize) -> Self {
        let shard = |_| {
            Mutex::new(Shard {
                seen: row_set(arity),
                fresh: Table::new(arity),
            })
        };
        Self {
            arity,
            shards: (0..shards).map(shard).collect(),
            filled: Mutex::default(),
        }
    }

    /// Makes ready to hold about so many rows. It must have no fresh ones.
    pub fn expect(&mut self, rows: f64) {
        let shards = ((rows / ROWS_PER_SHARD) as usize)
            .min(MOST_SHARDS)
            .next_power_of_two();
        if shards >= (self.shards.len() * LEAST_GROWTH).min(MOST_SHARDS)
            && shards > self.shards.len()
        {
            let old = std::mem::replace(self, Self::with_shards(self.arity, shards));
            let mut gathered = Gathered::default();
            for shard in old.shards {
                (shard.into_inner().unwrap().seen).visit(&mut |row| gathered.push(self, row));
                self.add(&mut gathered);
                self.take_fresh().for_each(drop);
            }
        }
    }

    /// Empties `gathered`, and says how many of its rows were new.
    pub fn add(&self, gathered: &mut Gathered) -> usize {
        let mut added = 0;
        let tables = &mut gathered.tables[..std::mem::take(&mut gathered.filled)];
        // A shard that another thread holds is left until the others are done.
        for waits in [false, true] {
            for (number, rows) in tables.iter_mut().filter(|(_, rows)| !rows.is_empty()) {
                let shard = &self.shards[*number];
                let held = if waits {
                    shard.lock().ok()
                } else {
                    shard.try_lock().ok()
                };
                let Some(mut shard) = held else { continue };
                let (before, Shard { seen, fresh }) = (shard.fresh.len(), &mut *shard);
                seen.add(rows, fresh);
                if before == 0 && !fresh.is_empty() {
                    self.filled.lock().unwrap().push(*number);
                }
                added += fresh.len() - before;
                rows.clear(self.arity);
            }
        }
        added
    }

    /// Takes input rows, before any other.
    pub fn add_table(&mut self, table: Table) {
        self.expect(table.len() as f64);
        let mut gathered = Gathered::default();
        table.rows().for_each(|row| gathered.push(self, row));
        drop(table);
        self.add(&mut gathered);
    }

    /// The rows that are new since the last call.
    pub fn take_fresh(&mut self) -> impl Iterator<Item = Table> {
        let filled = self.filled.get_mut().unwrap();
        filled.sort_unstable();
        filled.drain(..).map(|number| {
            let fresh = &mut self.shards[number].get_mut().unwrap().fresh;
            std::mem::replace(fresh, Table::new(self.arity))
        })
    }
}
