//! The boundary with Rust: a row type for each relation of `boundary.txt`.

#![allow(clippy::needless_lifetimes)]

use loopfacts_datalog::Cell;

/// What the cell of each column type is.
pub mod cell {
    use loopfacts_datalog::Cell;

    /// An id, as [`loopfacts_facts::Thing::split`] takes it apart.
    pub type Thing = Cell;
    pub type Function = Thing;
    pub type Block = Thing;
    pub type Value = Thing;
    pub type Loop = Thing;
    pub type Region = Thing;
    /// An index in the run's [`Arithmetic`](crate::Arithmetic) table. Its order depends on the engine.
    pub type Expr = Cell;
}

include!(concat!(env!("OUT_DIR"), "/rows.rs"));

/// A row of one relation.
pub trait Row<'a>: Copy + Ord {
    const NAME: &'static str;
    /// The columns ahead of the first symbol.
    type Key: AsRef<[Cell]>;
    fn read(cells: &[Cell], analysis: &'a crate::Analysis) -> Self;
    fn key(&self) -> Self::Key;
}

/// Positions in order. A sort for each type of row would add much to the build time.
fn sorted(count: usize, compare: &dyn Fn(usize, usize) -> std::cmp::Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..count);
    positions.sort_by(|&one, &other| compare(one, other));
    positions
}

/// A relation in order, for look-up by its first columns.
pub struct Rows<R>(Vec<R>);

impl<'a, R: Row<'a>> Rows<R> {
    /// Empty if the relation was not wanted.
    pub fn read(analysis: &'a crate::Analysis) -> Self {
        let relation = analysis.rules.program().relation(R::NAME);
        let cells = relation
            .into_iter()
            .flat_map(|at| analysis.database.rows(at));
        let rows = Vec::from_iter(cells.map(|cells| R::read(cells, analysis)));
        let order = sorted(rows.len(), &|one, other| rows[one].cmp(&rows[other]));
        Self(order.into_iter().map(|at| rows[at]).collect())
    }

    pub fn all(&self) -> &[R] {
        &self.0
    }

    /// The rows that start with `key`.
    pub fn of<const K: usize>(&self, key: [Cell; K]) -> &[R] {
        const { assert!(K * size_of::<Cell>() <= size_of::<R::Key>()) };
        let order = |row: &R| row.key().as_ref()[..K].iter().cmp(&key);
        let rest = &self.0[self.0.partition_point(|row| order(row).is_lt())..];
        &rest[..rest.partition_point(|row| order(row).is_eq())]
    }

    /// The first row that starts with `key`.
    pub fn get<const K: usize>(&self, key: [Cell; K]) -> Option<&R> {
        self.of(key).first()
    }

    /// The distinct values of a column in the rows that start with `key`, if they are in its order.
    pub fn column<const K: usize>(&self, key: [Cell; K], of: fn(&R) -> Cell) -> Vec<Cell> {
        let mut cells = Vec::from_iter(self.of(key).iter().map(of));
        cells.dedup();
        cells
    }

    pub fn has<const K: usize>(&self, key: [Cell; K]) -> bool {
        self.get(key).is_some()
    }
}

/// Declares a struct with the [`Rows`] of each named relation, and the list of those names.
#[macro_export]
macro_rules! tables {
    ($(#[$doc:meta])* $visibility:vis $name:ident { $($relation:ident),* $(,)? }) => {
        $(#[$doc])*
        $visibility struct $name<'a> {
            $(pub $relation: $crate::rows::Rows<$crate::rows::by_name::$relation<'a>>,)*
            lifetime: std::marker::PhantomData<&'a ()>,
        }

        impl<'a> $name<'a> {
            pub const NAMES: &'static [&'static str] = &[$(stringify!($relation)),*];

            pub fn read(analysis: &'a $crate::Analysis) -> Self {
                Self {
                    $($relation: $crate::rows::Rows::read(analysis),)*
                    lifetime: std::marker::PhantomData,
                }
            }
        }
    };
}
