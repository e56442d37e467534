//! Interned strings, and cells as text.

use crate::records::Records;
use crate::{Cell, Column, Kind, Table, builtin};
use rustc_hash::FxHashMap;
use std::hash::{DefaultHasher, Hasher};
use std::{cmp::Ordering, sync::Arc};

/// The strings and records behind cells. Start from [`Program::symbols`](crate::Program::symbols):
/// the program's constants are shared, and have the same cells in every table made from it.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    constants: Arc<Strings>,
    added: Strings,
    /// In place of `added`.
    by_content: Option<Box<Hashed>>,
    pub(crate) records: Records,
}

#[derive(Clone, Debug, Default)]
struct Hashed {
    texts: FxHashMap<Cell, Box<str>>,
    /// A text whose cell was taken.
    clash: Option<Box<str>>,
}

/// Far above the cells of constants.
fn hashed_cell(text: &str) -> Cell {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    (hasher.finish() >> 2 | 1 << 62) as Cell
}

#[derive(Clone, Debug, Default)]
struct Strings {
    texts: Vec<Arc<str>>,
    cells: FxHashMap<Arc<str>, Cell>,
}

impl Symbols {
    /// Makes a table that has only constants give each new string a hash of it as its cell, so that
    /// processes agree on cells without asking each other.
    pub fn by_content(self) -> Self {
        debug_assert!(self.added.texts.is_empty());
        Self {
            by_content: Some(Box::default()),
            ..self
        }
    }

    pub(crate) fn text_by_content(&self, cell: Cell) -> Option<&str> {
        self.by_content
            .as_ref()?
            .texts
            .get(&cell)
            .map(|text| &**text)
    }

    #[cfg(feature = "dataflow")]
    pub(crate) fn clash(&self) -> Option<&str> {
        self.by_content.as_ref()?.clash.as_deref()
    }

    pub fn intern(&mut self, text: &str) -> Cell {
        self.find(text).unwrap_or_else(|| {
            if let Some(hashed) = &mut self.by_content {
                let cell = hashed_cell(text);
                if hashed.texts.insert(cell, text.into()).is_some() {
                    hashed.clash = Some(text.into());
                }
                return cell;
            }
            let cell = (self.constants.texts.len() + self.added.texts.len()) as Cell;
            let text: Arc<str> = text.into();
            self.added.texts.push(text.clone());
            self.added.cells.insert(text, cell);
            cell
        })
    }

    /// The cell of a string that is already interned.
    pub fn find(&self, text: &str) -> Option<Cell> {
        self.constants
            .cells
            .get(text)
            .or_else(|| self.added.cells.get(text))
            .copied()
            .or_else(|| {
                let cell = self.by_content.is_some().then(|| hashed_cell(text))?;
                (self.text_by_content(cell) == Some(text)).then_some(cell)
            })
    }

    /// The string of a cell, if it is a symbol of this table.
    pub fn text(&self, cell: Cell) -> Option<&str> {
        let index = usize::try_from(cell).ok()?;
        let text = match index.checked_sub(self.constants.texts.len()) {
            None => &self.constants.texts[index],
            Some(_) if self.by_content.is_some() => return self.text_by_content(cell),
            Some(index) => self.added.texts.get(index)?,
        };
        Some(text)
    }

    /// Reads a field of a fact file. `None` if it is no value of that kind.
    pub fn parse(&mut self, kind: Kind, text: &str) -> Option<Cell> {
        match kind {
            Kind::Symbol => Some(self.intern(text)),
            Kind::Record(_) => self.parse_record(kind, text),
            _ => builtin::parse_number(kind, text),
        }
    }

    /// Writes a cell as [`parse`](Self::parse) reads it. Symbols are not quoted.
    pub fn format(&self, kind: Kind, cell: Cell) -> String {
        match kind {
            Kind::Number => cell.to_string(),
            Kind::Unsigned => (cell as u64).to_string(),
            Kind::Float => builtin::float(cell).to_string(),
            Kind::Symbol => self
                .text(cell)
                .map_or_else(|| format!("<symbol {cell}>"), str::to_owned),
            Kind::Record(_) => self.format_record(kind, cell),
        }
    }

    /// Orders two cells by what they stand for.
    #[inline]
    pub fn compare(&self, kind: Kind, left: Cell, right: Cell) -> Ordering {
        match kind {
            Kind::Number => left.cmp(&right),
            Kind::Unsigned => (left as u64).cmp(&(right as u64)),
            Kind::Float => builtin::float(left).total_cmp(&builtin::float(right)),
            Kind::Symbol => self.text(left).cmp(&self.text(right)),
            Kind::Record(_) => self.compare_records(left, right),
        }
    }

    /// The rows in the order of what their cells stand for.
    pub fn sorted<'t>(&self, columns: &[Column], table: &'t Table) -> Vec<&'t [Cell]> {
        let mut rows: Vec<&[Cell]> = table.rows().collect();
        if columns.iter().all(|column| column.kind == Kind::Number) {
            rows.sort_unstable();
            return rows;
        }
        rows.sort_unstable_by(|left, right| {
            let differing = (0..columns.len()).find(|&at| left[at] != right[at]);
            differing.map_or(Ordering::Equal, |at| {
                self.compare(columns[at].kind, left[at], right[at])
            })
        });
        rows
    }

    /// Makes the strings of a new table its shared constants.
    pub(crate) fn into_constants(self) -> Self {
        debug_assert!(self.constants.texts.is_empty());
        Self {
            constants: Arc::new(self.added),
            records: self.records,
            ..Self::default()
        }
    }
}
