//! Which files a report may quote, each read once.
//!
//! Debug information can name any file. One is quoted if it has the checksum that the compiler
//! recorded. With none recorded, it must be a source by its suffix, in a folder that the user chose.

use crate::location::Location;
use crate::text::{Text, hex_digest};
use rustc_hash::FxHashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

const LARGEST_FILE: u64 = 64 << 20;

/// Of files that a compiler reads only when another includes them.
const INCLUDED_SUFFIXES: [&str; 12] = [
    "h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "tpp", "glsl", "hlsl",
];

#[derive(Default)]
pub struct Sources {
    inputs: Vec<PathBuf>,
    /// The current folder and those of the inputs, with links resolved.
    chosen_folders: OnceLock<Vec<PathBuf>>,
    /// An editor's texts, which stand in for the files.
    unsaved: FxHashMap<PathBuf, Arc<Text>>,
    files: Mutex<FxHashMap<Version, Found>>,
}

/// A path and a checksum.
type Version = (Arc<Path>, Option<Arc<str>>);

#[derive(Clone)]
enum Found {
    Source(Arc<Text>),
    Changed,
    Nothing,
}

impl Sources {
    /// For the modules made from these files.
    pub fn of_inputs<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self {
            inputs: inputs.into_iter().map(Path::to_owned).collect(),
            ..Self::default()
        }
    }

    /// Takes these files to have these texts, whatever is on disk.
    pub fn with_texts<'a>(self, texts: impl Iterator<Item = (&'a Path, &'a str)>) -> Self {
        let texts = texts.map(|(path, text)| (path.to_owned(), Arc::new(Text::new(text.into()))));
        Self {
            unsaved: texts.collect(),
            ..self
        }
    }

    pub fn text(&self, at: &Location) -> Option<Arc<Text>> {
        match self.find(&at.path, &at.checksum) {
            Found::Source(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn has_changed(&self, path: &Arc<Path>, checksum: &Option<Arc<str>>) -> bool {
        matches!(self.find(path, checksum), Found::Changed)
    }

    /// For a file with no recorded checksum that may be quoted, the one it has now. With that, a
    /// report can be written by code that does not know its inputs.
    pub(super) fn present_checksum(&self, path: &Arc<Path>) -> Option<Arc<str>> {
        match self.find(path, &None) {
            Found::Source(text) => Some(text.md5().clone()),
            _ => None,
        }
    }

    fn find(&self, path: &Arc<Path>, checksum: &Option<Arc<str>>) -> Found {
        if let Some(text) = self.unsaved.get(&**path) {
            return Found::Source(text.clone());
        }
        let mut files = self.files.lock().unwrap();
        let entry = files.entry((path.clone(), checksum.clone()));
        let found = entry.or_insert_with(|| match checksum {
            Some(checksum) => match read(path) {
                Some(bytes) if has_checksum(&bytes, checksum) => source(bytes),
                Some(_) => Found::Changed,
                None => Found::Nothing,
            },
            None => (path.canonicalize().ok())
                .filter(|real| is_named_as_source(real) && self.is_in_chosen_folder(real))
                .and_then(|real| read(&real))
                .map_or(Found::Nothing, source),
        });
        found.clone()
    }

    fn is_in_chosen_folder(&self, real: &Path) -> bool {
        let folders = self.chosen_folders.get_or_init(|| {
            let inputs = self.inputs.iter().flat_map(|input| input.canonicalize());
            let folders = inputs.filter_map(|input| input.parent().map(Path::to_owned));
            folders.chain(Path::new(".").canonicalize()).collect()
        });
        folders.iter().any(|folder| real.starts_with(folder))
    }
}

fn source(bytes: Vec<u8>) -> Found {
    Found::Source(Arc::new(Text::new(bytes)))
}

fn is_named_as_source(path: &Path) -> bool {
    let suffix = path.extension().unwrap_or_default();
    crate::language::Language::of(path).is_some()
        || (INCLUDED_SUFFIXES.iter()).any(|each| suffix.eq_ignore_ascii_case(each))
}

/// A pipe or device might never end.
fn read(path: &Path) -> Option<Vec<u8>> {
    let metadata = fs::metadata(path).ok()?;
    (metadata.is_file() && (1..=LARGEST_FILE).contains(&metadata.len())).then_some(())?;
    fs::read(path).ok()
}

/// The length of a checksum tells its algorithm.
fn has_checksum(bytes: &[u8], checksum: &str) -> bool {
    let digest = match checksum.len() {
        32 => hex_digest::<md5::Md5>(bytes),
        40 => hex_digest::<sha1::Sha1>(bytes),
        _ => hex_digest::<sha2::Sha256>(bytes),
    };
    digest.eq_ignore_ascii_case(checksum)
}

/// Whether a compiler reads the file only when another includes it.
pub fn is_header(path: &Path) -> bool {
    crate::language::Language::of(path).is_none()
        && INCLUDED_SUFFIXES.contains(&&*crate::language::suffix(path))
}
