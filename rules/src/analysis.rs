//! Runs the rules on a batch of functions, and reads the result.

use crate::{Arithmetic, RuleSet};
use loopfacts_datalog::{Cell, Database, RunError, Symbols};
use loopfacts_facts::{Column, FunctionFacts, Relation, Thing};
use std::rc::Rc;

/// Overrides of the defaults in `settings.dl`, by name.
pub type Settings = std::collections::BTreeMap<String, i64>;

/// What the rules derived for a batch. In its ids, a function's key is its index in the batch.
pub struct Analysis<'a> {
    pub rules: &'a RuleSet,
    pub database: Database,
    pub symbols: Symbols,
    pub arithmetic: Rc<Arithmetic>,
}

impl RuleSet {
    /// Derives the `wanted` relations, given by index in the program.
    pub fn analyse<'f>(
        &self,
        functions: impl IntoIterator<Item = &'f FunctionFacts>,
        settings: &Settings,
        wanted: &[usize],
    ) -> Result<Analysis<'_>, RunError> {
        let program = self.program();
        let (mut input, mut symbols) = (Database::new(program), program.symbols());
        let needed = program.needed_for(wanted);
        let targets: Vec<(Relation, usize)> = Relation::ALL
            .iter()
            .filter_map(|&base| {
                Some((
                    base,
                    self.input_relation(base.name(), base.columns().len())?,
                ))
            })
            .filter(|&(_, target)| needed[target])
            .collect();
        for (key, facts) in (0..).zip(functions) {
            load(facts, key, &targets, &mut input, &mut symbols);
        }
        if let Some(given) = self.input_relation("given_setting", 2) {
            for (name, &value) in settings {
                input.insert(given, &[symbols.intern(name), value]);
            }
        }
        let arithmetic = Rc::new(Arithmetic::default());
        let database = self.run(input, &mut symbols, arithmetic.clone(), wanted)?;
        Ok(Analysis {
            rules: self,
            database,
            symbols,
            arithmetic,
        })
    }

    /// Edited rules may have dropped or reshaped a relation.
    fn input_relation(&self, name: &str, arity: usize) -> Option<usize> {
        let program = self.program();
        program
            .relation(name)
            .filter(|&index| program.relations()[index].columns.len() == arity)
    }
}

fn load(
    facts: &FunctionFacts,
    key: u32,
    targets: &[(Relation, usize)],
    input: &mut Database,
    symbols: &mut Symbols,
) {
    let mut interned: Vec<Option<Cell>> = vec![None; facts.symbol_count()];
    let mut cells = Vec::new();
    for &(base, target) in targets {
        for row in facts.rows(base) {
            cells.clear();
            cells.extend(row.iter().zip(base.columns()).map(|(&cell, column)| {
                match column {
                    Column::Id => Thing(cell as u32).in_function(key),
                    Column::Number => cell,
                    Column::Symbol => *interned[cell as usize]
                        .get_or_insert_with(|| symbols.intern(facts.symbol(cell))),
                }
            }));
            input.insert(target, &cells);
        }
    }
}

impl Analysis<'_> {
    /// The rows of a wanted relation, in no particular order. None if the rules have no relation
    /// of that name with `N` columns.
    pub fn rows<const N: usize>(&self, name: &str) -> impl Iterator<Item = [Cell; N]> {
        let rows = self
            .rules
            .program()
            .relation(name)
            .map(|relation| self.database.rows(relation));
        rows.into_iter()
            .flatten()
            .filter_map(|row| row.try_into().ok())
    }

    /// The text of a symbol cell.
    pub fn text(&self, cell: Cell) -> &str {
        self.symbols.text(cell).unwrap_or_default()
    }
}
