//! Tells apart things that would have one name in a formula or a model.

use crate::index::Cell;
use crate::index::local;
use crate::namer::Namer;
use loopfacts_facts::Relation;
use loopfacts_facts::expr::{Expressions, Names};
use rustc_hash::{FxHashMap, FxHashSet};

/// Names for things that are shown together. Namesakes get their IR names too, as in `n{%5}`.
pub struct DistinctNames<'a> {
    names: &'a Namer<'a>,
    namesakes: FxHashSet<Cell>,
}

impl<'a> DistinctNames<'a> {
    pub fn new(names: &'a Namer<'a>, things: impl IntoIterator<Item = Cell>) -> Self {
        let mut by_name = FxHashMap::<String, FxHashSet<Cell>>::default();
        for thing in things {
            let name = match names.index.has(Relation::LoopHeader, thing) {
                true => names.iteration(thing),
                false => names.value(thing),
            };
            by_name.entry(name).or_default().insert(local(thing));
        }
        let shared = by_name.into_values().filter(|things| things.len() > 1);
        Self {
            names,
            namesakes: shared.flatten().collect(),
        }
    }

    pub fn formula(&self, table: &Expressions, cell: Cell) -> String {
        (table.get(cell)).map_or_else(|| cell.to_string(), |expr| table.display(expr, self))
    }

    fn qualified(&self, name: String, id: Cell) -> String {
        match self.names.ir(id) {
            _ if !self.namesakes.contains(&local(id)) => name,
            "" => format!("{name}{{{}}}", local(id)),
            ir if self.names.index.has(Relation::Global, id) => format!("{name}{{@{ir}}}"),
            ir => format!("{name}{{%{ir}}}"),
        }
    }
}

impl Names for DistinctNames<'_> {
    fn value(&self, id: Cell) -> String {
        self.qualified(self.names.value(id), id)
    }

    fn iteration(&self, id: Cell) -> String {
        self.qualified(self.names.iteration(id), id)
    }
}

impl Namer<'_> {
    /// The expression in a cell, written with this function's names.
    pub fn formula(&self, table: &Expressions, cell: Cell) -> String {
        let things = table.get(cell).map(|expr| table.mentions(expr));
        DistinctNames::new(self, things.into_iter().flatten()).formula(table, cell)
    }
}
