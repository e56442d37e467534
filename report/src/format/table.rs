//! The answer to a query, as text, CSV or JSON.

use super::style::{FAINT, STRONG};
use loopfacts_engine::{Table, Value};
use loopfacts_names::{counted, printable};
use serde::ser::{Serialize, Serializer};
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

/// A longer cell pushes the rest of its own row along, and leaves the others alone.
const MAX_WIDTH: usize = 72;

pub fn text(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let cell = |value: &Value| printable(&value.to_string()).into_owned();
    let rows: Vec<Vec<String>> = table
        .rows
        .iter()
        .map(|row| row.iter().map(cell).collect())
        .collect();
    let mut widths: Vec<usize> = table.columns.iter().map(|name| name.width()).collect();
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = widths[column].max(cell.width().min(MAX_WIDTH));
    }
    let line = |cells: &[String]| {
        let padded = (cells.iter().zip(&widths)).map(|(cell, width)| {
            cell.clone() + &" ".repeat(2 + width.saturating_sub(cell.width()))
        });
        String::from_iter(padded).trim_end().to_owned()
    };
    if !table.columns.is_empty() {
        writeln!(out, "{STRONG}{}{STRONG:#}", line(&table.columns))?;
        rows.iter()
            .try_for_each(|row| writeln!(out, "{}", line(row)))?;
    }
    writeln!(
        out,
        "{FAINT}{}: {}{FAINT:#}",
        table.relation,
        counted(rows.len(), "row")
    )
}

pub fn csv(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let field = |value: &Value| match value {
        Value::Symbol(text) => super::csv::inert(text.clone()),
        number => number.to_string(),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&table.columns)?;
    for row in &table.rows {
        writer.write_record(row.iter().map(field))?;
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

/// An array with an object for each row.
pub fn json(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    struct Object<'a>(&'a [String], &'a [Value]);
    impl Serialize for Object<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(self.0.iter().zip(self.1))
        }
    }
    super::json::json(
        out,
        &Vec::from_iter(table.rows.iter().map(|row| Object(&table.columns, row))),
    )
}
