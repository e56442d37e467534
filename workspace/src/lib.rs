//! Analysis that follows edits, and runs the rules again only for functions whose facts changed.

mod content;
mod deriving;
mod reading;

use deriving::{Deriver, Held};
use loopfacts_engine::input::{Input, Stamp};
use loopfacts_engine::query::{AnswerChange, Catalogue, Member, Query, Standing};
use loopfacts_engine::{Error, Facts, Finding, Limits, Pipeline, Value};
use loopfacts_names::Sources;
use loopfacts_report::changes::{Outline, VerdictChange, compare};
use loopfacts_report::model as report;
use loopfacts_report::model::{Detail, Module, Report};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What one [`Workspace::refresh`] found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Update {
    /// How many functions with loops the rules ran on.
    pub analysed: usize,
    /// How many other functions with loops the workspace holds.
    pub reused: usize,
    pub changes: Vec<VerdictChange>,
    /// One for each standing query.
    pub queries: Vec<AnswerChange>,
    /// What the lints find now and did not before. One that only moved is not new.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new_findings: Vec<Finding>,
    /// What they no longer find.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gone_findings: Vec<Finding>,
    /// The inputs that fail now. Each keeps its last good results.
    pub errors: Vec<Error>,
    /// Of the inputs that were read, such as that a function was skipped. Each names its file.
    pub warnings: Vec<String>,
    /// Whether any input was read, dropped, or failed in a new way.
    #[serde(skip)]
    #[doc(hidden)]
    pub has_news: bool,
}

impl Update {
    #[doc(hidden)]
    pub fn compare_findings(&mut self, before: &[Finding], now: &[Finding]) {
        let beyond = |these: &[Finding], others: &[Finding]| {
            let key = |it: &Finding| {
                (
                    it.module.clone(),
                    it.function.clone(),
                    it.level,
                    it.code.clone(),
                    it.message.clone(),
                )
            };
            let mut unmatched = BTreeMap::<_, isize>::new();
            (others.iter()).for_each(|it| *unmatched.entry(key(it)).or_default() += 1);
            let is_beyond = |it: &&Finding| {
                let count = unmatched.entry(key(it)).or_default();
                *count -= 1;
                *count < 0
            };
            these.iter().filter(is_beyond).cloned().collect()
        };
        (self.new_findings, self.gone_findings) = (beyond(now, before), beyond(before, now));
    }
}

/// One file, with what was last made of it.
struct Tracked<'a> {
    input: Input,
    stamps: Vec<(PathBuf, Stamp)>,
    /// From the last read that succeeded.
    module: Option<loopfacts_engine::Read>,
    bodies: Option<loopfacts_engine::Bodies>,
    functions: Vec<Held<'a>>,
    error: Option<Error>,
}

impl Tracked<'_> {
    fn shown(&self) -> impl Iterator<Item = &report::Function> {
        (self.functions.iter()).filter_map(|held| held.shown.as_deref())
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let own = self
            .module
            .iter()
            .flat_map(|module| module.warnings.clone());
        own.chain(report::warnings(self.shown()))
    }
}

/// Holds the verdicts on a set of inputs, and the answers to standing queries.
pub struct Workspace<'a> {
    pipeline: &'a Pipeline,
    deriver: Deriver<'a>,
    queries: Vec<Standing>,
    findings: Vec<Finding>,
    files: Vec<Tracked<'a>>,
    /// By input: the stamp of its project file, and the sources that it listed.
    projects: BTreeMap<PathBuf, (Stamp, Vec<Input>)>,
    /// Inputs that could not even be listed.
    errors: Vec<Error>,
    /// By real path, text that an editor has not saved.
    unsaved: BTreeMap<PathBuf, String>,
}

impl<'a> Workspace<'a> {
    /// An empty workspace, which keeps the answer to each of `queries` up to date.
    #[doc(hidden)]
    pub fn with_queries(pipeline: &'a Pipeline, queries: &[&str]) -> Result<Self, Error> {
        let catalogue = Catalogue::new(pipeline.rules.program());
        let standing = |text| {
            Standing::new(
                Query::parse(&catalogue, text)?,
                &catalogue,
                Limits::default(),
            )
        };
        let queries = queries
            .iter()
            .copied()
            .map(standing)
            .collect::<Result<_, _>>()?;
        Ok(Self::new(pipeline, queries, Detail::Full))
    }

    #[doc(hidden)]
    pub fn new(pipeline: &'a Pipeline, queries: Vec<Standing>, detail: Detail) -> Self {
        let mut wanted = pipeline.relations(&detail.relations());
        wanted.extend(queries.iter().flat_map(Standing::derived_inputs));
        let (files, projects, errors, unsaved) = Default::default();
        Self {
            pipeline,
            deriver: Deriver::new(pipeline, wanted),
            queries,
            findings: Vec::new(),
            files,
            projects,
            errors,
            unsaved,
        }
    }

    /// Makes `inputs` the workspace's, and reads those that changed or whose headers did.
    /// Fails only if the rules or a query do.
    pub fn refresh(&mut self, inputs: &[impl AsRef<Path>]) -> Result<Update, Error> {
        let (files, errors) = self.list(inputs);
        self.refresh_files(files, errors)
    }

    #[doc(hidden)]
    pub fn refresh_files(
        &mut self,
        files: Vec<Input>,
        errors: Vec<Error>,
    ) -> Result<Update, Error> {
        let errors_before = self.error_texts();
        self.errors = errors;
        let mut old = self.track(files);
        let (read, sources) = (self.read_stale(), self.sources());
        let mut update = Update {
            has_news: !read.is_empty() || !old.is_empty(),
            ..Update::default()
        };
        for (index, _) in &read {
            old.append(&mut self.files[*index].functions);
        }
        let before: Vec<_> = old.iter().filter_map(|held| held.shown.clone()).collect();
        let (indexes, modules): (Vec<usize>, Vec<_>) = read.into_iter().unzip();
        let (held, analysed) = self.deriver.hold(modules, old, &sources)?;
        for (&index, functions) in indexes.iter().zip(held) {
            self.files[index].functions = functions;
        }
        let after = indexes
            .iter()
            .flat_map(|&index| &self.files[index].functions);
        let after: Vec<_> = after
            .filter_map(|held| held.shown.as_deref().map(Outline::of))
            .collect();
        update.changes = compare(
            &Vec::from_iter(before.iter().map(|function| Outline::of(function))),
            &after,
            &self.pipeline.analyses,
        );
        update.analysed = analysed;
        update.reused = self
            .functions()
            .filter(|function| !function.loops.is_empty() || function.skipped.is_some())
            .count()
            - analysed;
        update.queries = self.update_queries(&indexes, &sources)?;
        if update.has_news && !self.pipeline.lints.is_empty() {
            let held = self.files.iter().flat_map(|file| &file.functions);
            let functions = held.map(|held| held.function.clone()).collect();
            let findings = Facts::of(self.pipeline, functions, sources).findings()?;
            update.compare_findings(&self.findings, &findings);
            self.findings = findings;
        }
        update.warnings = (indexes.iter().map(|&index| &self.files[index]))
            .flat_map(|file| {
                let path = file.input.path.display();
                (file.warnings()).map(move |warning| format!("{path}: {warning}"))
            })
            .collect();
        update.errors = self.all_errors().cloned().collect();
        update.has_news |= self.error_texts() != errors_before;
        Ok(update)
    }

    fn update_queries(
        &mut self,
        read: &[usize],
        sources: &Sources,
    ) -> Result<Vec<AnswerChange>, Error> {
        let members = self.files.iter().enumerate().flat_map(|(index, file)| {
            file.functions.iter().map(move |held| Member {
                key: held.key,
                function: &held.function,
                derived: (&held.derived.0, held.derived.1),
                changed: held.changed && read.contains(&index),
            })
        });
        let members: Vec<Member> = members.collect();
        self.queries
            .iter_mut()
            .map(|query| query.update(self.pipeline, &members, sources))
            .collect()
    }

    /// What a fresh analysis would give, except that a failing input keeps its last good module,
    /// and that the optimiser is asked only if the options say so.
    pub fn report(&self) -> Report {
        let modules = self.files.iter().filter_map(|file| {
            let (path, functions) = (file.input.path.clone(), file.shown().cloned().collect());
            Some(Module::new(path, file.module.clone()?, functions))
        });
        let mut report = Report::new(
            self.pipeline,
            modules.collect(),
            self.all_errors().cloned().collect(),
        );
        report.findings = (!self.pipeline.lints.is_empty()).then(|| self.findings.clone());
        report
    }

    /// What the lints of the options find.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The rows of the standing query at that position, in order, with things by name.
    pub fn answer(&self, query: usize) -> Option<Vec<Vec<Value>>> {
        self.queries.get(query).map(Standing::rows)
    }

    #[doc(hidden)]
    pub fn functions(&self) -> impl Iterator<Item = &report::Function> {
        self.files.iter().flat_map(Tracked::shown)
    }

    /// Every file whose change would call for a refresh.
    #[doc(hidden)]
    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        self.files
            .iter()
            .flat_map(|file| &file.stamps)
            .map(|(path, _)| &**path)
    }

    fn all_errors(&self) -> impl Iterator<Item = &Error> {
        self.errors
            .iter()
            .chain(self.files.iter().filter_map(|file| file.error.as_ref()))
    }

    fn error_texts(&self) -> Vec<String> {
        self.all_errors().map(Error::to_string).collect()
    }
}
