//! A query that is kept up to date, by sending the dataflow only the rows that changed.

use super::answer::{Value, short_label, value};
use super::catalogue::{Catalogue, EXPRESSION, Origin, is_id};
use super::{Limits, Query};
use crate::fact_files::folder::Defined;
use crate::{Error, Pipeline};
use loopfacts_datalog::{self as datalog, Cell, Column, Kind, Symbols, Table};
use loopfacts_facts::Thing;
use loopfacts_names::{Namer, Sources};
use loopfacts_rules::Analysis;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use std::collections::BTreeMap;

/// How the answer to a standing query has changed. Things go by name, such as `FUNCTION:HEADER`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AnswerChange {
    pub relation: String,
    pub columns: Vec<String>,
    pub added: Vec<Vec<Value>>,
    pub removed: Vec<Vec<Value>>,
}

/// A function as the workspace holds it.
pub struct Member<'a> {
    /// Stays the same for as long as the function is there.
    pub key: u32,
    pub function: &'a Defined,
    /// What was derived for it, and its key there.
    pub derived: (&'a Analysis<'a>, u32),
    pub changed: bool,
}

/// Rows of the query's inputs, each with its relation.
type Rows = FxHashSet<(usize, Vec<Cell>)>;
/// Holds the rows that belong to no one function.
const SHARED: u32 = u32::MAX;

pub struct Standing {
    query: Query,
    /// The query's inputs, by index in its program.
    inputs: Vec<(usize, Origin)>,
    dataflow: datalog::Standing,
    sent: FxHashMap<u32, Rows>,
    answer: FxHashMap<Vec<Cell>, Vec<Value>>,
}

impl Standing {
    pub fn new(query: Query, catalogue: &Catalogue, limits: Limits) -> Result<Self, Error> {
        let query = query.single()?;
        if query.computes {
            return Err(Error::Rules(
                "a standing query cannot call functors; a lint can".into(),
            ));
        }
        let (program, mut inputs) = (&query.program, Vec::new());
        let needed = program.needed_for(&query.outputs);
        for (index, relation) in program.relations().iter().enumerate() {
            match catalogue
                .find(&relation.name)
                .filter(|_| catalogue.supplies(relation))
            {
                _ if !needed[index] || !relation.is_input() => {}
                Some(entry) if entry.origin != Origin::Catalogue => {
                    inputs.push((index, entry.origin))
                }
                _ => {
                    return Err(Error::Rules(format!(
                        "a standing query cannot read `{}`: it is no fact about the inputs",
                        relation.name
                    )));
                }
            }
        }
        let limits = limits.of_rules();
        let dataflow = datalog::Standing::new(program, &query.outputs, limits);
        let dataflow = dataflow.map_err(|error| Error::Rules(error.to_string()))?;
        Ok(Self {
            query,
            inputs,
            dataflow,
            sent: FxHashMap::default(),
            answer: FxHashMap::default(),
        })
    }

    /// The relations of the rule set that the query reads.
    pub fn derived_inputs(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|(_, origin)| match origin {
            Origin::Derived(index) => Some(*index),
            _ => None,
        })
    }

    /// The whole answer, in order.
    pub fn rows(&self) -> Vec<Vec<Value>> {
        let mut rows: Vec<_> = self.answer.values().cloned().collect();
        rows.sort_by_cached_key(|row| order(row));
        rows
    }

    /// `members` are all the functions that there are now.
    pub fn update(
        &mut self,
        pipeline: &Pipeline,
        members: &[Member],
        sources: &Sources,
    ) -> Result<AnswerChange, Error> {
        let by_key: FxHashMap<u32, &Member> =
            members.iter().map(|member| (member.key, member)).collect();
        let gone: Vec<u32> = self
            .sent
            .keys()
            .copied()
            .filter(|key| *key != SHARED && !by_key.contains_key(key))
            .collect();
        for key in gone {
            self.replace(key, Rows::default());
            self.sent.remove(&key);
        }
        for member in members.iter().filter(|member| member.changed) {
            self.replace(member.key, self.rows_of(member, sources));
        }
        self.replace(SHARED, self.shared_rows(pipeline, members, sources)?);
        let changes = self.dataflow.settle().map_err(Limits::advise)?;
        Ok(self.apply(changes, &by_key, sources))
    }

    fn replace(&mut self, key: u32, rows: Rows) {
        let old = self.sent.remove(&key).unwrap_or_default();
        for (ours, theirs, comes) in [(&old, &rows, false), (&rows, &old, true)] {
            ours.difference(theirs)
                .for_each(|(relation, row)| self.dataflow.change(*relation, row, comes));
        }
        self.sent.insert(key, rows);
    }

    fn columns(&self, relation: usize) -> &[Column] {
        &self.query.program.relations()[relation].columns
    }

    /// A row in the dataflow's symbols, with `key` giving the function key for each of its own.
    fn imported(
        &self,
        relation: usize,
        row: &[Cell],
        text: &dyn Fn(&Column, Cell) -> String,
        key: &dyn Fn(u32) -> u32,
    ) -> (usize, Vec<Cell>) {
        let cells =
            row.iter()
                .zip(self.columns(relation))
                .map(|(&cell, column)| match Thing::split(cell) {
                    (own, thing) if is_id(column) => thing.in_function(key(own)),
                    _ if column.kind == Kind::Symbol => {
                        self.dataflow.symbols().intern(&text(column, cell))
                    }
                    _ => cell,
                });
        (relation, cells.collect())
    }

    fn rows_of(&self, member: &Member, sources: &Sources) -> Rows {
        let (facts, (analysis, own_key)) = (&member.function.facts, member.derived);
        let (names, key, mut rows) = (Namer::new(facts, sources), |_| member.key, Rows::default());
        let derived_text = |column: &Column, cell| match &*column.type_name {
            EXPRESSION => names.formula(&analysis.arithmetic.table(), cell),
            _ => analysis.text(cell).to_owned(),
        };
        for &(relation, origin) in &self.inputs {
            match (origin, self.columns(relation).iter().position(is_id)) {
                (Origin::Base(base), _) => {
                    rows.extend(facts.rows(base).map(|row| {
                        self.imported(
                            relation,
                            row,
                            &|_, cell| facts.symbol(cell).to_owned(),
                            &key,
                        )
                    }));
                }
                (Origin::Derived(index), Some(owner)) => {
                    let own = analysis
                        .database
                        .rows(index)
                        .filter(|row| Thing::split(row[owner]).0 == own_key);
                    rows.extend(own.map(|row| self.imported(relation, row, &derived_text, &key)));
                }
                _ => {}
            }
        }
        rows
    }

    fn shared_rows(
        &self,
        pipeline: &Pipeline,
        members: &[Member],
        sources: &Sources,
    ) -> Result<Rows, Error> {
        let (mut rows, key) = (Rows::default(), |position: u32| {
            members[position as usize].key
        });
        for &(relation, origin) in &self.inputs {
            let (name, columns) = (
                &*self.query.program.relations()[relation].name,
                self.columns(relation),
            );
            let (mut table, mut symbols) = (Table::new(columns.len()), Symbols::default());
            match origin {
                Origin::Across => {
                    let functions: Vec<&Defined> =
                        members.iter().map(|member| member.function).collect();
                    super::across::rows(name, &functions, sources, &mut table, &mut symbols);
                }
                Origin::Derived(index) if !columns.iter().any(is_id) => {
                    let constants = pipeline.constants(&[name])?;
                    (table, symbols) = (constants.database.table(index).clone(), constants.symbols);
                }
                _ => {}
            }
            let text = |_: &Column, cell| symbols.format(Kind::Symbol, cell);
            rows.extend(
                table
                    .rows()
                    .map(|row| self.imported(relation, row, &text, &key)),
            );
        }
        Ok(rows)
    }

    /// Compares by name, since an edit renumbers the things of its function.
    fn apply(
        &mut self,
        changes: Vec<datalog::RowChange>,
        members: &FxHashMap<u32, &Member>,
        sources: &Sources,
    ) -> AnswerChange {
        let relation = &self.query.program.relations()[self.query.outputs[0]];
        let member = |cell: Cell, column: &Column| {
            members.get(&Thing::split(cell).0).filter(|_| is_id(column))
        };
        let is_touched = |row: &[Cell]| {
            row.iter()
                .zip(&relation.columns)
                .any(|(&cell, column)| member(cell, column).is_some_and(|each| each.changed))
        };
        let mut rows: FxHashMap<Vec<Cell>, bool> = self
            .answer
            .keys()
            .filter(|row| is_touched(row))
            .map(|row| (row.clone(), true))
            .collect();
        rows.extend(changes.into_iter().map(|(_, row, comes)| (row, comes)));

        let (mut namers, mut balance) = (FxHashMap::default(), BTreeMap::new());
        let mut count = |row: &Vec<Value>, times: isize| {
            balance
                .entry(order(row))
                .or_insert_with(|| (row.clone(), 0))
                .1 += times
        };
        for (row, stays) in rows {
            self.answer.remove(&row).inspect(|old| count(old, -1));
            let named = row.iter().zip(&relation.columns).map(|(&cell, column)| {
                match member(cell, column) {
                    Some(Member { key, function, .. }) => Value::Symbol(short_label(
                        namers
                            .entry(key)
                            .or_insert_with(|| Namer::new(&function.facts, sources)),
                        cell,
                    )),
                    None => value(column, cell, &self.dataflow.symbols()),
                }
            });
            if stays {
                let named = named.collect();
                count(&named, 1);
                self.answer.insert(row, named);
            }
        }
        let side = |sign: isize| {
            let rows = balance.values().flat_map(|(row, times)| {
                std::iter::repeat_n(row.clone(), (sign * times).max(0) as usize)
            });
            rows.collect()
        };
        AnswerChange {
            relation: relation.name.clone(),
            columns: relation
                .columns
                .iter()
                .map(|column| column.name.clone())
                .collect(),
            added: side(1),
            removed: side(-1),
        }
    }
}

fn order(row: &[Value]) -> Vec<(Option<i64>, String)> {
    let key = |value: &Value| match value {
        Value::Number(number) => (Some(*number), String::new()),
        other => (None, other.to_string()),
    };
    row.iter().map(key).collect()
}
