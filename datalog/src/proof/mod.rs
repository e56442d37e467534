//! Why a row holds, or why it does not, found from the rules and a fully evaluated [`Database`].
//!
//! Nothing is recorded during evaluation, so either engine's result can be explained. Choices are
//! made by content, never by the order of rows or of interning.

mod choose;
mod explain;
mod report;
mod search;

pub use report::{
    Binding, Condition, Derivation, Failure, Pattern, Premise, Proof, Refutation, Row, RuleUse,
};

use crate::context::Context;
use crate::store::Store;
use crate::{Cell, Database, Functors, Kind, Program, RunError, Symbols};
use rustc_hash::FxHashSet;
use std::{cell::Ref, cmp::Ordering, rc::Rc};

/// A relation, and the number of a row in it.
type RowId = (usize, u32);

type Order<'a> = Box<dyn Fn(&str, Cell, Cell) -> Option<Ordering> + 'a>;

/// Answers questions about one evaluation, and remembers the derivations it has found.
pub struct Prover<'a> {
    facts: Facts<'a>,
    choices: choose::Choices,
}

/// What holds, and how to order it.
struct Facts<'a> {
    program: &'a Program,
    stores: Vec<Store>,
    context: Context,
    given: FxHashSet<RowId>,
    order: Order<'a>,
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

impl Facts<'_> {
    fn row(&self, (relation, number): RowId) -> Row {
        Row {
            relation,
            cells: self.stores[relation].table().row(number as usize).to_vec(),
        }
    }

    fn matching(&self, pattern: &Pattern) -> Vec<RowId> {
        let store = &self.stores[pattern.relation];
        assert_eq!(
            pattern.cells.len(),
            store.table().arity(),
            "a pattern must have one cell for each column"
        );
        let keyed = pattern
            .cells
            .iter()
            .take(64)
            .enumerate()
            .filter_map(|(column, cell)| Some((column, (*cell)?)));
        let columns = keyed
            .clone()
            .fold(0, |columns, (column, _)| columns | 1 << column);
        let mut cursor = store.find(
            columns,
            &keyed.map(|(_, cell)| cell).collect::<Vec<_>>(),
            0..store.len(),
        );
        let fits = |&number: &u32| {
            pattern
                .cells
                .iter()
                .zip(store.table().row(number as usize))
                .all(|(wanted, cell)| wanted.is_none_or(|wanted| wanted == *cell))
        };
        std::iter::from_fn(|| store.advance(&mut cursor, &mut []))
            .filter(fits)
            .map(|number| (pattern.relation, number))
            .collect()
    }

    fn compare_cells(&self, type_name: &str, kind: Kind, left: Cell, right: Cell) -> Ordering {
        if left == right {
            return Ordering::Equal;
        }
        (self.order)(type_name, left, right)
            .unwrap_or_else(|| self.context.symbols.borrow().compare(kind, left, right))
    }

    fn compare_rows(&self, left: RowId, right: RowId) -> Ordering {
        left.0.cmp(&right.0).then_with(|| {
            let table = self.stores[left.0].table();
            let cells = table
                .row(left.1 as usize)
                .iter()
                .zip(table.row(right.1 as usize));
            let columns = self.program.relations[left.0].columns.iter().zip(cells);
            first_difference(columns.map(|(column, (left, right))| {
                self.compare_cells(&column.type_name, column.kind, *left, *right)
            }))
        })
    }

    fn sorted(&self, mut rows: Vec<RowId>) -> Vec<RowId> {
        rows.sort_by(|&left, &right| self.compare_rows(left, right));
        rows.dedup();
        rows
    }
}

fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
    orders
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}
