//! Keeps the page small.

use base64::prelude::{BASE64_STANDARD, Engine};
use loopfacts_names::printable;
use std::io::{self, Write};

/// Writes the value as JSON, compressed, for the page to unpack when it needs it.
pub(super) fn pack(out: &mut dyn Write, id: &str, value: &impl serde::Serialize) -> io::Result<()> {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&serde_json::to_vec(value)?, 4);
    let text = BASE64_STANDARD.encode(packed);
    writeln!(
        out,
        "<script type=\"text/plain\" id=\"{id}\">{text}</script>"
    )
}

/// Gives each distinct item a number. Serialised, it is the list of them.
#[derive(serde::Serialize)]
#[serde(transparent)]
pub(super) struct Numbered<T> {
    items: Vec<T>,
    #[serde(skip)]
    numbers: rustc_hash::FxHashMap<T, usize>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        let (items, numbers) = Default::default();
        Self { items, numbers }
    }
}

impl<T: Clone + Eq + std::hash::Hash> Numbered<T> {
    pub fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

impl Numbered<String> {
    pub fn text(&mut self, text: &str) -> usize {
        let text = printable(text);
        match self.numbers.get(&*text) {
            Some(&known) => known,
            None => self.number(text.into_owned()),
        }
    }
}
