//! Rows and sets of columns as Rust types, which is how Ascent names them.

use crate::Cell;
use crate::store::Columns;

/// A set of columns, as a type.
pub trait Selection: 'static {
    const COLUMNS: Columns;
}

pub struct AllColumns;
pub struct Column<const AT: u32>;

impl Selection for AllColumns {
    const COLUMNS: Columns = Columns::MAX;
}

impl<const AT: u32> Selection for Column<AT> {
    const COLUMNS: Columns = 1 << AT;
}

/// A tuple of cells.
pub trait Tuple: Copy + 'static {
    type Array: AsRef<[Cell]> + AsMut<[Cell]> + Default + Copy;
    type Borrowed<'a>;
    const LENGTH: usize = size_of::<Self::Array>() / size_of::<Cell>();

    fn array(self) -> Self::Array;
    fn borrow(array: &Self::Array) -> Self::Borrowed<'_>;
}

macro_rules! tuples {
    (@each $($name:ident)*) => {
        impl<$($name: Selection),*> Selection for ($($name,)*) {
            const COLUMNS: Columns = 0 $(| $name::COLUMNS)*;
        }

        #[allow(non_snake_case, clippy::unused_unit)]
        impl Tuple for ($(tuples!(@cell $name),)*) {
            type Array = [Cell; <[&str]>::len(&[$(stringify!($name)),*])];
            type Borrowed<'a> = ($(&'a tuples!(@cell $name),)*);

            #[inline]
            fn array(self) -> Self::Array {
                let ($($name,)*) = self;
                [$($name),*]
            }

            #[inline]
            fn borrow([$($name),*]: &Self::Array) -> Self::Borrowed<'_> {
                ($($name,)*)
            }
        }
    };
    (@cell $name:ident) => { Cell };
    () => { tuples!(@each); };
    ($first:ident $($rest:ident)*) => {
        tuples!(@each $first $($rest)*);
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);
