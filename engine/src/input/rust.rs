//! Compiles one Rust file as a crate of its own.

use super::compile::run;
use loopfacts_names::Language;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Every program with a `fn main` calls it.
const ENTRY_POINT: &[u8] = b"lang_start";
/// A library would otherwise leave its small functions for its users to compile.
pub(super) const EVERY_FUNCTION: &str = "-Clink-dead-code";

/// rustc decides whether it is a program. What is not one is a library.
pub(super) fn compile(path: &Path, given: &[OsString], scratch: &Path) -> Result<Vec<u8>, String> {
    let mut flags = Vec::from(
        [
            "--emit=llvm-bc",
            "-Copt-level=3",
            "-Clinker-plugin-lto",
            "-Ccodegen-units=1",
            "-Cdebuginfo=2",
            "-Awarnings",
        ]
        .map(OsString::from),
    );
    // rustc refuses these flags twice.
    let lacks = |flag| !(given.iter()).any(|each| each.to_string_lossy().starts_with(flag));
    if lacks("--crate-name") {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        flags.push(format!("--crate-name={name}").into());
    }
    let path = match path.to_str() {
        Some(_) => path.to_owned(),
        None => unicode_alias(path, scratch, &mut flags)
            .map_err(|error| format!("cannot make a temporary link to it: {error}"))?,
    };
    let attempt = |kind: &[&str]| {
        let with = |edition: Option<&str>| {
            let own = kind.iter().copied().chain(edition).map(OsString::from);
            let all = Vec::from_iter(flags.iter().cloned().chain(own).chain(given.to_vec()));
            run(Language::Rust, &path, &all, None, scratch)
        };
        if !lacks("--edition") {
            return with(None);
        }
        with(Some("--edition=2021")).or_else(|complaint| match complaint.contains("2024") {
            true => with(Some("--edition=2024")),
            false => Err(complaint),
        })
    };
    if !lacks("--crate-type") {
        return attempt(&[]);
    }
    let program = attempt(&["--crate-type=bin"]).ok();
    (program.filter(|bitcode| memchr::memmem::find(bitcode, ENTRY_POINT).is_some()))
        .map_or_else(|| attempt(&["--crate-type=lib", EVERY_FUNCTION]), Ok)
}

/// rustc takes only Unicode arguments. This links to the file, and to the modules beside it.
fn unicode_alias(path: &Path, scratch: &Path, flags: &mut Vec<OsString>) -> io::Result<PathBuf> {
    let (real, mirror) = (std::path::absolute(path)?, scratch.join("sources"));
    fs::create_dir(&mirror)?;
    let alias = |file: &Path| mirror.join(&*file.file_name().unwrap_or_default().to_string_lossy());
    symlink(&real, alias(&real))?;
    for entry in fs::read_dir(real.with_file_name(""))?.flatten() {
        symlink(entry.path(), mirror.join(entry.file_name())).ok();
    }
    let (from, to) = (mirror.display(), path.with_file_name(""));
    flags.push(format!("--remap-path-prefix={from}={}", to.display()).into());
    Ok(alias(&real))
}
