//! The shape of a table, and its values.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Type {
    Number,
    Unsigned,
    Float,
    Flag,
    Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    pub holds: Type,
    pub nullable: bool,
    /// In a relation, the type that queries see, such as `Loop`.
    pub declared: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Within the store, such as `loops` or `relations/edge`.
    pub folder: String,
    pub meaning: String,
    /// Those after the [`Self::owner_columns`].
    pub columns: Vec<Column>,
}

/// A value in a row. Unsigned numbers, floats and flags are held as the bits of a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field<'a> {
    Null,
    Number(i64),
    Text(&'a str),
}

impl Column {
    pub fn new(name: &str, holds: Type, nullable: bool) -> Self {
        Self {
            name: name.to_owned(),
            holds,
            nullable,
            declared: String::new(),
        }
    }
}

impl Table {
    const RELATIONS: &str = "relations/";

    pub fn relation_folder(name: &str) -> String {
        format!("{}{name}", Self::RELATIONS)
    }

    /// The name of the relation that the table holds, if it holds one.
    pub fn relation(&self) -> Option<&str> {
        self.folder.strip_prefix(Self::RELATIONS)
    }

    /// Whether the folder stays inside the store.
    pub fn is_well_named(&self) -> bool {
        let name = self.relation().unwrap_or(&self.folder);
        !name.is_empty() && !name.contains(['/', '.', '\0'])
    }

    /// The columns that say whose row it is. They come first in a file.
    pub fn owner_columns(&self) -> &'static [(&'static str, Type)] {
        let all = &[
            ("module_id", Type::Number),
            ("project", Type::Text),
            ("module", Type::Text),
        ];
        if self.relation().is_some() {
            &all[..1]
        } else {
            all
        }
    }

    pub fn all_columns(&self) -> Vec<Column> {
        let owner = self.owner_columns().iter();
        (owner.map(|&(name, holds)| Column::new(name, holds, false)))
            .chain(self.columns.iter().cloned())
            .collect()
    }
}

impl<'a> Field<'a> {
    pub fn number(self) -> i64 {
        match self {
            Self::Number(number) => number,
            _ => 0,
        }
    }

    pub fn text(self) -> &'a str {
        self.optional_text().unwrap_or_default()
    }

    pub fn optional_text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl From<i64> for Field<'_> {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Field<'_> {
    fn from(count: usize) -> Self {
        Self::Number(count as i64)
    }
}

impl From<bool> for Field<'_> {
    fn from(flag: bool) -> Self {
        Self::Number(flag.into())
    }
}

impl<'a> From<&'a str> for Field<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Field<'a>>> From<Option<T>> for Field<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
