//! The words of a command in a database. They are bytes, as paths are.

use crate::input::without_mark;
use serde::de::{Deserialize, Deserializer, Error, Visitor};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::{fmt, fs};

/// For one command. A response file may name itself.
const MOST_RESPONSE_FILES: usize = 100;
const LARGEST_RESPONSE_FILE: u64 = 16 << 20;

/// A JSON string that need not be UTF-8: build tools copy the bytes of a path into it.
pub(super) struct Word(pub OsString);

impl Word {
    pub fn all(words: Vec<Self>) -> Vec<OsString> {
        words.into_iter().map(|word| word.0).collect()
    }
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Word;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }
            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Word, E> {
                Ok(Word(OsStr::from_bytes(bytes).into()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

/// As a shell would. `None` if a quote is left open.
pub(super) fn split(text: &[u8]) -> Option<Vec<OsString>> {
    let words = shlex::bytes::split(text)?;
    Some(words.into_iter().map(OsString::from_vec).collect())
}

/// Puts the words of each `@FILE` in its place, so that clang reads none that have not been seen.
pub(super) fn with_response_files(
    mut words: Vec<OsString>,
    folder: &Path,
) -> Result<Vec<OsString>, String> {
    let (mut expanded, mut files) = (Vec::new(), 0);
    words.reverse();
    while let Some(word) = words.pop() {
        let Some(name) = word.as_bytes().strip_prefix(b"@") else {
            expanded.push(word);
            continue;
        };
        files += 1;
        let inner = match files > MOST_RESPONSE_FILES {
            true => Err(format!(
                "the command has over {MOST_RESPONSE_FILES} of them"
            )),
            false => read(&folder.join(OsStr::from_bytes(name))),
        };
        let named = |cause| format!("cannot read the response file {}: {cause}", word.display());
        words.extend(inner.map_err(named)?.into_iter().rev());
    }
    Ok(expanded)
}

fn read(path: &Path) -> Result<Vec<OsString>, String> {
    let file = fs::metadata(path).map_err(|error| error.to_string())?;
    if !file.is_file() || file.len() > LARGEST_RESPONSE_FILE {
        let most = LARGEST_RESPONSE_FILE >> 20;
        return Err(format!("it is not a file of at most {most} MiB"));
    }
    let mut text = without_mark(fs::read(path).map_err(|error| error.to_string())?);
    text.retain(|&byte| byte != b'\r');
    split(&text).ok_or("a quote is left open".into())
}
