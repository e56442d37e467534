//! Decides what a command may replace or remove. Each asks here before it starts its work.
//!
//! A file that the user names as the output may be replaced, unless it is an input, is read-only,
//! or is plainly not an earlier result. Where loopfacts chooses the names, as in a fact folder or a
//! store, it touches only what it made.

use crate::{Error, paths};
use loopfacts_extractors::spirv::is_spirv;
use loopfacts_names::{Language, suffix};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Of what people write by hand, beside the sources that [`Language`] knows.
const SOURCE_SUFFIXES: &[&str] = &[
    "h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc", "def", "cppm", "ixx", "m", "mm",
    "cu", "cuh", "hip", "cl", "s", "asm", "f", "f90", "glsl", "hlsl", "wgsl", "spvasm", "dl", "py",
    "sh", "mk", "cmake", "ninja", "rsp", "toml", "lock",
];
const BUILD_FILES: &[&str] = &[
    paths::DATABASE,
    "CMakeLists.txt",
    "Makefile",
    "GNUmakefile",
    "meson.build",
];
/// A file with no zero among this many bytes is taken for text.
const SAMPLED_BYTES: u64 = 1024;

/// What is to be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Report,
    /// A relation, which a later run may read as its facts.
    Rows,
    Module,
}

/// Fails unless a `kind` of result may be written to `output`. `inputs` are files and folders.
pub fn check(output: &Path, kind: Kind, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
    let refuse = |what: &str| {
        let output = output.display();
        Err(Error::Usage(format!(
            "{output}: the output would replace {what}; give it another name"
        )))
    };
    if output == "-" {
        return Ok(());
    }
    let existing = fs::metadata(output).ok().filter(Metadata::is_file);
    let target = paths::real_path(output);
    let is_input = |file: &Metadata| inputs.iter().any(|it| holds(it.as_ref(), &target, file));
    if existing.as_ref().is_some_and(is_input) {
        return refuse("an input");
    }
    if is_descriptor(output) {
        return Ok(());
    }
    // A name is refused before there is such a file, so that a command that works once works twice.
    if let Some(what) = named_as_other(output, kind).or(named_as_other(&target, kind)) {
        return refuse(what);
    }
    match existing {
        None => Ok(()),
        Some(_) if crate::store_names::is_part_of_store(&target) => refuse("a file of a store"),
        Some(_) if is_other_binary(&target, kind) => refuse("a binary file of another kind"),
        Some(_) => check_writable(output),
    }
}

/// Whether there is an earlier result at `output`, which a run that has none must leave alone.
pub fn would_replace(output: &Path) -> bool {
    let holds_something = |file: Metadata| file.is_file() && file.len() > 0;
    output != "-" && !is_descriptor(output) && fs::metadata(output).is_ok_and(holds_something)
}

fn holds(input: &Path, target: &Path, file: &Metadata) -> bool {
    fs::metadata(input).is_ok_and(|it| (it.dev(), it.ino()) == (file.dev(), file.ino()))
        || target.starts_with(paths::real_path(input)) && paths::is_input(target)
}

/// What is behind one is added to, and never replaced.
fn is_descriptor(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    names.iter().any(|name| path.starts_with(name))
}

fn named_as_other(path: &Path, kind: Kind) -> Option<&'static str> {
    let (name, suffix) = (path.file_name()?, suffix(path));
    if Language::of(path).is_some() || SOURCE_SUFFIXES.contains(&&*suffix) {
        Some("a source")
    } else if (BUILD_FILES.iter()).any(|each| name.eq_ignore_ascii_case(each)) {
        Some("a build file")
    } else if kind != Kind::Module && paths::is_named_module(path) {
        Some("a module")
    } else {
        (kind != Kind::Rows && suffix == "facts").then_some("a fact file")
    }
}

/// Such as a program or an object file.
fn is_other_binary(path: &Path, kind: Kind) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SAMPLED_BYTES).read_to_end(&mut start));
    let is_module =
        loopfacts_worker::is_bitcode(&start) || is_spirv(&start) || paths::is_named_module(path);
    let is_same_kind = match kind {
        Kind::Module => is_module,
        // A shell may have saved the last one as UTF-16.
        Kind::Report | Kind::Rows => encoding_rs::Encoding::for_bom(&start).is_some(),
    };
    read.is_ok() && start.contains(&0) && !is_same_kind
}

/// A rename needs no right to the file that it replaces, so that right is tested here.
fn check_writable(path: &Path) -> Result<(), Error> {
    let opened = match fs::metadata(path) {
        Ok(file) if file.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(file) if file.is_file() => File::options().write(true).open(path).map(drop),
        _ => Ok(()),
    };
    opened.map_err(|error| unwritable(path, error))
}

/// For files that loopfacts names itself: they may be there only if `is_own`, and must be writable.
pub(crate) fn check_unnamed(files: &[PathBuf], is_own: bool, folder: &str) -> Result<(), Error> {
    match (files.iter()).find(|file| !is_own && file.symlink_metadata().is_ok()) {
        Some(file) => Err(Error::file(
            file,
            format!("it would be replaced, and this is not {folder}"),
        )),
        None => files.iter().try_for_each(|file| check_writable(file)),
    }
}

/// Whether the folder is missing, or holds nothing but `names`.
pub fn holds_only(folder: &Path, names: &[&str]) -> bool {
    let is_named = |entry: fs::DirEntry| names.iter().any(|name| entry.file_name() == *name);
    match fs::read_dir(folder) {
        Ok(mut entries) => entries.all(|entry| entry.is_ok_and(is_named)),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// Removes what `is_own` picks by its path within `folder`. A folder that it picks goes only if
/// that leaves it empty.
pub fn remove_own(folder: &Path, is_own: impl Fn(&Path) -> bool) -> Result<(), Error> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1);
    for entry in entries.contents_first(true).into_iter().flatten() {
        if !entry.path().strip_prefix(folder).is_ok_and(&is_own) {
            continue;
        }
        let removed = match entry.file_type().is_dir() {
            true => fs::remove_dir(entry.path()),
            false => fs::remove_file(entry.path()),
        };
        removed.or_else(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty => Ok(()),
            _ => Err(unwritable(entry.path(), error)),
        })?;
    }
    Ok(())
}

/// Writes a file that has passed one of the checks, whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    loopfacts_worker::write_atomically(path, bytes).map_err(|error| unwritable(path, error))
}

pub fn unwritable(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::file(path, format!("cannot write it: {error}"))
}
