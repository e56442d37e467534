//! The built-in functors, for a query that computes with expressions.

use super::catalogue::{EXPRESSION, Origin};
use super::{Facts, Table, copy_rows};
use crate::Error;
use loopfacts_datalog::{
    self as datalog, Cell, Column, Database, Functors, Kind, Relation, Symbols,
};
use loopfacts_facts::{FunctionFacts, Thing};
use loopfacts_names::{Namer, Sources};
use loopfacts_rules::{Analysis, Arithmetic, Sendable};
use std::{rc::Rc, sync::Arc};

pub(super) const TEXT_DECLARATION: &str = ".functor text(expr: Expr): symbol\n";
/// No other functor has this number.
const TEXT: usize = usize::MAX;

/// The expressions of all functions, in one table.
pub struct Formulas {
    pub arithmetic: Rc<Arithmetic>,
    functions: Vec<FunctionFacts>,
    sources: Arc<Sources>,
}

impl Formulas {
    /// As reports print it, with the names of the function that it is about.
    pub fn formula(&self, expr: Cell) -> Option<String> {
        let mention = self.arithmetic.find("mention");
        let first = mention.and_then(|mention| self.arithmetic.call(mention, &[expr, 0]));
        let facts = (self.functions).get(first.map_or(0, |id| Thing::split(id).0 as usize))?;
        Some(Namer::new(facts, &self.sources).formula(&self.arithmetic.table(), expr))
    }

    /// An answer, with the text of each expression.
    pub(super) fn table(
        &self,
        relation: &Relation,
        rows: &datalog::Table,
        symbols: &mut Symbols,
    ) -> Table {
        let (mut shown, mut texts) = (relation.clone(), datalog::Table::new(rows.arity()));
        for column in shown
            .columns
            .iter_mut()
            .filter(|it| it.type_name == EXPRESSION)
        {
            column.kind = Kind::Symbol;
        }
        for row in rows.rows() {
            let cell = |(&cell, column): (&Cell, &Column)| match &*column.type_name {
                EXPRESSION => symbols.intern(&self.formula(cell).unwrap_or_default()),
                _ => cell,
            };
            texts.push(&Vec::from_iter(row.iter().zip(&shown.columns).map(cell)));
        }
        // Two expressions may have one text.
        texts.sort();
        Table::new(&shown, &texts, symbols)
    }
}

impl Facts<'_> {
    /// Fills the derived relations among `offered`, and takes them out of that list. All functions
    /// are one batch, so that their expressions are in one table.
    pub(super) fn derive_together(
        &self,
        offered: &mut Vec<(usize, &Relation)>,
        (input, symbols): (&mut Database, &mut Symbols),
    ) -> Result<Rc<Formulas>, Error> {
        let mut derived = Vec::new();
        offered.retain(|&(index, relation)| {
            match self.catalogue.find(&relation.name).map(|it| it.origin) {
                Some(Origin::Derived(source)) => {
                    derived.push((index, relation, source));
                    false
                }
                _ => true,
            }
        });
        let (pipeline, wanted) = (self.pipeline, Vec::from_iter(derived.iter().map(|it| it.2)));
        let functions = Vec::from_iter(self.functions.iter().map(|it| it.facts.clone()));
        // The pool's threads have deep stacks.
        let analysis = (pipeline.threads)
            .install(|| pipeline.analyse(&functions, &wanted).map(Sendable::from));
        let analysis = Analysis::from(analysis?);
        for (index, relation, source) in derived {
            let rows = (analysis.database.table(source), &analysis.symbols);
            copy_rows(&relation.columns, rows, (input.table_mut(index), symbols));
        }
        Ok(Rc::new(Formulas {
            arithmetic: analysis.arithmetic,
            functions,
            sources: self.sources.clone(),
        }))
    }
}

impl Functors for Formulas {
    fn find(&self, name: &str) -> Option<usize> {
        (name == "text")
            .then_some(TEXT)
            .or_else(|| self.arithmetic.find(name))
    }

    fn call(&self, functor: usize, arguments: &[Cell]) -> Option<Cell> {
        (functor != TEXT).then(|| self.arithmetic.call(functor, arguments))?
    }

    fn text(&self, functor: usize, arguments: &[Cell]) -> Option<String> {
        (functor == TEXT).then(|| self.formula(*arguments.first()?))?
    }
}
