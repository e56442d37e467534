//! Finds the files that the user means, and gets LLVM IR or SPIR-V from each.

mod compile;
mod database;
mod package;
mod release;
mod rust;
mod shader;
mod tracking;

pub use compile::{READABLE_LOOPS, compiler};
pub use release::Release;
pub use tracking::Stamp;

use crate::Error;
use crate::fact_files::folder::is_fact_folder;
use crate::paths::{DATABASE, MANIFEST, is_input, real_path};
use loopfacts_names::Language;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What one module is made from.
#[derive(Clone, Debug)]
pub struct Input {
    pub path: PathBuf,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    File,
    /// A Rust file in the folder of a package, which may be one of its examples.
    InPackage(PathBuf),
    Database(database::Entry),
    Package(package::Crate),
    /// Another input, with more flags for its compiler.
    WithFlags(Box<Input>, Vec<OsString>),
}

impl Input {
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let (path, origin) = (path.into(), Origin::File);
        Self { path, origin }
    }

    /// A file that was found at or under `given`. Cargo runs build scripts, so only a package that
    /// the user has pointed into counts, and none that a walk comes upon.
    fn found(path: &Path, given: &Path) -> Self {
        let is_rust = Language::of(path) == Some(Language::Rust);
        let manifest = is_rust.then(|| manifest_above(&real_path(given))).flatten();
        let (path, origin) = (
            path.into(),
            manifest.map_or(Origin::File, Origin::InPackage),
        );
        Self { path, origin }
    }

    /// The optimiser that its own flags, and then these, ask for.
    pub(crate) fn optimiser(&self, flags: &[OsString]) -> loopfacts_worker::Optimiser {
        match &self.origin {
            Origin::Database(entry) => compile::optimiser(&[entry.flags(), flags].concat()),
            Origin::WithFlags(inner, _) => inner.optimiser(flags),
            _ => compile::optimiser(flags),
        }
    }

    /// `None` if it is not compiled.
    pub fn language(&self) -> Option<Language> {
        match &self.origin {
            Origin::Database(entry) => Some(entry.language),
            _ => Language::of(&self.path),
        }
    }
}

/// The manifest or compilation database that `input` is, or that it holds.
pub fn project_file(input: &Path) -> Option<PathBuf> {
    [MANIFEST, DATABASE].into_iter().find_map(|name| {
        let inside = Some(input.join(name)).filter(|path| path.is_file());
        inside.or_else(|| input.ends_with(name).then(|| input.to_owned()))
    })
}

/// The sources of a project, given its file or the folder that holds that.
fn project(input: &Path) -> Option<Result<Vec<Input>, Error>> {
    let path = project_file(input)?;
    let list = if path.ends_with(MANIFEST) {
        package::inputs
    } else {
        database::inputs
    };
    Some(list(&path).map_err(|cause| Error::file(&path, cause)))
}

/// If the input is a Cargo package, the libraries that it depends on and whose folders are wanted.
pub(crate) fn dependencies(
    input: &Path,
    is_wanted: &dyn Fn(&Path) -> bool,
) -> Result<Vec<Input>, Error> {
    match project_file(input).filter(|file| file.ends_with(MANIFEST)) {
        Some(manifest) => package::dependencies(&manifest, is_wanted)
            .map_err(|cause| Error::file(&manifest, cause)),
        None => Ok(Vec::new()),
    }
}

/// The inputs, each once, with projects replaced by their sources, and other folders by the files
/// in them in order of name.
pub fn files(inputs: &[impl AsRef<Path>]) -> (Vec<Input>, Vec<Error>) {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for input in inputs.iter().map(AsRef::as_ref) {
        if let Some(project) = project(input) {
            match project {
                Ok(sources) => files.extend(sources),
                Err(error) => errors.push(error),
            }
            continue;
        }
        if !input.is_dir() || is_fact_folder(input) {
            files.push(Input::found(input, input));
            continue;
        }
        let before = (files.len(), errors.len());
        let walk = WalkDir::new(input).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            match entry {
                Ok(entry) if is_input(entry.path()) => {
                    files.push(Input::found(entry.path(), input))
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(input).to_owned();
                    let cause = std::io::Error::from(error).kind();
                    errors.push(Error::file(&path, format!("cannot read it: {cause}")));
                }
            }
        }
        if before == (files.len(), errors.len()) {
            let cause = "the folder holds no .ll, .bc, .spv, C, C++, Rust or GLSL file";
            errors.push(Error::file(input, cause));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.path.clone()));
    (files, errors)
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// Text that starts with a byte-order mark, as UTF-8 with none. Other bytes stay as they are.
fn without_mark(bytes: Vec<u8>) -> Vec<u8> {
    match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => bytes[mark..].to_vec(),
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into(),
        None => bytes,
    }
}

/// A module as a file holds it, in the form that its reader takes.
pub fn readable_module(bytes: Vec<u8>) -> Vec<u8> {
    shader::with_unicode_text(without_mark(bytes))
}

/// The file's IR: its contents, or what its compiler makes of it.
pub fn read(input: &Input, flags: &[OsString]) -> Result<Vec<u8>, Error> {
    let path = &input.path;
    let compiled = match &input.origin {
        Origin::File => return read_file(path, flags),
        Origin::InPackage(manifest) => {
            return read_file(path, flags).or_else(|error| {
                // Flags are meant for rustc, and cargo would not know them.
                let example = flags.is_empty().then(|| package::example(manifest, path));
                let compiled = example.flatten().ok_or(error)?.compile(&[]);
                compiled.map_err(|cause| Error::file(path, cause))
            });
        }
        Origin::WithFlags(inner, more) => return read(inner, &[flags, more].concat()),
        Origin::Database(entry) => entry.compile(path, flags),
        Origin::Package(each) => each.compile(flags),
    };
    compiled.map_err(|cause| Error::file(path, cause))
}

fn read_file(path: &Path, flags: &[OsString]) -> Result<Vec<u8>, Error> {
    let unreadable = |error| Error::file(path, format!("cannot read it: {error}"));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    match Language::of(path) {
        _ if is_fact_folder(path) => Err(Error::file(
            path,
            "a fact folder holds no IR to rewrite; give the module that it was made from",
        )),
        _ if metadata.is_dir() => Err(Error::file(path, "it is a folder, and a file is needed")),
        _ if metadata.is_file() && metadata.len() == 0 => {
            Err(Error::file(path, "the file is empty"))
        }
        Some(language) => compile::compile(language, path, flags, None)
            .map_err(|cause| Error::file(path, cause + &package_hint(language, path))),
        None => fs::read(path).map(readable_module).map_err(unreadable),
    }
}

fn manifest_above(path: &Path) -> Option<PathBuf> {
    let mut manifests = path.ancestors().skip(1).map(|folder| folder.join(MANIFEST));
    manifests.find(|manifest| manifest.is_file())
}

/// A Rust file is compiled as a crate of its own, which a module of a package is not.
fn package_hint(language: Language, path: &Path) -> String {
    match manifest_above(path).filter(|_| language == Language::Rust) {
        Some(manifest) => format!("\nif it is part of a package, give {}", manifest.display()),
        None => String::new(),
    }
}
