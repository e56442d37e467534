//! An Ascent data-structure provider that keeps each relation in one [`Store`].
//!
//! Ascent's own relations copy every row into every index, for each of three versions (total,
//! delta and new). Here a version is a range of row numbers and an index is a type with no data,
//! so only the indices that a run reads are built, and the generated code has nothing to move or
//! drop. The inherent methods are those that Ascent's expansion calls by name.

pub use super::tuple::{AllColumns, Column};

use super::tuple::{Selection, Tuple};
use crate::Cell;
use crate::store::{Columns, Cursor, Store};
use ascent::internal::{
    RelFullIndexRead, RelFullIndexWrite, RelIndexMerge, RelIndexRead, RelIndexReadAll,
    RelIndexWrite,
};
use std::marker::PhantomData;

#[doc(hidden)]
#[macro_export]
macro_rules! __provider_rel {
    ($name:ident, $row:ty, $($rest:tt)*) => { $crate::compiled::provider::Rows<$row> };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __provider_rel_ind_common {
    ($name:ident, $row:ty, $indices:tt, ser, ($run:lifetime)) => { $crate::compiled::provider::Version<$run> };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __provider_rel_full_ind {
    ($name:ident, $row:ty, $indices:tt, ser, $run:tt, $key:ty, $value:ty) => {
        $crate::compiled::provider::Index<$crate::compiled::provider::AllColumns, $key, $value>
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __provider_rel_ind {
    ($name:ident, $row:ty, $indices:tt, ser, $run:tt, [$($column:tt),*], $key:ty, $value:ty) => {
        $crate::compiled::provider::Index<($($crate::compiled::provider::Column<$column>,)*), $key, $value>
    };
}

pub use crate::{
    __provider_rel as rel, __provider_rel_full_ind as rel_full_ind, __provider_rel_ind as rel_ind,
    __provider_rel_ind_common as rel_ind_common,
};
pub use ascent::rel::rel_codegen;

/// Stands in for the vector of rows that Ascent keeps beside its indices.
pub struct Rows<T>(PhantomData<T>);

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

#[allow(clippy::len_without_is_empty)]
impl<T> Rows<T> {
    pub fn len(&self) -> usize {
        0
    }

    pub fn push(&mut self, _: T) {}

    pub fn iter(&self) -> std::iter::Empty<&T> {
        std::iter::empty()
    }
}

/// The total, delta or new rows of a relation.
#[derive(Clone, Copy, Default)]
pub struct Version<'run> {
    store: Option<&'run Store>,
    start: u32,
    end: u32,
}

impl<'run> Version<'run> {
    pub(super) fn of(store: &'run Store) -> Self {
        Self {
            store: Some(store),
            start: 0,
            end: store.len(),
        }
    }

    #[inline(always)]
    fn find_any(&self, columns: Columns, key: &[Cell]) -> Cursor {
        // No closures here: one would be shared between the copies, and so not be inlined.
        match self.store {
            Some(store) => store.find(columns, key, self.start..self.end),
            None => Cursor::default(),
        }
    }

    #[inline(always)]
    fn advance_any(&self, cursor: &mut Cursor, rest: &mut [Cell]) -> bool {
        matches!(self.store, Some(store) if store.advance(cursor, rest).is_some())
    }

    #[inline(always)]
    fn insert_any(&self, row: &[Cell]) -> bool {
        matches!(self.store, Some(store) if store.insert(row))
    }

    #[inline(never)]
    fn advance_split(
        &self,
        cursor: &mut Cursor,
        columns: Columns,
        key: &mut [Cell],
        rest: &mut [Cell],
    ) -> bool {
        let number = (self.store).and_then(|store| Some((store, store.advance(cursor, &mut [])?)));
        let Some((store, number)) = number else {
            return false;
        };
        let mut parts = [rest.iter_mut(), key.iter_mut()];
        for (column, value) in store.table().row(number as usize).iter().enumerate() {
            if let Some(cell) = parts[(columns >> column & 1) as usize].next() {
                *cell = *value;
            }
        }
        true
    }
}

/// Gives each small number of cells its own copy of the store's operations, so that their loops
/// unroll. Generic functions would be compiled with the rules, which are barely optimised.
macro_rules! operations {
    ($($length:pat => $cells:tt $find:ident $advance:ident $insert:ident),*) => {
        impl Version<'_> {
            $(
                #[inline(never)]
                fn $find(&self, columns: Columns, key: &[Cell]) -> Cursor {
                    self.find_any(columns, &key$cells)
                }

                #[inline(never)]
                fn $advance(&self, cursor: &mut Cursor, rest: &mut [Cell]) -> bool {
                    self.advance_any(cursor, &mut rest$cells)
                }

                #[inline(never)]
                fn $insert(&self, row: &[Cell]) -> bool {
                    self.insert_any(&row$cells)
                }
            )*

            #[inline(always)]
            fn find<T: Tuple>(&self, columns: Columns, key: &[Cell]) -> Cursor {
                match T::LENGTH { $($length => self.$find(columns, key),)* }
            }

            #[inline(always)]
            fn advance<T: Tuple>(&self, cursor: &mut Cursor, rest: &mut [Cell]) -> bool {
                match T::LENGTH { $($length => self.$advance(cursor, rest),)* }
            }

            #[inline(always)]
            fn insert<T: Tuple>(&self, row: &[Cell]) -> bool {
                match T::LENGTH { $($length => self.$insert(row),)* }
            }
        }
    };
}

operations! {
    0 => [..0] find_0 advance_0 insert_0,
    1 => [..1] find_1 advance_1 insert_1,
    2 => [..2] find_2 advance_2 insert_2,
    3 => [..3] find_3 advance_3 insert_3,
    4 => [..4] find_4 advance_4 insert_4,
    _ => [..] find_many advance_many insert_many
}

impl RelIndexMerge for Version<'_> {
    fn move_index_contents(from: &mut Self, to: &mut Self) {
        (to.end, from.start) = (from.end, from.end);
    }

    #[inline(never)]
    fn merge_delta_to_total_new_to_delta(_: &mut Self, delta: &mut Self, total: &mut Self) {
        Self::move_index_contents(delta, total);
        delta.end = delta.store.map_or(0, Store::len);
    }

    #[inline(never)]
    fn init(new: &mut Self, delta: &mut Self, total: &mut Self) {
        (new.store, total.store) = (delta.store, delta.store);
    }
}

/// An index with the key columns `S`, which hold a `K` and leave a `V`.
pub struct Index<S, K, V>(PhantomData<(S, K, V)>);

impl<S, K, V> Default for Index<S, K, V> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<S, K, V> Index<S, K, V> {
    pub fn to_rel_index<'a>(&self, version: &'a Version<'a>) -> View<'a, S, K, V> {
        View(version, PhantomData)
    }

    pub fn to_rel_index_write<'a>(&self, version: &'a Version<'a>) -> View<'a, S, K, V> {
        View(version, PhantomData)
    }
}

/// One version through one index.
pub struct View<'a, S, K, V>(&'a Version<'a>, PhantomData<(S, K, V)>);

/// The store keeps its own indices up to date.
impl<S, K, V> RelIndexMerge for View<'_, S, K, V> {
    fn move_index_contents(_: &mut Self, _: &mut Self) {}
    fn merge_delta_to_total_new_to_delta(_: &mut Self, _: &mut Self, _: &mut Self) {}
}

impl<S, K, V> RelIndexWrite for View<'_, S, K, V> {
    type Key = K;
    type Value = V;

    fn index_insert(&mut self, _: K, _: V) {}
}

/// Ascent asks this only before it inserts, and insertion looks at all versions in one probe.
impl<K> RelFullIndexRead<'_> for View<'_, AllColumns, K, ()> {
    type Key = K;

    fn contains_key(&self, _: &K) -> bool {
        false
    }
}

impl<K: Tuple> RelFullIndexWrite for View<'_, AllColumns, K, ()> {
    type Key = K;
    type Value = ();

    fn insert_if_not_present(&mut self, row: &K, (): ()) -> bool {
        self.0.insert::<K>(row.array().as_ref())
    }
}

impl<'a, S: Selection, K: Tuple, V: Tuple> RelIndexRead<'a> for View<'_, S, K, V> {
    type Key = K;
    type Value = Values<V>;
    type IteratorType = Matches<'a, V>;

    fn index_get(&'a self, key: &K) -> Option<Matches<'a, V>> {
        let cursor = self.0.find::<K>(S::COLUMNS, key.array().as_ref());
        if cursor.is_done() {
            None
        } else {
            Some(Matches(self.0, cursor, PhantomData))
        }
    }

    fn len_estimate(&self) -> usize {
        (self.0.end - self.0.start) as usize
    }

    fn is_empty(&self) -> bool {
        self.0.end == self.0.start
    }
}

/// Each row is given as a group of its own, so the side that drives a join needs no index.
impl<'a, S: Selection, K: Tuple, V: Tuple> RelIndexReadAll<'a> for View<'_, S, K, V> {
    type Key = Values<K>;
    type Value = Values<V>;
    type ValueIteratorType = std::iter::Once<Values<V>>;
    type AllIteratorType = Groups<'a, S, K, V>;

    fn iter_all(&'a self) -> Groups<'a, S, K, V> {
        Groups(self.0, self.0.find::<()>(0, &[]), PhantomData)
    }
}

/// Cells copied out of a store, which may grow while they are in use.
#[derive(Clone, Copy)]
pub struct Values<T: Tuple>(T::Array);

impl<T: Tuple> Values<T> {
    pub fn tuple_of_borrowed(&self) -> T::Borrowed<'_> {
        T::borrow(&self.0)
    }
}

#[derive(Clone)]
pub struct Matches<'a, V>(&'a Version<'a>, Cursor, PhantomData<V>);

impl<V: Tuple> Iterator for Matches<'_, V> {
    type Item = Values<V>;

    fn next(&mut self) -> Option<Values<V>> {
        let mut rest = V::Array::default();
        (!self.1.is_done() && self.0.advance::<V>(&mut self.1, rest.as_mut()))
            .then_some(Values(rest))
    }

    // One function for each loop to instantiate, where the default has three.
    fn for_each<F: FnMut(Values<V>)>(self, mut visit: F) {
        for values in self {
            visit(values);
        }
    }
}

pub struct Groups<'a, S, K, V>(&'a Version<'a>, Cursor, PhantomData<(S, K, V)>);

impl<S: Selection, K: Tuple, V: Tuple> Iterator for Groups<'_, S, K, V> {
    type Item = (Values<K>, std::iter::Once<Values<V>>);

    fn next(&mut self) -> Option<Self::Item> {
        let (mut key, mut rest) = (K::Array::default(), V::Array::default());
        let found = self
            .0
            .advance_split(&mut self.1, S::COLUMNS, key.as_mut(), rest.as_mut());
        found.then(|| (Values(key), std::iter::once(Values(rest))))
    }
}
