//! The text of source files, each read once.

use rustc_hash::FxHashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Debug information can name any file, so only ordinary ones up to this size are read.
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Sources(Mutex<FxHashMap<PathBuf, Option<Arc<Text>>>>);

pub(crate) struct Text {
    bytes: Vec<u8>,
    line_ends: Vec<usize>,
}

impl Sources {
    /// Takes these files to have these texts, whatever is on disk.
    pub fn with_texts<'a>(texts: impl Iterator<Item = (&'a Path, &'a str)>) -> Self {
        let texts =
            texts.map(|(path, text)| (path.to_owned(), Some(Arc::new(Text::new(text.into())))));
        Self(Mutex::new(texts.collect()))
    }

    pub fn text(&self, path: &Path) -> Option<Arc<Text>> {
        let mut files = self.0.lock().unwrap();
        if let Some(known) = files.get(path) {
            return known.clone();
        }
        let text = Text::read(path).map(Arc::new);
        files.insert(path.to_owned(), text.clone());
        text
    }
}

impl Text {
    fn read(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        (metadata.is_file() && (1..=LARGEST_FILE).contains(&metadata.len())).then_some(())?;
        fs::read(path).ok().map(Self::new)
    }

    fn new(bytes: Vec<u8>) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', &bytes)
            .chain([bytes.len()])
            .collect();
        Self { bytes, line_ends }
    }

    /// The line with that number, from 1, if there is one and it is UTF-8.
    pub fn line(&self, number: u32) -> Option<&str> {
        let index = (number as usize).checked_sub(1)?;
        let end = *self.line_ends.get(index)?;
        let start = index
            .checked_sub(1)
            .map_or(0, |before| self.line_ends[before] + 1);
        Some(str::from_utf8(&self.bytes[start..end]).ok()?.trim_end())
    }

    /// The byte of `line` at a column. rustc counts characters, and clang counts bytes.
    pub fn offset(line: &str, column: u32, is_rust: bool) -> Option<usize> {
        let index = (column as usize).checked_sub(1)?;
        match is_rust {
            true => line.char_indices().nth(index).map(|(offset, _)| offset),
            false => (index < line.len() && line.is_char_boundary(index)).then_some(index),
        }
    }
}
