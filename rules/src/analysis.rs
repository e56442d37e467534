//! The result of a run.

use crate::{Arithmetic, RuleSet};
use loopfacts_datalog::{Cell, Database, Symbols};
use std::rc::Rc;

/// What the rules derived for a batch. In its ids, a function's key is its index in the batch.
pub struct Analysis<'a> {
    pub rules: &'a RuleSet,
    pub database: Database,
    pub symbols: Symbols,
    pub arithmetic: Rc<Arithmetic>,
}

impl Analysis<'_> {
    /// The text of a symbol cell.
    pub fn text(&self, cell: Cell) -> &str {
        self.symbols.text(cell).unwrap_or_default()
    }
}
