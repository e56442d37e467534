//! The rows that a query gives.

use super::Facts;
use super::catalogue::is_id;
use loopfacts_datalog::{self as datalog, Cell, Kind, Symbols};
use loopfacts_facts::{Relation, Thing};
use loopfacts_names::{Location, Namer, demangle, local};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One cell. The id of a loop, function or other thing is a `Number`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    Number(i64),
    Unsigned(u64),
    Float(f64),
    Symbol(String),
}

impl Value {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Number(_) => Kind::Number,
            Self::Unsigned(_) => Kind::Unsigned,
            Self::Float(_) => Kind::Float,
            Self::Symbol(_) => Kind::Symbol,
        }
    }
}

pub(super) fn value(column: &datalog::Column, cell: Cell, symbols: &Symbols) -> Value {
    match column.kind {
        Kind::Number => Value::Number(cell),
        Kind::Unsigned => Value::Unsigned(cell as u64),
        Kind::Float => Value::Float(f64::from_bits(cell as u64)),
        Kind::Symbol | Kind::Record(_) => Value::Symbol(symbols.format(column.kind, cell)),
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Symbol(value) => value.fmt(f),
        }
    }
}

/// The answer to a query.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Table {
    pub relation: String,
    pub columns: Vec<String>,
    /// In ascending order, with none repeated.
    pub rows: Vec<Vec<Value>>,
    #[serde(skip)]
    holds_ids: Vec<bool>,
}

impl Table {
    #[doc(hidden)]
    pub fn new(relation: &datalog::Relation, rows: &datalog::Table, symbols: &Symbols) -> Self {
        let columns = &relation.columns;
        let value = |(&cell, column)| value(column, cell, symbols);
        let rows = symbols.sorted(columns, rows).into_iter();
        Self {
            relation: relation.name.clone(),
            columns: columns.iter().map(|column| column.name.clone()).collect(),
            rows: rows
                .map(|row| row.iter().zip(columns).map(value).collect())
                .collect(),
            holds_ids: columns.iter().map(is_id).collect(),
        }
    }
}

impl Table {
    /// The values that are ids.
    #[doc(hidden)]
    pub fn ids(&mut self) -> impl Iterator<Item = (Cell, &mut Value)> {
        let values = (self.rows.iter_mut()).flat_map(|row| row.iter_mut().zip(&self.holds_ids));
        values.filter_map(|(value, is_id)| match *value {
            Value::Number(id) if *is_id => Some((id, value)),
            _ => None,
        })
    }
}

impl Facts<'_> {
    /// Replaces each id by a name for people.
    #[doc(hidden)]
    pub fn name_ids(&self, table: &mut Table) {
        let mut namers = FxHashMap::default();
        for (id, value) in table.ids() {
            let key = Thing::split(id).0;
            if let Some(function) = self.functions.get(key as usize) {
                let names = namers
                    .entry(key)
                    .or_insert_with(|| Namer::new(&function.facts, &self.sources));
                *value = Value::Symbol(label(names, id));
            }
        }
    }
}

/// Names a thing for people.
pub fn label(names: &Namer, id: Cell) -> String {
    match names.location(id).filter(|_| local(id) != 0) {
        Some(at) => format!("{} ({at})", short_label(names, id)),
        None => short_label(names, id),
    }
}

/// A phrase for a sentence, such as "the store to `a[i]`", and its place.
pub(super) fn mention(names: &Namer, id: Cell) -> (String, Option<Location>) {
    let has = |relation| names.index.has(relation, id);
    if has(Relation::Instruction) || has(Relation::Argument) {
        let mention = names.mention(id);
        (mention.name.to_string(), mention.location)
    } else if has(Relation::NaturalLoop) {
        ("the loop".to_owned(), names.location(id))
    } else {
        (format!("`{}`", short_label(names, id)), names.location(id))
    }
}

/// A loop's is as `why` takes it: FUNCTION:HEADER.
pub(super) fn short_label(names: &Namer, id: Cell) -> String {
    if names.facts.is_module() {
        return (names
            .index
            .text(Relation::ModuleGlobal, id, 2)
            .unwrap_or("module"))
        .to_owned();
    }
    let function = demangle(names.facts.name());
    let has = |relation| names.index.has(relation, id);
    let thing = match names.ir(id) {
        _ if local(id) == 0 => return function,
        name if has(Relation::NaturalLoop) || has(Relation::Block) => name.to_owned(),
        _ if has(Relation::Argument) || has(Relation::Global) || has(Relation::IntegerConstant) => {
            loopfacts_facts::expr::Names::value(names, id)
        }
        "" => format!(
            "{}#{}",
            names.index.text(Relation::Instruction, id, 2).unwrap_or(""),
            local(id)
        ),
        name => format!("%{name}"),
    };
    format!("{function}:{thing}")
}
