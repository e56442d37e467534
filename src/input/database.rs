//! Reads compile_commands.json, and compiles its sources with their own flags.

use super::{Input, Language, Origin, Purpose};
use serde::Deserialize;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) const NAME: &str = "compile_commands.json";

const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "loopfacts"];
/// Flags that would write into the user's build or change what is written: with a value, and without.
const DROPPED_WITH_VALUE: &[&str] = &["-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"];
const DROPPED: &[&str] = &[
    "-M",
    "-Wp,-M",
    "-save-temps",
    "-flto",
    "-fno-lto",
    "-gsplit-dwarf",
    "--coverage",
    "-ftest-coverage",
    "-ftime-trace",
    "-fsave-optimization-record",
];

#[derive(Deserialize)]
struct Record {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    language: Language,
    folder: PathBuf,
    flags: Vec<String>,
}

/// The C and C++ sources that the database lists.
pub(super) fn inputs(database: &Path) -> Result<Vec<Input>, String> {
    let unreadable = |error| format!("cannot read it: {error}");
    let records: Vec<Record> = serde_json::from_slice(&fs::read(database).map_err(unreadable)?)
        .map_err(|error| format!("it is not a compilation database: {error}"))?;
    let database = std::path::absolute(database).map_err(unreadable)?;
    let mut inputs = Vec::new();
    for record in records {
        let Some(language @ (Language::C | Language::Cpp)) = Language::of(&record.file) else {
            continue;
        };
        let folder = database.with_file_name("").join(record.directory);
        let path = folder.join(&record.file);
        let words = (record.arguments.or_else(|| shlex::split(&record.command?)))
            .ok_or_else(|| format!("it has no valid command for {}", record.file.display()))?;
        let source = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        let flags = flags(words, |word| {
            record.file == *word
                || fs::canonicalize(folder.join(word)).is_ok_and(|each| each == source)
        });
        let origin = Origin::Database(Entry {
            language,
            folder,
            flags,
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

fn flags(words: Vec<String>, is_source: impl Fn(&str) -> bool) -> Vec<String> {
    let name = |word: &str| word.rsplit('/').next().unwrap_or_default().to_owned();
    let mut words = words
        .into_iter()
        .skip_while(|word| LAUNCHERS.contains(&name(word).as_str()));
    let compiler = name(&words.next().unwrap_or_default());
    let target = ["-gcc", "-g++", "-clang"]
        .iter()
        .find_map(|end| compiler.split_once(end));
    let target = target.filter(|(triple, _)| triple.contains('-'));
    let mut flags = Vec::from_iter(target.map(|(triple, _)| format!("--target={triple}")));
    while let Some(word) = words.next() {
        if DROPPED_WITH_VALUE.contains(&word.as_str()) {
            words.next();
        } else if !(["--", "-S", "-E"].contains(&word.as_str())
            || DROPPED.iter().any(|start| word.starts_with(start))
            || is_source(&word))
        {
            flags.push(word);
        }
    }
    flags
}

impl Entry {
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn compile(
        &self,
        path: &Path,
        purpose: Purpose,
        more: &[OsString],
    ) -> Result<Vec<u8>, String> {
        let mut flags = self.flags.clone();
        loop {
            let all: Vec<OsString> = flags
                .iter()
                .map(Into::into)
                .chain(more.iter().cloned())
                .collect();
            let result = self
                .language
                .compile(path, purpose, &all, Some(&self.folder));
            // The database may be GCC's, with flags that clang does not have.
            let (before, complaint) = (flags.len(), result.as_ref().err());
            let refusals = complaint.iter().flat_map(|text| text.lines());
            for refusal in refusals.filter(|line| line.contains("error: unknown argument")) {
                flags.retain(|flag| refusal.split('\'').nth(1) != Some(flag));
            }
            if flags.len() == before {
                return result;
            }
        }
    }
}
