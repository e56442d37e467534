//! The relations that a store leaves out, derived from its base facts when a query reads them.

use super::view::View;
use crate::store::{self, Field, Part};
use loopfacts_datalog::{Symbols, Table};
use loopfacts_engine::query::{Entry, copy_rows, derived_rows};
use loopfacts_engine::{Error, Pipeline};
use loopfacts_facts::{Column, FactsBuilder, FunctionFacts, Relation, Thing};
use loopfacts_rules::tables;
use std::collections::BTreeMap;

tables! {
    Pairwise { pairwise_relation }
}

/// Their indexes among the relations of the rules.
pub(crate) fn relations(pipeline: &Pipeline) -> Result<Vec<usize>, Error> {
    let constants = pipeline.constants(Pairwise::NAMES)?;
    let rows = Pairwise::read(&constants).pairwise_relation;
    Ok(pipeline.relations(&Vec::from_iter(rows.all().iter().map(|row| row.name))))
}

impl View<'_> {
    /// Adds the rows that a part has of the relation with that index in the rules.
    pub fn derive(
        &self,
        pipeline: &Pipeline,
        (index, entry): (usize, &Entry),
        part: &Part,
        (table, symbols): (&mut Table, &mut Symbols),
    ) -> Result<(), Error> {
        let settings = &self.store.recipe().settings;
        for (key, facts) in self.functions_with_loops(part)? {
            let mut analysis = pipeline.rules.analyse([&facts], settings, &[index])?;
            let first = Thing(0).in_function(key);
            let rows = derived_rows(&mut analysis, (index, &entry.columns), &[], first);
            copy_rows(&entry.columns, (&rows, &analysis.symbols), (table, symbols));
        }
        Ok(())
    }

    fn functions_with_loops(&self, part: &Part) -> Result<Vec<(u32, FunctionFacts)>, Error> {
        let mut functions = BTreeMap::<u32, FactsBuilder>::new();
        for &relation in Relation::ALL {
            // A store of an earlier format has fewer base relations.
            let Ok(table) = (self.store).table(&store::Table::relation_folder(relation.name()))
            else {
                continue;
            };
            let ids = Vec::from_iter(relation.columns().iter().map(|&each| each == Column::Id));
            self.read(part, (table, &ids), |_, fields, cells| {
                let facts = functions.entry(Thing::split(cells[0]).0).or_default();
                let row = (fields.iter().zip(cells).zip(&ids)).map(|each| match each {
                    ((Field::Text(text), _), _) => facts.symbol(text).cell(),
                    ((_, &id), true) => Thing::split(id).1.0.into(),
                    ((_, &number), false) => number,
                });
                let row = Vec::from_iter(row);
                facts.push(relation, &row);
            })?;
        }
        let functions = functions
            .into_iter()
            .map(|(key, each)| (key, each.finish()));
        Ok(Vec::from_iter(functions.filter(|(_, facts)| {
            facts.rows(Relation::NaturalLoop).len() > 0
        })))
    }
}
