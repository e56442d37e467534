//! Facts that the user adds, for later queries to read.

use super::catalogue::{Entry, Origin};
use super::{Facts, Value};
use crate::Error;
use loopfacts_datalog::{Cell, Column, Kind, Program, Table};

impl Facts<'_> {
    /// Adds rows to a relation of your own, for later queries. The first rows fix the type of each
    /// column. The built-in relations cannot be changed.
    pub fn add(&mut self, relation: &str, rows: &[Vec<Value>]) -> Result<(), Error> {
        let refuse = |cause: &str| Error::Usage(format!("cannot add to `{relation}`: {cause}"));
        let kinds: Vec<Kind> = match (self.catalogue.find(relation), rows.first()) {
            (Some(entry), _) if entry.origin != Origin::Added => {
                return Err(refuse("it is built in; choose another name"));
            }
            (Some(entry), _) => entry.columns.iter().map(|column| column.kind).collect(),
            (None, _) if !is_name(relation) => {
                return Err(refuse("that is not a name that a query could use"));
            }
            (None, None) => {
                return Err(refuse(
                    "a new relation needs a row, to give its columns their types",
                ));
            }
            (None, Some(first)) => first.iter().map(Value::kind).collect(),
        };
        let mut converted = Vec::new();
        for (number, row) in (1..).zip(rows) {
            let cells = (row.iter().zip(&kinds)).map(|(value, &kind)| self.cell(value, kind));
            converted.push(
                cells
                    .collect::<Option<Vec<Cell>>>()
                    .filter(|_| row.len() == kinds.len())
                    .ok_or_else(|| {
                        let names = Vec::from_iter(kinds.iter().map(|kind| kind.name()));
                        refuse(&format!(
                            "row {number} does not fit its columns ({})",
                            names.join(", ")
                        ))
                    })?,
            );
        }
        if self.catalogue.find(relation).is_none() {
            let column = |(position, &kind): (usize, &Kind)| Column {
                name: format!("column{position}"),
                type_name: kind.name().into(),
                kind,
            };
            self.catalogue.0.push(Entry {
                name: relation.to_owned(),
                columns: (1..).zip(&kinds).map(column).collect(),
                doc: "Added facts.".into(),
                origin: Origin::Added,
            });
            // The list of relations is now out of date.
            self.tables.remove("relation");
        }
        let table = self
            .tables
            .entry(relation.to_owned())
            .or_insert_with(|| Table::new(kinds.len()));
        converted.iter().for_each(|row| table.push(row));
        Ok(())
    }

    fn cell(&mut self, value: &Value, kind: Kind) -> Option<Cell> {
        let fits = value.kind() == kind || (value.kind() == Kind::Number && kind != Kind::Symbol);
        fits.then(|| self.symbols.parse(kind, &value.to_string()))?
    }
}

fn is_name(text: &str) -> bool {
    let used = format!(".decl {text}(x: number)\n{text}(x) :- {text}(x).");
    text.chars()
        .all(|each| each.is_ascii_alphanumeric() || each == '_')
        && Program::parse("", &used).is_ok()
}
