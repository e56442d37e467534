//! An open file, and what the editor is told about it.

use super::loops::{self, Shown};
use super::rule_files;
use loopfacts_engine::input::Input;
use loopfacts_engine::paths::{DATABASE, MANIFEST, real_path};
use loopfacts_engine::{Error, Pipeline};
use loopfacts_names::Language;
use loopfacts_report::model::Detail;
use loopfacts_workspace::Workspace;
use serde_json::{Value, json};
use std::fs;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use url::Url;

pub(super) const ERROR: u8 = 1;
pub(super) const INFORMATION: u8 = 3;

pub(super) struct Document<'a> {
    pipeline: &'a Pipeline,
    workspace: Workspace<'a>,
    path: PathBuf,
    text: String,
    /// From the last analysis that succeeded.
    loops: Vec<Shown>,
    problems: Vec<Value>,
    pub is_stale: bool,
    pub is_unpublished: bool,
}

/// Bytes of a line, which counts from 0, as the protocol has them: in UTF-16 units.
pub(super) fn range(text: &str, line: usize, bytes: Range<usize>) -> Value {
    range_in_line(text.lines().nth(line).unwrap_or_default(), line, bytes)
}

pub(super) fn range_in_line(content: &str, line: usize, bytes: Range<usize>) -> Value {
    let position = |byte| json!({"line": line, "character": content[..content.floor_char_boundary(byte)].encode_utf16().count()});
    json!({"start": position(bytes.start), "end": position(bytes.end)})
}

pub(super) fn diagnostic(range: Value, severity: u8, message: &str) -> Value {
    json!({"range": range, "severity": severity, "source": "loopfacts", "message": message})
}

impl<'a> Document<'a> {
    /// `None` unless it is a file of a kind that we read.
    pub fn open(pipeline: &'a Pipeline, uri: &str, text: &str) -> Option<Self> {
        let path = real_path(&Url::parse(uri).ok()?.to_file_path().ok()?);
        (Language::of(&path).is_some() || path.extension().is_some_and(|e| e == "ll" || e == "dl"))
            .then(|| Self {
                pipeline,
                workspace: Workspace::new(pipeline, Vec::new(), Detail::Verdicts),
                path,
                text: text.to_owned(),
                loops: Vec::new(),
                problems: Vec::new(),
                is_stale: true,
                is_unpublished: false,
            })
    }

    pub fn edit(&mut self, text: &str) {
        (self.text, self.is_stale) = (text.to_owned(), true);
    }

    pub fn analyse(&mut self) {
        (self.is_stale, self.is_unpublished) = (false, true);
        if self
            .path
            .extension()
            .is_some_and(|extension| extension == "dl")
        {
            self.problems = rule_files::diagnostics(self.pipeline, &self.path, &self.text);
            return;
        }
        let is_saved = fs::read(&self.path).is_ok_and(|bytes| bytes == self.text.as_bytes());
        let unsaved = (!is_saved).then(|| self.text.clone());
        // Only clang can be told to read other text under a file's own name.
        if matches!(
            Language::of(&self.path),
            None | Some(Language::C | Language::Cpp)
        ) {
            self.workspace.set_unsaved(&self.path, unsaved);
        }
        let (files, errors) = self.inputs();
        let errors = self
            .workspace
            .refresh_files(files, errors)
            .map_or_else(|error| vec![error], |update| update.errors);
        self.problems = errors.iter().map(|error| self.failure(error)).collect();
        if errors.is_empty() {
            self.loops = loops::shown(self.workspace.functions(), &self.path, &self.text);
        }
    }

    /// The file as its project compiles it, or else on its own.
    fn inputs(&mut self) -> (Vec<Input>, Vec<Error>) {
        let is_rust = Language::of(&self.path) == Some(Language::Rust);
        let names: &[&str] = match Language::of(&self.path) {
            Some(Language::Rust) => &[MANIFEST],
            Some(Language::C | Language::Cpp) => &[DATABASE, "build/compile_commands.json"],
            _ => &[],
        };
        let candidates = self
            .path
            .ancestors()
            .skip(1)
            .flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let project = candidates.into_iter().find(|file| file.is_file());
        let (mut files, errors) = self.workspace.list(project.as_slice());
        let holds = |file: &Input| {
            file.path == self.path
                || is_rust
                    && file
                        .path
                        .parent()
                        .is_some_and(|folder| self.path.starts_with(folder))
        };
        files.retain(holds);
        if files.is_empty() {
            files.push(Input::file(&self.path));
        }
        (files, errors)
    }

    /// Placed at the first line of this file that the message names.
    fn failure(&self, error: &Error) -> Value {
        let (message, name) = (
            error.to_string(),
            self.path
                .file_name()
                .map(Path::new)
                .unwrap_or(&self.path)
                .display()
                .to_string()
                + ":",
        );
        let numbers = message
            .split(&name)
            .skip(1)
            .filter_map(|rest| rest.split(':').next()?.parse::<usize>().ok());
        let line = numbers.into_iter().next().unwrap_or(1).saturating_sub(1);
        diagnostic(range(&self.text, line, 0..usize::MAX), ERROR, &message)
    }

    pub fn diagnostics(&self) -> Vec<Value> {
        self.problems
            .iter()
            .chain(self.loops.iter().filter_map(|each| each.gain.as_ref()))
            .cloned()
            .collect()
    }

    pub fn hints(&self, lines: RangeInclusive<usize>) -> Vec<Value> {
        let hint = |each: &Shown| json!({"position": range(&self.text, each.line, 0..usize::MAX)["end"], "label": each.hint, "paddingLeft": true});
        self.loops
            .iter()
            .filter(|each| lines.contains(&each.line))
            .map(hint)
            .collect()
    }

    pub fn hover(&self, line: usize) -> Option<Value> {
        let entries: Vec<&str> = self
            .loops
            .iter()
            .filter(|each| each.line == line)
            .map(|each| &*each.hover)
            .collect();
        (!entries.is_empty())
            .then(|| json!({"contents": {"kind": "plaintext", "value": entries.join("\n\n")}}))
    }
}
