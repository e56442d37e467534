//! A derived relation, ordered for look-up by its first cells.

use loopfacts_datalog::Cell;
use loopfacts_rules::Analysis;

pub struct Rows<const N: usize>(Vec<[Cell; N]>);

impl<const N: usize> Rows<N> {
    /// Empty if the relation was not wanted, or the rules have none of this shape.
    pub fn read(analysis: &Analysis, name: &str) -> Self {
        let mut rows: Vec<_> = analysis.rows(name).collect();
        rows.sort_unstable();
        Self(rows)
    }

    /// The rows that start with `key`. Ids and numbers ascend; symbols and expressions come in an
    /// order that depends on the engine.
    pub fn of<const K: usize>(&self, key: [Cell; K]) -> &[[Cell; N]] {
        let rest = &self.0[self.0.partition_point(|row| row[..K] < key[..])..];
        &rest[..rest.partition_point(|row| row[..K] == key[..])]
    }

    pub fn has<const K: usize>(&self, key: [Cell; K]) -> bool {
        !self.of(key).is_empty()
    }

    /// The cell after `key` in the first row that starts with it.
    pub fn get<const K: usize>(&self, key: [Cell; K]) -> Option<Cell> {
        self.of(key).first().map(|row| row[K])
    }

    /// The distinct cells that follow `key`.
    pub fn all<const K: usize>(&self, key: [Cell; K]) -> Vec<Cell> {
        let mut cells: Vec<Cell> = self.of(key).iter().map(|row| row[K]).collect();
        cells.dedup();
        cells
    }
}

/// Declares a struct with one [`Rows`] for each relation, and the list of their names.
macro_rules! relations {
    ($(#[$doc:meta])* $name:ident { $($relation:ident: $arity:literal),* $(,)? }) => {
        $(#[$doc])*
        pub struct $name {
            $(pub $relation: $crate::rows::Rows<$arity>,)*
        }

        impl $name {
            pub const NAMES: &[&str] = &[$(stringify!($relation)),*];
            #[cfg(test)]
            pub const ARITIES: &[usize] = &[$($arity),*];

            pub fn read(analysis: &loopfacts_rules::Analysis) -> Self {
                Self { $($relation: $crate::rows::Rows::read(analysis, stringify!($relation)),)* }
            }
        }
    };
}
pub(crate) use relations;
