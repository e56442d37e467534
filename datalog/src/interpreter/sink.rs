//! Takes the rows that rules derive for one relation, and keeps those that are new.

use crate::{Cell, Table};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, TryLockError};

/// So that two threads seldom want the same one.
const SHARDS_PER_THREAD: usize = 8;

/// Rows are shared out by hash, and each share has its own lock.
pub(super) struct Sink(Vec<Mutex<Shard>>);

struct Shard {
    seen: Box<dyn RowSet>,
    /// Those of this round.
    fresh: Table,
}

/// Has one implementation for each width of row, so that the rows lie in the set itself.
trait RowSet: Send {
    fn add(&mut self, rows: &Table, fresh: &mut Table);
}

impl<const WIDTH: usize> RowSet for FxHashSet<Fixed<WIDTH>> {
    fn add(&mut self, rows: &Table, fresh: &mut Table) {
        let rows = rows.cells().as_chunks::<WIDTH>().0.iter();
        rows.filter(|row| self.insert(Fixed(**row)))
            .for_each(|row| fresh.push(row));
    }
}

impl RowSet for FxHashSet<Box<[Cell]>> {
    fn add(&mut self, rows: &Table, fresh: &mut Table) {
        rows.rows()
            .filter(|&row| !self.contains(row) && self.insert(row.into()))
            .for_each(|row| fresh.push(row));
    }
}

/// Hashed cell by cell. An array would be hashed as a length and bytes.
#[derive(PartialEq, Eq)]
struct Fixed<const WIDTH: usize>([Cell; WIDTH]);

impl<const WIDTH: usize> Hash for Fixed<WIDTH> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        // An id's upper half tells functions apart, and a product alone would not spread it.
        (self.0.iter()).for_each(|&cell| state.write_i64(cell ^ cell >> 29));
    }
}

fn row_set(arity: usize) -> Box<dyn RowSet> {
    fn of<Row>() -> Box<FxHashSet<Row>> {
        Box::default()
    }
    match arity {
        1 => of::<Fixed<1>>(),
        2 => of::<Fixed<2>>(),
        3 => of::<Fixed<3>>(),
        4 => of::<Fixed<4>>(),
        5 => of::<Fixed<5>>(),
        6 => of::<Fixed<6>>(),
        7 => of::<Fixed<7>>(),
        8 => of::<Fixed<8>>(),
        _ => of::<Box<[Cell]>>(),
    }
}

impl Shard {
    fn add(&mut self, rows: &mut Table) -> usize {
        let before = self.fresh.len();
        self.seen.add(rows, &mut self.fresh);
        rows.clear(rows.arity());
        self.fresh.len() - before
    }
}

impl Sink {
    pub fn new(arity: usize, threads: usize) -> Self {
        let shard = |_| {
            Mutex::new(Shard {
                seen: row_set(arity),
                fresh: Table::new(arity),
            })
        };
        let shards = match threads {
            1 => 1,
            _ => (threads * SHARDS_PER_THREAD).next_power_of_two(),
        };
        Self((0..shards).map(shard).collect())
    }

    /// Tables for a thread to gather rows in, one for each shard.
    pub fn prepare(&self, arity: usize, gathered: &mut Vec<Table>) {
        gathered.resize(self.0.len(), Table::new(arity));
        gathered.iter_mut().for_each(|rows| rows.clear(arity));
    }

    /// Which of those tables a row belongs in. Rules tend to derive the rows of one first cell
    /// together, so keeping those together keeps one shard in the cache.
    #[inline(always)]
    pub fn shard_of(&self, mut row: impl Iterator<Item = Cell>) -> usize {
        match self.0.len() {
            1 => 0,
            shards => FxBuildHasher.hash_one(row.next().unwrap_or(0)) as usize & (shards - 1),
        }
    }

    /// Empties the tables, and says how many of their rows were new.
    pub fn add(&self, gathered: &mut [Table]) -> usize {
        let mut added = 0;
        for waits in [false, true] {
            for (shard, rows) in self.0.iter().zip(&mut *gathered) {
                added += match (!rows.is_empty()).then(|| shard.try_lock()) {
                    Some(Ok(mut shard)) => shard.add(rows),
                    Some(Err(TryLockError::WouldBlock)) if !waits => 0,
                    Some(Err(_)) => shard.lock().unwrap().add(rows),
                    None => 0,
                };
            }
        }
        added
    }

    /// Takes input rows.
    pub fn add_table(&self, table: Table) {
        let mut gathered = Vec::new();
        self.prepare(table.arity(), &mut gathered);
        (table.rows()).for_each(|row| gathered[self.shard_of(row.iter().copied())].push(row));
        self.add(&mut gathered);
    }

    /// The rows that are new since the last call.
    pub fn take_fresh(&mut self) -> impl Iterator<Item = Table> {
        self.0.iter_mut().map(|shard| {
            let fresh = &mut shard.get_mut().unwrap().fresh;
            std::mem::replace(fresh, Table::new(fresh.arity()))
        })
    }
}
