//! Values, and their primitive types.

/// One value: a number, the bits of an unsigned or a float, or the index of a symbol.
pub type Cell = i64;

/// The primitive type under a column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Number,
    Unsigned,
    Float,
    Symbol,
}

impl Kind {
    pub(crate) const ALL: [Kind; 4] = [Kind::Number, Kind::Unsigned, Kind::Float, Kind::Symbol];

    pub fn name(self) -> &'static str {
        ["number", "unsigned", "float", "symbol"][self as usize]
    }
}
