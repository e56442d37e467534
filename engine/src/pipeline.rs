//! Options, the rules, and the threads and workers that run them.

use crate::error::{Error, suggestion};
use crate::options::Options;
use crate::query::{Catalogue, Lint};
use indicatif::ProgressBar;
use loopfacts_facts::{FunctionFacts, Size};
use loopfacts_rules::{Analysis, Declared, RuleSet, Settings, tables};
use loopfacts_samples::Profile;
use loopfacts_worker::Worker;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

const WORKER_ARGUMENT: &str = "--loopfacts-worker";

/// In a worker process this does the work and exits. Elsewhere it returns at once.
pub fn serve_if_worker() {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == WORKER_ARGUMENT)
    {
        loopfacts_worker::serve()
    }
}

/// Takes inputs to rows, and plans to rewritten modules. It keeps its child processes between calls.
pub struct Pipeline {
    pub options: Options,
    pub rules: RuleSet,
    pub analyses: Vec<Declared>,
    pub lints: Vec<Lint>,
    pub threads: rayon::ThreadPool,
    pub progress: ProgressBar,
    pub worker_program: PathBuf,
    pub(crate) settings: Settings,
    /// A function past these is skipped by the rules, so it need not be normalised.
    pub(crate) size_limits: Size,
    pub(crate) profile: Option<Profile>,
    pub(crate) idle_workers: Mutex<Vec<Worker>>,
    /// How many pieces of shared work no thread has started on.
    pub(crate) waiting: AtomicUsize,
}

tables! {
    SettingRows { setting, default_setting, bad_setting }
}

fn indexes(rules: &RuleSet, names: &[&str]) -> Vec<usize> {
    names
        .iter()
        .filter_map(|name| rules.program().relation(name))
        .collect()
}

impl Pipeline {
    /// Fails if the rules or the samples do not load, or the rules lack something that `options` names.
    pub fn new(options: Options) -> Result<Self, Error> {
        let rules = match &options.rules {
            Some(folder) => {
                RuleSet::from_folder(folder).map_err(|e| Error::Rules(e.to_string()))?
            }
            None => RuleSet::built_in(),
        };
        let rules = rules.with_profile(options.profile.clone());
        let wanted = indexes(&rules, &[SettingRows::NAMES, Declared::RELATIONS].concat());
        let constants = rules.analyse([], &options.settings, &wanted)?;
        let (analyses, rows) = (constants.declared(), SettingRows::read(&constants));
        check_names(&analyses)?;
        rows.check(&options.settings)?;
        let size_limits = rows.size_limits();
        let worker_program = (options.worker.clone())
            .map_or_else(std::env::current_exe, Ok)
            .map_err(|e| Error::System(format!("cannot find this program's own file: {e}")))?;
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(options.jobs)
            .stack_size(64 << 20)
            .start_handler(|_| loopfacts_worker::widen_heap())
            .build()
            .map_err(|e| Error::System(format!("cannot start threads: {e}")))?;
        let read = |path: &PathBuf| {
            let read = if options.keeps_samples {
                Profile::read_once
            } else {
                Profile::read
            };
            read(path).map_err(|cause| Error::file(path, cause))
        };
        let lint = |path: &PathBuf| Lint::from_file(&Catalogue::new(rules.program()), path);
        Ok(Self {
            lints: options.lints.iter().map(lint).collect::<Result<_, _>>()?,
            settings: settings(&options, &analyses)?,
            profile: options.samples.as_ref().map(read).transpose()?,
            options,
            rules,
            analyses,
            size_limits,
            threads,
            progress: ProgressBar::hidden(),
            worker_program,
            idle_workers: Mutex::default(),
            waiting: AtomicUsize::new(0),
        })
    }

    pub fn worker(&self) -> Worker {
        Worker::new(&self.worker_program, &[WORKER_ARGUMENT])
    }

    /// The indexes of those of the relations that the rules have.
    pub fn relations(&self, names: &[&str]) -> Vec<usize> {
        indexes(&self.rules, names)
    }

    /// Runs the rules on one batch.
    pub fn analyse<'f>(
        &self,
        functions: impl IntoIterator<Item = &'f FunctionFacts>,
        wanted: &[usize],
    ) -> Result<Analysis<'_>, Error> {
        Ok(self.rules.analyse(functions, &self.settings, wanted)?)
    }

    /// Why programs or libraries that hold many of the samples are left out.
    pub fn sample_gaps(&self) -> &[String] {
        self.profile.as_ref().map_or(&[], |profile| &profile.gaps)
    }

    /// The relations that need no input, such as `reason` and `default_setting`.
    pub fn constants(&self, names: &[&str]) -> Result<Analysis<'_>, Error> {
        self.analyse([], &self.relations(names))
    }

    /// The analyses with these names, or all of them if there is none.
    pub fn choose(&self, names: &[String]) -> Result<Vec<Declared>, Error> {
        check_choices(
            "analysis",
            names,
            &Vec::from_iter(self.analyses.iter().map(|each| each.name)),
        )?;
        let is_named =
            |each: &&Declared| names.is_empty() || names.iter().any(|name| name == each.name);
        Ok(self.analyses.iter().filter(is_named).copied().collect())
    }
}

/// Fails unless each of `given` is `known`.
pub fn check_choices(what: &str, given: &[String], known: &[&str]) -> Result<(), Error> {
    match given.iter().find(|each| !known.contains(&each.as_str())) {
        Some(name) => Err(Error::Usage(format!(
            "there is no {what} `{name}`; choose from {}",
            known.join(", ")
        ))),
        None => Ok(()),
    }
}

/// A name becomes a key in JSON and part of a column's name.
fn check_names(analyses: &[Declared]) -> Result<(), Error> {
    let is_plain = |name: &str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
    };
    match analyses.iter().find(|each| !is_plain(each.name)) {
        Some(Declared { name, .. }) => Err(Error::Rules(format!(
            "the name of the analysis `{name}` must be lower-case letters, digits, `-` and `_`"
        ))),
        None => Ok(()),
    }
}

fn settings(options: &Options, analyses: &[Declared]) -> Result<Settings, Error> {
    let rewrites = Vec::from_iter(
        analyses
            .iter()
            .filter(|each| each.is_rewrite)
            .map(|each| each.name),
    );
    check_choices("rewrite", &options.only, &rewrites)?;
    let applies = |rewrite: &str| {
        (
            format!("apply-{rewrite}"),
            options.only.iter().any(|named| named == rewrite).into(),
        )
    };
    let restricted = rewrites
        .into_iter()
        .filter(|_| !options.only.is_empty())
        .map(applies);
    Ok(options
        .settings
        .clone()
        .into_iter()
        .chain(restricted)
        .collect())
}

impl SettingRows<'_> {
    fn size_limits(&self) -> Size {
        Size::from_fn(|measure| {
            let limit = (self.setting.all().iter())
                .find(|row| row.name.strip_prefix("max-function-") == Some(measure));
            limit.map_or(usize::MAX, |row| row.value.try_into().unwrap_or(0))
        })
    }

    fn check(&self, given: &Settings) -> Result<(), Error> {
        if let Some(bad) = self.bad_setting.all().first() {
            return Err(Error::Usage(format!(
                "the setting `{}` must be {}",
                bad.name, bad.allowed
            )));
        }
        let known = || self.default_setting.all().iter().map(|row| row.name);
        match given.keys().find(|name| !known().any(|each| each == *name)) {
            Some(name) => Err(Error::Usage(format!(
                "there is no setting `{name}`{}",
                suggestion(name, known())
            ))),
            None => Ok(()),
        }
    }
}
