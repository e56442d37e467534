//! The base facts of one function. They are self-contained, so they can be sent and compared.

use crate::cells::Cells;
use crate::ids::{Block, Function, GlobalId, Loop, ModuleId, Region, Tag, Thing, Value};
use crate::relation::{Column, Relation};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

// A typed method of `FactsBuilder` for each base relation.
include!(concat!(env!("OUT_DIR"), "/adders.rs"));

/// Rules compare cells, so zero and NaN have one each.
fn float_cell(value: f64) -> i64 {
    let value = if value.is_nan() {
        f64::NAN
    } else {
        value + 0.0
    };
    value.to_bits() as i64
}

/// Rows whose ids and symbols are indexes within one function, or among the globals of one module.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionFacts {
    tables: Vec<Cells>,
    /// All symbols end to end: one allocation, however many names the function has.
    text: String,
    symbol_ends: Vec<u32>,
}

impl FunctionFacts {
    /// The rows of a relation, in the order they were added.
    pub fn rows(&self, relation: Relation) -> std::slice::ChunksExact<'_, i64> {
        self.tables[relation as usize]
            .0
            .chunks_exact(relation.columns().len())
    }

    /// Appends the cells of a relation as rules see them, in the function that was given `key`.
    pub fn lift(
        &self,
        relation: Relation,
        key: u32,
        symbol: &mut dyn FnMut(i64) -> i64,
        cells: &mut Vec<i64>,
    ) {
        let (start, columns) = (cells.len(), relation.columns());
        cells.extend_from_slice(&self.tables[relation as usize].0);
        for (position, column) in columns.iter().enumerate() {
            let each = cells[start..]
                .iter_mut()
                .skip(position)
                .step_by(columns.len());
            match column {
                Column::Id => each.for_each(|id| *id = Thing(*id as u32).in_function(key)),
                Column::Symbol => each.for_each(|cell| *cell = symbol(*cell)),
                Column::Number | Column::Float => {}
            }
        }
    }

    /// The text of a symbol cell.
    pub fn symbol(&self, cell: i64) -> &str {
        let index = cell as usize;
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.symbol_ends[previous]);
        &self.text[start as usize..self.symbol_ends[index] as usize]
    }

    /// Symbol cells range from 0 up to this.
    pub fn symbol_count(&self) -> usize {
        self.symbol_ends.len()
    }

    /// The function's name in the IR.
    pub fn name(&self) -> &str {
        self.rows(Relation::FunctionName)
            .next()
            .map_or("", |row| self.symbol(row[1]))
    }

    /// Whether these are the facts of a module's globals, and not of a function.
    pub fn is_module(&self) -> bool {
        self.rows(Relation::ModuleTarget).len() > 0
    }

    pub fn has_cycle(&self) -> bool {
        let cycles = [Relation::NaturalLoop, Relation::IrreducibleEdge];
        cycles.iter().any(|&each| self.rows(each).len() > 0)
    }

    /// Adds rows, such as observations.
    pub fn add(&mut self, rows: impl FnOnce(&mut FactsBuilder)) {
        let mut builder = FactsBuilder::default();
        std::mem::swap(self, &mut builder.facts);
        rows(&mut builder);
        *self = builder.facts;
    }

    /// The number of rows in all relations.
    pub fn row_count(&self) -> usize {
        Relation::ALL
            .iter()
            .map(|&relation| self.rows(relation).len())
            .sum()
    }
}

/// A symbol of the function being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol(u32);

impl Symbol {
    /// The symbol as a cell of a row.
    pub fn cell(self) -> i64 {
        self.0.into()
    }
}

/// Text, or a symbol made earlier to save looking it up again.
pub trait IntoSymbol {
    /// The symbol that stands for `self` in `builder`.
    fn into_symbol(self, builder: &mut FactsBuilder) -> Symbol;
}

impl IntoSymbol for Symbol {
    fn into_symbol(self, _: &mut FactsBuilder) -> Symbol {
        self
    }
}

impl IntoSymbol for &str {
    fn into_symbol(self, builder: &mut FactsBuilder) -> Symbol {
        builder.symbol(self)
    }
}

/// Collects a function's facts, with one method for each base relation.
pub struct FactsBuilder {
    facts: FunctionFacts,
    known: FxHashMap<Box<str>, Symbol>,
}

impl Default for FactsBuilder {
    fn default() -> Self {
        let tables = vec![Cells::default(); Relation::ALL.len()];
        let facts = FunctionFacts {
            tables,
            text: String::new(),
            symbol_ends: Vec::new(),
        };
        FactsBuilder {
            facts,
            known: FxHashMap::default(),
        }
    }
}

impl FactsBuilder {
    /// The symbol for `text`, shared with earlier uses.
    pub fn symbol(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.known.get(text) {
            return symbol;
        }
        let symbol = self.unshared_symbol(text);
        self.known.insert(text.into(), symbol);
        symbol
    }

    /// A symbol for text that is used once, such as a value's name. Cheaper than [`Self::symbol`].
    pub fn unshared_symbol(&mut self, text: &str) -> Symbol {
        self.facts.text.push_str(text);
        self.facts.symbol_ends.push(self.facts.text.len() as u32);
        Symbol(self.facts.symbol_ends.len() as u32 - 1)
    }

    /// Adds a row, which must have a cell for each column.
    pub fn push(&mut self, relation: Relation, row: &[i64]) {
        debug_assert_eq!(row.len(), relation.columns().len());
        self.facts.tables[relation as usize]
            .0
            .extend_from_slice(row);
    }

    /// The facts added so far.
    pub fn finish(self) -> FunctionFacts {
        self.facts
    }
}
