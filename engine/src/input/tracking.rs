//! What an input is made from, so that it can be read again when any of that changes.

use super::{Input, Language, Origin};
use crate::paths::real_path;
use encoding_rs::mem::{decode_latin1, encode_latin1_lossy};
use rustc_hash::FxBuildHasher;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;

/// Up to this size a file's content is compared too, as two quick saves can share a time.
const HASHED_BYTES: u64 = 256 << 10;

/// Differs whenever the file has been written, replaced or deleted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(Option<(SystemTime, u64, Option<u64>)>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(fs::metadata(path).ok().and_then(|file| {
            let content =
                (file.is_file() && file.len() <= HASHED_BYTES).then(|| fs::read(path).ok());
            Some((
                file.modified().ok()?,
                file.len(),
                content.flatten().map(|bytes| FxBuildHasher.hash_one(bytes)),
            ))
        }))
    }
}

impl Input {
    /// The same input, whose compiler lists the files that it reads in `list`. Where the compiler
    /// allows it, the second file of each pair in `unsaved` is read in place of the first.
    pub fn tracked(&self, list: &Path, unsaved: &[(PathBuf, PathBuf)]) -> Input {
        let mut flags: Vec<OsString> = Vec::new();
        match (&self.origin, self.language()) {
            (Origin::Package(_), _) => {}
            (_, Some(Language::C | Language::Cpp)) => {
                flags.extend(["-MMD".into(), "-MF".into(), list.into()]);
                // clang splits this flag's value at its first semicolon.
                for (file, text) in unsaved
                    .iter()
                    .filter(|(file, _)| !file.to_string_lossy().contains(';'))
                {
                    let pair = [file.as_os_str(), text.as_os_str()].join(";".as_ref());
                    flags.extend([
                        "-Xclang".into(),
                        "-remap-file".into(),
                        "-Xclang".into(),
                        pair,
                    ]);
                }
            }
            (_, Some(Language::Rust)) => flags.push(OsString::from_iter([
                "--emit=dep-info=".as_ref(),
                list.as_os_str(),
            ])),
            _ => {
                let own = unsaved
                    .iter()
                    .find(|(file, _)| *file == real_path(&self.path));
                return own.map_or_else(|| self.clone(), |(_, text)| Input::file(text));
            }
        }
        Input {
            path: self.path.clone(),
            origin: Origin::WithFlags(Box::new(self.clone()), flags),
        }
    }

    /// The files that a read of [`Self::tracked`] used.
    pub fn dependencies(&self, list: &Path) -> Vec<PathBuf> {
        let folder = match &self.origin {
            Origin::Database(entry) => entry.folder(),
            _ => Path::new(""),
        };
        let mut files = prerequisites(&fs::read(list).unwrap_or_default());
        let walked = match self.origin {
            Origin::Package(_) => self.path.parent(),
            _ => Some(&*self.path).filter(|path| path.is_dir()),
        };
        files.extend(
            walked
                .into_iter()
                .flat_map(WalkDir::new)
                .flatten()
                .map(walkdir::DirEntry::into_path),
        );
        let files = files.iter().map(|file| real_path(&folder.join(file)));
        files.chain([real_path(&self.path)]).collect()
    }
}

/// The files after the colon of a make rule.
fn prerequisites(rules: &[u8]) -> Vec<PathBuf> {
    // A path is any bytes, so here each byte is one character.
    let rules = decode_latin1(rules)
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let (_, files) = rules
        .lines()
        .next()
        .and_then(|rule| rule.split_once(": "))
        .unwrap_or_default();
    files
        .split_ascii_whitespace()
        .map(|file| OsStr::from_bytes(&encode_latin1_lossy(&file.replace('\0', " "))).into())
        .collect()
}
