//! The analyses that the rules declare.

use crate::{Analysis, tables};
use std::collections::BTreeSet;
use std::sync::Mutex;

tables! {
    Declarations { analysis, analysis_heading, rewrite }
}

/// An analysis, as reports list it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared {
    pub name: &'static str,
    pub heading: &'static str,
    pub is_rewrite: bool,
    /// The text report leaves it to `--full`.
    pub is_detail: bool,
}

impl Declared {
    /// The relations that [`Analysis::declared`] reads.
    pub const RELATIONS: &[&str] = Declarations::NAMES;

    /// An analysis of which only the name is known.
    pub fn named(name: &str) -> Self {
        Self {
            name: lasting(name),
            heading: lasting(name),
            is_rewrite: false,
            is_detail: false,
        }
    }
}

/// The same text for the life of the program. It is for the few words that rules declare.
pub fn lasting(word: &str) -> &'static str {
    static WORDS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut words = WORDS.lock().unwrap();
    if !words.contains(word) {
        words.insert(word.to_owned().leak());
    }
    words.get(word).expect("it has just been added")
}

impl Analysis<'_> {
    /// In the order that reports list them.
    pub fn declared(&self) -> Vec<Declared> {
        let rows = Declarations::read(self);
        let heading =
            |name: &str| (rows.analysis_heading.all().iter()).find(|row| row.name == name);
        let mut names = Vec::from_iter(rows.analysis.all().iter().map(|row| row.name));
        names.sort_by_key(|name| heading(name).map_or(i64::MAX, |row| row.position));
        let declare = |name: &str| Declared {
            name: lasting(name),
            heading: lasting(heading(name).map_or(name, |row| row.heading)),
            is_rewrite: rows.rewrite.all().iter().any(|row| row.name == name),
            is_detail: heading(name).is_some_and(|row| row.detail != 0),
        };
        names.into_iter().map(declare).collect()
    }
}
