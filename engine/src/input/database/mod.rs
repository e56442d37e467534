//! Reads compile_commands.json, and compiles its sources with their own flags.

mod flags;
mod words;

use super::compile::{compile, compiler, output_of, scratch};
use super::{Input, Language, Origin, without_mark};
use flags::Flags;
use serde::Deserialize;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use words::Word;

/// The kinds of input, in clang's words, that it makes LLVM IR from by itself.
const COMPILED: &[&str] = &[
    "c",
    "c++",
    "c++-module",
    "cpp-output",
    "c++-cpp-output",
    "c++-module-cpp-output",
    "objective-c",
    "objective-c++",
    "objective-c-cpp-output",
    "objective-c++-cpp-output",
    "cl",
    "clcpp",
    "cuda",
    "hip",
];

#[derive(Deserialize)]
struct Record {
    directory: Word,
    file: Word,
    arguments: Option<Vec<Word>>,
    command: Option<Word>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) language: Language,
    folder: PathBuf,
    /// Or why they could not be read, which fails this entry alone.
    flags: Result<Vec<OsString>, String>,
}

/// The sources that the database lists and that clang compiles.
pub(super) fn inputs(database: &Path) -> Result<Vec<Input>, String> {
    let unreadable = |error| format!("cannot read it: {error}");
    let text = without_mark(fs::read(database).map_err(unreadable)?);
    let records: Vec<Record> = serde_json::from_slice(&text)
        .map_err(|error| format!("it is not a compilation database: {error}"))?;
    let database = std::path::absolute(database).map_err(unreadable)?;
    let (mut inputs, mut kinds) = (Vec::new(), HashMap::new());
    for record in records {
        let folder = database.with_file_name("").join(record.directory.0);
        let path = folder.join(&record.file.0);
        let source = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        let is_source = |word: &OsStr| {
            record.file.0 == word
                || fs::canonicalize(folder.join(word)).is_ok_and(|it| it == source)
        };
        let flags = (record.arguments.map(Word::all))
            .or_else(|| words::split(record.command?.0.as_encoded_bytes()))
            .ok_or_else(|| "the database has no valid command for it".to_owned())
            .and_then(|words| words::with_response_files(words, &folder))
            .map(|words| Flags::of(words, is_source));
        let given = flags.as_ref().ok().and_then(|flags| flags.language.clone());
        let language = Language::of(&path).filter(|language| language.uses_clang());
        let kind = match (given, path.extension()) {
            (Some(given), _) => Some(given),
            _ if language.is_some() => None,
            (_, Some(suffix)) => Some(match kinds.get(suffix) {
                Some(known) => String::clone(known),
                None => (kinds.entry(suffix.to_owned()).or_insert(kind_of(suffix)?)).clone(),
            }),
            (_, None) => continue,
        };
        if (kind.as_deref()).is_some_and(|kind| !COMPILED.contains(&kind)) {
            continue;
        }
        let origin = Origin::Database(Entry {
            language: language.unwrap_or(Language::C),
            folder,
            flags: flags.map(|flags| flags.for_kind(kind.as_deref())),
        });
        inputs.push(Input {
            path: source,
            origin,
        });
    }
    if inputs.is_empty() {
        return Err("it lists no C or C++ source".into());
    }
    Ok(inputs)
}

/// What clang takes a file with this suffix for. It says so as in `0: input, "a.m", objective-c`.
fn kind_of(suffix: &OsStr) -> Result<String, String> {
    let scratch = scratch()?;
    let sample = scratch.path().join("sample").with_added_extension(suffix);
    fs::write(&sample, "").ok();
    let mut clang = Command::new(compiler(Language::C)?);
    let done = output_of(clang.args(["-ccc-print-phases", "-c"]).arg(sample))?;
    let phases = String::from_utf8_lossy(&done.stderr);
    let input = phases.lines().find(|line| line.contains("0: input, "));
    let kind = input.and_then(|line| line.rsplit_once("\", ")?.1.split(',').next());
    Ok(kind.unwrap_or_default().to_owned())
}

impl Entry {
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn flags(&self) -> &[OsString] {
        self.flags.as_deref().unwrap_or_default()
    }

    pub(super) fn compile(&self, path: &Path, more: &[OsString]) -> Result<Vec<u8>, String> {
        let mut flags = self.flags.clone()?;
        loop {
            let all = [&flags, more].concat();
            let result = compile(self.language, path, &all, Some(&self.folder));
            // The database may be GCC's, with flags or values that clang does not have.
            let before = flags.len();
            if let Err(complaint) = &result {
                flags.retain(|flag| !flags::is_refused(flag, complaint));
            }
            if flags.len() == before {
                return result;
            }
        }
    }
}
