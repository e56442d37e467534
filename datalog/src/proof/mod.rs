//! Why a row holds, or why it does not, found from the rules and a fully evaluated [`Database`].
//!
//! Nothing is recorded during evaluation, so either engine's result can be explained. Choices are
//! made by content, never by the order of rows or of interning.

mod choose;
mod explain;
mod facts;
mod report;
mod search;

pub use report::{
    Binding, Condition, Derivation, Failure, Pattern, Premise, Proof, Refutation, Row, RuleUse,
};

use crate::context::Context;
use crate::store::Store;
use crate::{Cell, Database, Functors, Program, RunError, Symbols};
use facts::Facts;
use rustc_hash::FxHashSet;
use std::{cell::Ref, cmp::Ordering, rc::Rc};

/// Answers questions about one evaluation, and remembers the derivations it has found.
pub struct Prover<'a> {
    facts: Facts<'a>,
    choices: choose::Choices,
}

impl<'a> Prover<'a> {
    /// `database` must hold every relation that the questions depend on, inputs included.
    /// `symbols` and `functors` must be those that it was evaluated with.
    pub fn new(
        program: &'a Program,
        database: Database,
        symbols: &Symbols,
        functors: Rc<dyn Functors>,
    ) -> Result<Self, RunError> {
        let facts = Facts {
            program,
            stores: database.tables.into_iter().map(Store::new).collect(),
            context: Context::new(program, &mut symbols.clone(), functors)?,
            given: FxHashSet::default(),
            order: Box::new(|_, _, _| None),
        };
        Ok(Self {
            facts,
            choices: choose::Choices::default(),
        })
    }

    /// Says which rows were input. It matters only for relations that also have rules: without
    /// it, a row of theirs counts as input when it has no well-founded derivation.
    pub fn with_input(mut self, input: &Database) -> Self {
        let rules_of = &self.facts.program.strata().rules_of;
        for relation in (0..rules_of.len()).filter(|&relation| !rules_of[relation].is_empty()) {
            for row in input.rows(relation) {
                let found = self.facts.matching(&Pattern {
                    relation,
                    cells: row.iter().copied().map(Some).collect(),
                });
                self.facts.given.extend(found);
            }
        }
        self
    }

    /// Orders the cells that functors intern, whose numbers depend on the engine. `order` gets a
    /// type's name and two cells, and gives `None` for types that are ordered by value.
    pub fn with_order(mut self, order: impl Fn(&str, Cell, Cell) -> Option<Ordering> + 'a) -> Self {
        self.facts.order = Box::new(order);
        self
    }

    /// The symbols that answers refer to. A failed rule may have made new ones.
    pub fn symbols(&self) -> Ref<'_, Symbols> {
        self.facts.context.symbols.borrow()
    }
}
