//! Values, and their primitive types.

/// One value: a number, the bits of an unsigned or a float, or the index of a symbol or record.
pub type Cell = i64;

/// The primitive type under a column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Number,
    Unsigned,
    Float,
    Symbol,
    /// A record type or an algebraic data type, by its number in the program.
    Record(u16),
}

impl Kind {
    pub(crate) const PRIMITIVE: [Kind; 4] =
        [Kind::Number, Kind::Unsigned, Kind::Float, Kind::Symbol];

    pub fn name(self) -> &'static str {
        ["number", "unsigned", "float", "symbol", "record"][self.type_index().min(4)]
    }

    pub fn is_record(self) -> bool {
        matches!(self, Kind::Record(_))
    }

    /// Whether its cells mean something only with their [`Symbols`](crate::Symbols).
    pub fn is_interned(self) -> bool {
        matches!(self, Kind::Symbol | Kind::Record(_))
    }

    /// The widest type of this kind.
    pub(crate) fn type_index(self) -> usize {
        match self {
            Kind::Number => 0,
            Kind::Unsigned => 1,
            Kind::Float => 2,
            Kind::Symbol => 3,
            Kind::Record(index) => index.into(),
        }
    }
}
