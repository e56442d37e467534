//! The lines of a source file, and the places in them that a compiler's columns mean.

use crate::location::Location;
use sha2::Digest;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

pub struct Text {
    bytes: Vec<u8>,
    line_ends: Vec<usize>,
    md5: OnceLock<Arc<str>>,
}

pub(super) fn hex_digest<D: Digest>(bytes: &[u8]) -> String {
    let digest = D::digest(bytes);
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let line_ends = memchr::memchr_iter(b'\n', &bytes)
            .chain([bytes.len()])
            .collect();
        Self {
            bytes,
            line_ends,
            md5: OnceLock::new(),
        }
    }

    pub(super) fn md5(&self) -> &Arc<str> {
        (self.md5).get_or_init(|| hex_digest::<md5::Md5>(&self.bytes).into())
    }

    fn line_bytes(&self, number: u32) -> Option<&[u8]> {
        let index = (number as usize).checked_sub(1)?;
        let end = *self.line_ends.get(index)?;
        let start = index
            .checked_sub(1)
            .map_or(0, |before| self.line_ends[before] + 1);
        Some(self.bytes[start..end].trim_ascii_end())
    }

    /// The line with that number, from 1. A byte that is not UTF-8 shows as U+FFFD.
    pub fn line(&self, number: u32) -> Option<Cow<'_, str>> {
        self.line_bytes(number).map(decode)
    }

    /// Where a position is in its [`Self::line`]. rustc counts characters, and clang the file's bytes.
    pub fn offset(&self, at: &Location) -> Option<usize> {
        let (bytes, index) = (
            self.line_bytes(at.line)?,
            (at.column as usize).checked_sub(1)?,
        );
        let line = decode(bytes);
        if at.is_in_rust() {
            return line.char_indices().nth(index).map(|(offset, _)| offset);
        }
        let before = decode(bytes.get(..index)?);
        (before.len() < line.len() && line.starts_with(&*before)).then_some(before.len())
    }
}
