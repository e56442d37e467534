//! What kind of file a path names.

use loopfacts_names::{Language, suffix};
use std::path::{Path, PathBuf};
use std::{fs, path};

pub const DATABASE: &str = "compile_commands.json";
pub const MANIFEST: &str = "Cargo.toml";

pub fn is_named_spirv(path: &Path) -> bool {
    suffix(path) == "spv"
}

pub(crate) fn is_named_llvm(path: &Path) -> bool {
    matches!(&*suffix(path), "ll" | "bc")
}

pub fn is_named_module(path: &Path) -> bool {
    is_named_llvm(path) || is_named_spirv(path)
}

pub fn is_input(path: &Path) -> bool {
    // A dangling link stays in, to be reported. A pipe would never end.
    (is_named_module(path) || Language::of(path).is_some())
        && fs::metadata(path).map_or(true, |m| m.is_file())
}

/// One spelling for a file, whether or not it exists.
pub fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path)
        .or_else(|_| path::absolute(path))
        .unwrap_or_else(|_| path.to_owned())
}
