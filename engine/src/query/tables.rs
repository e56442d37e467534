//! Fills the relations that queries read.

use super::catalogue::{EXPRESSION, Entry, Origin, is_id};
use super::{Facts, copy_rows};
use crate::fact_files::folder::Defined;
use crate::{Batch, Error};
use loopfacts_datalog::{Cell, Symbols, Table};
use loopfacts_facts::{FunctionFacts, Relation, Thing};
use loopfacts_names::Namer;
use loopfacts_rules::Analysis;

impl Facts<'_> {
    /// Fills those of the catalogue's relations that are not filled yet.
    #[doc(hidden)]
    pub fn fill(&mut self, names: &[&str]) -> Result<(), Error> {
        let missing = (self.catalogue.0.iter()).filter(|entry| {
            names.contains(&&*entry.name) && !self.tables.contains_key(&entry.name)
        });
        let (mut derived, mut filled) = (Vec::new(), Vec::new());
        for entry in missing {
            let (mut table, symbols) = (Table::new(entry.columns.len()), &mut self.symbols);
            match entry.origin {
                Origin::Derived(index) => derived.push((index, entry, filled.len())),
                Origin::Base(relation) => base_rows(&self.functions, relation, &mut table, symbols),
                Origin::Across => super::across::rows(
                    &entry.name,
                    &Vec::from_iter(&self.functions),
                    &self.sources,
                    &mut table,
                    symbols,
                ),
                Origin::Catalogue => self.catalogue.describe(&mut table, symbols),
                Origin::Added | Origin::Stored(_) => {}
            }
            filled.push((entry.name.clone(), table));
        }
        if !derived.is_empty() {
            let wanted = Vec::from_iter(derived.iter().map(|&(index, entry, _)| (index, entry)));
            let functions = self.functions.iter().map(|function| ((), &function.facts));
            for (tables, symbols) in self
                .pipeline
                .each_batch(functions, |batch| self.derive(batch, &wanted))?
            {
                for (&(_, entry, slot), table) in derived.iter().zip(&tables) {
                    copy_rows(
                        &entry.columns,
                        (table, &symbols),
                        (&mut filled[slot].1, &mut self.symbols),
                    );
                }
            }
        }
        self.tables.extend(filled);
        Ok(())
    }

    /// The wanted relations for a batch, as queries see them.
    fn derive(
        &self,
        batch: Batch<(), &FunctionFacts>,
        wanted: &[(usize, &Entry)],
    ) -> Result<(Vec<Table>, Symbols), Error> {
        let (first, functions) = (
            Thing(0).in_function(batch.before as u32),
            batch.functions.into_iter(),
        );
        let mut analysis = self.pipeline.analyse(
            functions.clone(),
            &Vec::from_iter(wanted.iter().map(|each| each.0)),
        )?;
        let namers = Vec::from_iter(functions.map(|facts| Namer::new(facts, &self.sources)));
        let rows = |&(index, entry): &(usize, &Entry)| {
            derived_rows(&mut analysis, (index, &entry.columns), &namers, first)
        };
        let tables = wanted.iter().map(rows).collect();
        Ok((tables, analysis.symbols))
    }
}

/// A relation of the rule set, with `first` added to its ids and with expressions as text.
pub fn derived_rows(
    analysis: &mut Analysis,
    (index, columns): (usize, &[loopfacts_datalog::Column]),
    namers: &[Namer],
    first: Cell,
) -> Table {
    let (mut table, mut cells) = (Table::new(columns.len()), Vec::new());
    let ids = Vec::from_iter(columns.iter().map(is_id));
    let owner = ids.iter().position(|&is_id| is_id);
    for row in analysis.database.rows(index) {
        let formula = |cell: Cell| {
            let names = namers.get(Thing::split(row[owner?]).0 as usize)?;
            Some(names.formula(&analysis.arithmetic.table(), cell))
        };
        cells.clear();
        for ((&cell, column), &is_id) in row.iter().zip(columns).zip(&ids) {
            cells.push(match &*column.type_name {
                _ if is_id => cell.wrapping_add(first),
                EXPRESSION => analysis.symbols.intern(&formula(cell).unwrap_or_default()),
                _ => cell,
            });
        }
        table.push(&cells);
    }
    table
}

fn base_rows(functions: &[Defined], relation: Relation, table: &mut Table, symbols: &mut Symbols) {
    for (key, Defined { facts, .. }) in (0..).zip(functions) {
        let symbol = &mut |cell| symbols.intern(facts.symbol(cell));
        table.append(|cells| facts.lift(relation, key, symbol, cells));
    }
}
