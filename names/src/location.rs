//! Places in the source, and the things that stand there.

use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// As the compiler was given it.
    pub file: Arc<str>,
    pub line: u32,
    /// From 1; 0 where the compiler gave none.
    pub column: u32,
    /// Where the file was when it was compiled.
    #[serde(skip, default = "no_path")]
    #[doc(hidden)]
    pub path: Arc<Path>,
    /// What the file must hash to for its lines to be quoted.
    #[serde(skip)]
    #[doc(hidden)]
    pub checksum: Option<Arc<str>>,
    /// The bytes of the line that hold the expression meant.
    #[serde(skip)]
    #[doc(hidden)]
    pub span: Option<(u32, u32)>,
}

fn no_path() -> Arc<Path> {
    Path::new("").into()
}

impl Location {
    #[doc(hidden)]
    pub fn new(
        file: Arc<str>,
        (line, column): (u32, u32),
        path: Arc<Path>,
        checksum: Option<Arc<str>>,
    ) -> Self {
        Self {
            file,
            line,
            column,
            path,
            checksum,
            span: None,
        }
    }

    pub(crate) fn is_in_rust(&self) -> bool {
        (self.path.extension()).is_some_and(|suffix| suffix.eq_ignore_ascii_case("rs"))
    }

    /// Without the file.
    #[doc(hidden)]
    pub fn short(&self) -> String {
        match self.column {
            0 => format!("line {}", self.line),
            column => format!("{}:{column}", self.line),
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.column {
            0 => write!(f, "{}:{}", self.file, self.line),
            column => write!(f, "{}:{}:{column}", self.file, self.line),
        }
    }
}

/// An instruction, value, block or loop.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mention {
    /// A phrase, such as "the store to `a[i]`".
    pub name: Arc<str>,
    pub location: Option<Location>,
}

impl Mention {
    #[doc(hidden)]
    pub fn new(name: impl Into<Arc<str>>, location: Option<Location>) -> Self {
        let name = name.into();
        Self { name, location }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LoopName {
    pub header: String,
    pub location: Option<Location>,
}

impl LoopName {
    /// Its line, or else its header.
    #[doc(hidden)]
    pub fn start(&self) -> String {
        match &self.location {
            Some(at) => format!("line {}", at.line),
            None => format!("%{}", self.header),
        }
    }
}
