//! An open file, and what the editor is told about it.

use super::diagnostic::{ERROR, diagnostic, range};
use super::findings::{self, Placed};
use super::loops::{self, Shown};
use super::rule_files;
use loopfacts_engine::input::Input;
use loopfacts_engine::paths::{DATABASE, MANIFEST, real_path};
use loopfacts_engine::{Error, Pipeline};
use loopfacts_names::{Language, is_header, suffix};
use loopfacts_report::model::Detail;
use loopfacts_workspace::Workspace;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use url::Url;

/// How many of the sources that include a header are compiled for its loops.
const MOST_INCLUDERS: usize = 3;

pub(super) struct Document<'a> {
    pipeline: &'a Pipeline,
    workspace: Workspace<'a>,
    pub path: PathBuf,
    text: String,
    /// From the last analysis that succeeded.
    loops: Vec<Shown>,
    findings: Vec<Placed>,
    problems: Vec<Value>,
    pub is_stale: bool,
    pub is_unpublished: bool,
}

impl<'a> Document<'a> {
    /// `None` unless it is a file of a kind that we read.
    pub fn open(pipeline: &'a Pipeline, uri: &str, text: &str) -> Option<Self> {
        let path = real_path(&Url::parse(uri).ok()?.to_file_path().ok()?);
        (Language::of(&path).is_some()
            || is_header(&path)
            || matches!(&*suffix(&path), "ll" | "dl"))
        .then(|| Self {
            pipeline,
            workspace: Workspace::new(pipeline, Vec::new(), Detail::Verdicts),
            path,
            text: text.to_owned(),
            loops: Vec::new(),
            findings: Vec::new(),
            problems: Vec::new(),
            is_stale: true,
            is_unpublished: false,
        })
    }

    pub fn edit(&mut self, text: &str) {
        (self.text, self.is_stale) = (text.to_owned(), true);
    }

    /// Its path and text, unless that is saved. Only clang can be told to read other text under a file's own name.
    pub fn unsaved(&self) -> (PathBuf, Option<String>) {
        let is_saved = fs::read(&self.path).is_ok_and(|bytes| bytes == self.text.as_bytes());
        let is_usable =
            Language::of(&self.path).is_none_or(Language::uses_clang) && suffix(&self.path) != "dl";
        (
            self.path.clone(),
            (is_usable && !is_saved).then(|| self.text.clone()),
        )
    }

    pub fn reads(&self, path: &Path) -> bool {
        self.workspace.dependencies().any(|each| each == path)
    }

    /// `unsaved` has an entry for each file that is or was open.
    pub fn analyse(&mut self, unsaved: &BTreeMap<PathBuf, Option<String>>) {
        (self.is_stale, self.is_unpublished) = (false, true);
        if suffix(&self.path) == "dl" {
            self.problems = rule_files::diagnostics(self.pipeline, &self.path, &self.text);
            return;
        }
        for (path, text) in unsaved {
            self.workspace.set_unsaved(path, text.clone());
        }
        let (files, errors) = self.inputs();
        let errors = self
            .workspace
            .refresh_files(files, errors)
            .map_or_else(|error| vec![error], |update| update.errors);
        self.problems = errors.iter().map(|error| self.failure(error)).collect();
        if errors.is_empty() {
            let saved =
                || String::from_utf8_lossy(&fs::read(&self.path).unwrap_or_default()).into_owned();
            let analysed = unsaved
                .get(&self.path)
                .cloned()
                .flatten()
                .unwrap_or_else(saved);
            self.findings = findings::placed(self.workspace.findings(), &self.path, &analysed);
            self.loops = loops::shown(
                self.workspace.functions(),
                &self.path,
                &analysed,
                &self.pipeline.analyses,
            );
        }
    }

    /// The file as its project compiles it, or else on its own.
    fn inputs(&mut self) -> (Vec<Input>, Vec<Error>) {
        let is_rust = Language::of(&self.path) == Some(Language::Rust);
        let names: &[&str] = match Language::of(&self.path) {
            Some(Language::Rust) => &[MANIFEST],
            language if language.map_or(is_header(&self.path), Language::uses_clang) => {
                &[DATABASE, "build/compile_commands.json"]
            }
            _ => &[],
        };
        let candidates = self
            .path
            .ancestors()
            .skip(1)
            .flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let project = candidates.into_iter().find(|file| file.is_file());
        let (mut files, errors) = self.workspace.list(project.as_slice());
        if is_header(&self.path) {
            return (self.includers(files), errors);
        }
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

    /// Sources that name this header: of its project, or else of its folder.
    fn includers(&self, mut sources: Vec<Input>) -> Vec<Input> {
        if sources.is_empty() {
            let neighbours = fs::read_dir(self.path.with_file_name(""))
                .into_iter()
                .flatten()
                .flatten();
            sources.extend(neighbours.map(|entry| Input::file(entry.path())));
            sources.sort_by(|one, other| one.path.cmp(&other.path));
        }
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let includes = |source: &Input| {
            let text = source
                .language()
                .filter(|_| source.path.is_file())
                .and_then(|_| fs::read(&source.path).ok());
            String::from_utf8_lossy(&text.unwrap_or_default())
                .lines()
                .any(|line| line.contains("include") && line.contains(&*name))
        };
        sources
            .into_iter()
            .filter(includes)
            .take(MOST_INCLUDERS)
            .collect()
    }

    /// The loops whose first lines are still as they were analysed, and where they were.
    fn current(&self) -> impl Iterator<Item = &Shown> {
        let is_current = self.is_current();
        (self.loops.iter()).filter(move |each| is_current(each.line, &each.content))
    }

    /// Says whether a line still has that content.
    fn is_current(&self) -> impl Fn(usize, &str) -> bool {
        let lines = Vec::from_iter(self.text.lines());
        let plain = |line: &str| line.replace(|c: char| !c.is_ascii_graphic(), "");
        move |line, content| {
            lines
                .get(line)
                .is_some_and(|now| plain(now) == plain(content))
        }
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
        let is_current = self.is_current();
        let findings = self
            .findings
            .iter()
            .filter(|it| is_current(it.line, &it.content));
        self.problems
            .iter()
            .chain(findings.map(|it| &it.diagnostic))
            .chain(self.current().filter_map(|each| each.gain.as_ref()))
            .cloned()
            .collect()
    }

    pub fn hints(&self, lines: RangeInclusive<usize>) -> Vec<Value> {
        let hint = |each: &Shown| json!({"position": range(&self.text, each.line, 0..usize::MAX)["end"], "label": each.hint, "paddingLeft": true});
        self.current()
            .filter(|each| lines.contains(&each.line))
            .map(hint)
            .collect()
    }

    pub fn hover(&self, line: usize) -> Option<Value> {
        let entries: Vec<&str> = self
            .current()
            .filter(|each| each.line == line)
            .map(|each| &*each.hover)
            .collect();
        (!entries.is_empty())
            .then(|| json!({"contents": {"kind": "plaintext", "value": entries.join("\n\n")}}))
    }
}
