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

/// An [`Analysis`] on its way to another thread.
pub struct Sendable<'a>(&'a RuleSet, Database, Symbols, Arithmetic);

impl<'a> From<Analysis<'a>> for Sendable<'a> {
    fn from(analysis: Analysis<'a>) -> Self {
        let arithmetic = analysis.arithmetic.take();
        Self(
            analysis.rules,
            analysis.database,
            analysis.symbols,
            arithmetic,
        )
    }
}

impl<'a> From<Sendable<'a>> for Analysis<'a> {
    fn from(Sendable(rules, database, symbols, arithmetic): Sendable<'a>) -> Self {
        Self {
            rules,
            database,
            symbols,
            arithmetic: arithmetic.into(),
        }
    }
}

impl Analysis<'_> {
    /// The text of a symbol cell.
    pub fn text(&self, cell: Cell) -> &str {
        self.symbols.text(cell).unwrap_or_default()
    }
}
