//! Interned records and values of algebraic data types, and their text.
//!
//! Lists nest as deep as they are long, so nothing here recurses.

use crate::context::Cells;
use crate::{Cell, Kind, Symbols};
use rustc_hash::FxHashMap;
use std::{cmp::Ordering, sync::Arc};

pub(crate) const NIL: Cell = 0;

/// The one shape of a record type, or a branch of an algebraic data type.
#[derive(Clone, Debug)]
pub(crate) struct Constructor {
    /// Only a branch has one.
    pub name: Option<String>,
    pub kind: Kind,
    pub fields: Vec<Kind>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Records {
    pub constructors: Arc<[Constructor]>,
    /// Each record's constructor and fields, end to end. Its cell is the position of its first field.
    contents: Vec<Cell>,
    cells: FxHashMap<Cells, Cell>,
}

impl Records {
    pub fn pack(&mut self, constructor: u32, fields: &[Cell]) -> Cell {
        let key = [constructor.into()]
            .into_iter()
            .chain(fields.iter().copied());
        *self.cells.entry(key.collect()).or_insert_with_key(|key| {
            self.contents.extend_from_slice(key);
            (self.contents.len() - fields.len()) as Cell
        })
    }

    /// The number of the constructor, and all cells from the first field on. A cast can give any cell.
    fn contents(&self, record: Cell) -> Option<(Cell, &[Cell])> {
        let start = usize::try_from(record).ok()?.checked_sub(1)?;
        let (constructor, fields) = self.contents.get(start..)?.split_first()?;
        Some((*constructor, fields))
    }

    /// `None` if the record has another constructor, or is `nil`.
    pub fn field(&self, record: Cell, constructor: u32, position: u32) -> Option<Cell> {
        let (found, fields) = self.contents(record)?;
        (found == constructor.into()).then(|| fields.get(position as usize).copied())?
    }

    /// The constructor, and the kind and cell of each field.
    fn unpack(&self, record: Cell) -> Option<(&Constructor, Vec<(Kind, Cell)>)> {
        let (number, cells) = self.contents(record)?;
        let constructor = self.constructors.get(usize::try_from(number).ok()?)?;
        // A true record is made after its parts, so following these always ends.
        let is_part = |&(kind, cell): &(Kind, Cell)| !kind.is_record() || cell < record;
        let fields = constructor
            .fields
            .iter()
            .copied()
            .zip(cells.iter().copied());
        Some((constructor, fields.filter(is_part).collect()))
    }
}

impl Constructor {
    /// What its fields stand between.
    fn brackets(&self) -> [&'static str; 2] {
        match self.name {
            None => ["[", "]"],
            Some(_) if self.fields.is_empty() => ["", ""],
            Some(_) => ["(", ")"],
        }
    }
}

fn is_separator(character: char) -> bool {
    matches!(character, ',' | ']' | ')')
}

impl Symbols {
    /// `nil` is least. Branches are in the order of their declaration.
    pub(crate) fn compare_records(&self, mut left: Cell, mut right: Cell) -> Ordering {
        loop {
            let number = |record| self.records.contents(record).map(|(number, _)| number);
            let fields = |record| self.records.unpack(record).into_iter().flat_map(|it| it.1);
            let differing = fields(left).zip(fields(right)).find(|(a, b)| a != b);
            match (number(left).cmp(&number(right)), differing) {
                (Ordering::Equal, Some(((Kind::Record(_), a), (_, b)))) => (left, right) = (a, b),
                (Ordering::Equal, Some(((kind, a), (_, b)))) => return self.compare(kind, a, b),
                (order, _) => return order,
            }
        }
    }

    /// As Soufflé writes it. A symbol is quoted only if it could not be read back otherwise.
    pub(crate) fn format_record(&self, kind: Kind, record: Cell) -> String {
        // Each entry is some punctuation, and the value that follows it.
        let (mut text, mut open) = (String::new(), vec![("", Some((kind, record)))]);
        while let Some((punctuation, value)) = open.pop() {
            text += punctuation;
            match value {
                None => {}
                Some((Kind::Record(_), cell)) => {
                    let Some((constructor, fields)) = self.records.unpack(cell) else {
                        text += "nil";
                        continue;
                    };
                    let [start, end] = constructor.brackets();
                    text.extend(constructor.name.iter().flat_map(|name| ["$", name]));
                    text += start;
                    open.push((end, None));
                    let led = |(at, field)| (if at == 0 { "" } else { ", " }, Some(field));
                    open.extend(fields.into_iter().enumerate().map(led).rev());
                }
                Some((kind, cell)) => match self.format(kind, cell) {
                    field if field.contains(is_separator) || field.starts_with([' ', '"']) => {
                        text += &format!("\"{}\"", field.replace('\\', "\\\\").replace('"', "\\\""))
                    }
                    field => text += &field,
                },
            }
        }
        text
    }

    pub(crate) fn parse_record(&mut self, kind: Kind, mut text: &str) -> Option<Cell> {
        let constructors = self.records.constructors.clone();
        // The records that have been opened, each with the fields that it has so far.
        let mut open: Vec<(usize, Vec<Cell>)> = Vec::new();
        loop {
            text = text.trim_start_matches(' ');
            let innermost = open
                .last()
                .map(|(at, cells)| (&constructors[*at], cells.len()));
            let expected = match innermost {
                Some((constructor, taken)) => constructor.fields.get(taken).copied(),
                None => Some(kind),
            };
            if expected.is_some() && innermost.is_some_and(|(_, taken)| taken > 0) {
                text = text.strip_prefix(',')?.trim_start_matches(' ');
            }
            let cell = match expected {
                None => {
                    let (number, fields) = open.pop()?;
                    text = match constructors[number].brackets() {
                        [_, ""] => text.strip_prefix("()").unwrap_or(text),
                        [_, end] => text.strip_prefix(end)?,
                    };
                    self.records.pack(number as u32, &fields)
                }
                Some(Kind::Record(_)) if text.starts_with("nil") => {
                    text = &text["nil".len()..];
                    NIL
                }
                Some(kind @ Kind::Record(_)) => {
                    let name = text.strip_prefix('$').map(|rest| {
                        let end = rest.find(|c| is_separator(c) || c == '(' || c == ' ');
                        &rest[..end.unwrap_or(rest.len())]
                    });
                    let fits = |it: &Constructor| it.kind == kind && it.name.as_deref() == name;
                    let number = constructors.iter().position(fits)?;
                    let rest = &text[name.map_or(0, |name| name.len() + 1)..];
                    text = rest.strip_prefix(constructors[number].brackets()[0])?;
                    open.push((number, Vec::new()));
                    continue;
                }
                Some(kind) => {
                    let field;
                    (field, text) = leading_field(text)?;
                    self.parse(kind, &field)?
                }
            };
            match open.last_mut() {
                Some((_, fields)) => fields.push(cell),
                None => return text.trim().is_empty().then_some(cell),
            }
        }
    }
}

/// A number or symbol, quoted or not, and the text after it.
fn leading_field(text: &str) -> Option<(String, &str)> {
    let Some(quoted) = text.strip_prefix('"') else {
        let (field, rest) = text.split_at(text.find(is_separator)?);
        return Some((field.to_owned(), rest));
    };
    let (mut field, mut characters) = (String::new(), quoted.chars());
    loop {
        match characters.next()? {
            '"' => return Some((field, characters.as_str())),
            '\\' => field.push(characters.next()?),
            other => field.push(other),
        }
    }
}
