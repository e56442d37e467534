//! The base relations, generated from `schema.dl`.

/// What a cell of a base relation holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// An index within the function.
    Id,
    /// A plain number.
    Number,
    /// The bits of a float.
    Float,
    /// An index into the function's own symbols.
    Symbol,
}

include!(concat!(env!("OUT_DIR"), "/relations.rs"));

impl Relation {
    /// The name in `schema.dl`.
    pub fn name(self) -> &'static str {
        SHAPES[self as usize].0
    }

    /// What each column holds.
    pub fn columns(self) -> &'static [Column] {
        SHAPES[self as usize].1
    }
}
