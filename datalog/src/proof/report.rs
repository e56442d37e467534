//! Explanations, as plain data.

use crate::{Cell, Kind, Location};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub relation: usize,
    pub cells: Vec<Cell>,
}

/// The rows of a relation that have the given cells. `None` matches anything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub relation: usize,
    pub cells: Vec<Option<Cell>>,
}

impl From<Row> for Pattern {
    fn from(row: Row) -> Self {
        Self {
            relation: row.relation,
            cells: row.cells.into_iter().map(Some).collect(),
        }
    }
}

/// Derivation trees that share their subtrees: each row has one node, and no node rests on itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    /// The nodes of the rows that were asked about.
    pub roots: Vec<usize>,
    pub nodes: Vec<Derivation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derivation {
    pub row: Row,
    /// `None` for an input row.
    pub rule: Option<RuleUse>,
    /// In the order the rule checks them.
    pub premises: Vec<Premise>,
}

/// A rule, and the values of its variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleUse {
    /// An index into [`Program::rules`](crate::Program::rules).
    pub index: usize,
    pub location: Location,
    pub comment: String,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub name: String,
    pub type_name: String,
    pub kind: Kind,
    pub cell: Cell,
}

/// A part of a rule as it is written, and the values of the variables that it uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub text: String,
    pub location: Location,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Premise {
    /// A row that holds, as an index into [`Proof::nodes`].
    Row(usize),
    /// A negated atom that no row matches.
    Absent(Pattern),
    /// A comparison that held, or a value that was computed. Under `!`, the text is what failed.
    Constraint(Condition),
    Aggregate {
        condition: Condition,
        /// Its name is empty.
        result: Binding,
        /// The nodes of the rows that were folded; for `min` and `max`, of those that attain it.
        rows: Vec<usize>,
    },
}

/// How far one rule gets towards a row that does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refutation {
    pub rule: RuleUse,
    /// The rows that matched before the failure.
    pub held: Vec<Row>,
    /// The first premise that fails, for the attempt that gets furthest.
    pub at: Condition,
    pub failure: Failure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// No row matches an atom. Ask why not again to go deeper.
    Missing(Pattern),
    /// These rows match a negated atom.
    Present(Proof),
    /// A comparison is false, or a computed value is undefined or not the one asked for.
    Constraint,
}
