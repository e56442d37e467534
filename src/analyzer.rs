//! The entry point of the library: options, the rules, and the threads and workers that run them.

use crate::batches::Batches;
use crate::corpus::index::evaluator;
use crate::error::{Error, suggestion};
use crate::fact_files::folder;
use crate::input::{self, Input, Purpose};
use crate::names::Sources;
use crate::opened::Opened;
use crate::options::Options;
use crate::report::{self, Detail, Module, Report};
use indicatif::ProgressBar;
use loopfacts_extractors::spirv;
use loopfacts_facts::{FunctionFacts, Relation, Size};
use loopfacts_rules::{RuleSet, Settings};
use loopfacts_worker::Worker;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

const WORKER_ARGUMENT: &str = "--loopfacts-worker";

/// Call this first in `main`. libLLVM runs in child processes, which are copies of the running
/// program; in such a child this does its work and exits, and elsewhere it returns at once.
pub fn serve_if_worker() {
    match std::env::args_os().nth(1) {
        Some(first) if first == WORKER_ARGUMENT => loopfacts_worker::serve(),
        Some(first) if first == evaluator::ARGUMENT => evaluator::serve(),
        _ => {}
    }
}

/// A worker that is already loading libLLVM, for an IR file of that size.
pub(crate) fn prepared_worker(input_bytes: usize) -> Option<Worker> {
    let mut worker = Worker::new(std::env::current_exe().ok()?, &[WORKER_ARGUMENT]);
    worker.prepare(input_bytes);
    Some(worker)
}

/// Analyses and rewrites modules. It keeps its child processes between calls.
pub struct Analyzer {
    pub(crate) options: Options,
    pub(crate) rules: RuleSet,
    pub(crate) settings: Settings,
    pub(crate) size_limits: Size,
    pub(crate) threads: rayon::ThreadPool,
    pub(crate) progress: ProgressBar,
    /// No later call will need its workers.
    pub(crate) is_for_one_report: bool,
    pub(crate) worker_program: PathBuf,
    idle_workers: Mutex<Vec<Worker>>,
}

/// Which functions of a module to hand over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Functions {
    All,
    WithCycles,
}

/// What is known of a module besides its functions.
pub(crate) struct Read {
    pub ir: &'static str,
    pub target: String,
    pub warnings: Vec<String>,
}

impl Analyzer {
    /// Fails if the rules do not load, or lack a setting that `options` gives.
    pub fn new(options: Options) -> Result<Self, Error> {
        let rules = match &options.rules {
            Some(folder) => {
                RuleSet::from_folder(folder).map_err(|e| Error::Rules(e.to_string()))?
            }
            None => RuleSet::built_in().with_profile(options.profile.clone()),
        };
        let settings = options.settings.clone();
        let size_limits =
            (rules.size_limits(&settings)).map_err(|e| Error::Rules(e.to_string()))?;
        let worker_program = (options.worker.clone())
            .map_or_else(std::env::current_exe, Ok)
            .map_err(|e| Error::System(format!("cannot find this program's own file: {e}")))?;
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(options.jobs)
            .stack_size(64 << 20)
            .start_handler(|_| loopfacts_worker::widen_heap())
            .build()
            .map_err(|e| Error::System(format!("cannot start threads: {e}")))?;
        let analyzer = Self {
            options,
            rules,
            settings,
            size_limits,
            threads,
            progress: ProgressBar::hidden(),
            is_for_one_report: false,
            worker_program,
            idle_workers: Mutex::default(),
        };
        analyzer.check_settings()?;
        Ok(analyzer)
    }

    /// Reports on files and folders. An input that fails is listed in [`Report::errors`].
    pub fn analyze(&self, inputs: &[impl AsRef<Path>]) -> Report {
        self.report(inputs, Detail::Full)
    }

    pub(crate) fn report(&self, inputs: &[impl AsRef<Path>], detail: Detail) -> Report {
        let (files, mut errors) = input::files(inputs);
        let sources = Sources::of_inputs(files.iter().map(|file| &*file.path));
        let batches = Batches::new(self, &detail.relations(), |analysis, functions| {
            Ok(report::functions(analysis, functions, &sources))
        });
        let opened: Vec<OnceLock<_>> = files.iter().map(|_| OnceLock::new()).collect();
        self.progress.set_length(files.len() as u64);
        self.threads.in_place_scope(|scope| {
            for (index, (file, slot)) in files.iter().zip(&opened).enumerate() {
                let batches = &batches;
                scope.spawn(move |scope| {
                    let each = |facts| batches.add(scope, index, facts);
                    slot.get_or_init(|| self.read(file, Functions::WithCycles, each));
                    self.progress.inc(1);
                });
            }
            // The rules are set up while a worker starts.
            self.rules.program();
        });
        let spare = self.dismiss_spare_workers();
        let mut results = batches.finish();
        drop(spare);
        let mut modules = Vec::new();
        for (index, (Input { path, .. }, opened)) in files.into_iter().zip(opened).enumerate() {
            let opened = opened.into_inner().expect("every file has been opened");
            let module = opened.and_then(
                |Read {
                     ir,
                     target,
                     mut warnings,
                 }| {
                    let functions = results.take(index, &path)?;
                    warnings.extend(report::warnings(&functions));
                    Ok(Module {
                        path,
                        ir,
                        target,
                        warnings,
                        functions,
                    })
                },
            );
            match module {
                Ok(module) => modules.push(module),
                Err(error) => errors.push(error),
            }
        }
        Report {
            schema: report::SCHEMA,
            modules,
            errors,
        }
    }

    /// Hands the functions of any kind of input to `each`, for analysis.
    pub(crate) fn read(
        &self,
        input: &Input,
        which: Functions,
        each: impl FnMut(FunctionFacts),
    ) -> Result<Read, Error> {
        if folder::is_fact_folder(&input.path) {
            let cycles = [Relation::NaturalLoop, Relation::IrreducibleEdge];
            let has_cycle =
                |facts: &FunctionFacts| cycles.iter().any(|&each| facts.rows(each).len() > 0);
            let functions = folder::read(&input.path)?
                .into_iter()
                .map(|function| function.facts);
            functions
                .filter(|facts| which == Functions::All || has_cycle(facts))
                .for_each(each);
            return Ok(Read {
                ir: "facts",
                target: String::new(),
                warnings: folder::warnings(&input.path),
            });
        }
        self.open(input, Purpose::Analyze, which, each, |opened| {
            Ok(Read {
                ir: opened.ir(),
                target: opened.target(),
                warnings: opened.warnings(),
            })
        })
    }

    /// Compiles the file if it is a source, hands its functions to `each`, and then
    /// the module to `finish`.
    pub(crate) fn open<T>(
        &self,
        input: &Input,
        purpose: Purpose,
        which: Functions,
        each: impl FnMut(FunctionFacts),
        finish: impl FnOnce(Opened) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let ir = input::read(input, purpose, &self.options.compiler_flags)?;
        if spirv::is_spirv(&ir) || input::is_named_spirv(&input.path) {
            let module = spirv::Module::read(&ir).map_err(|e| Error::file(&input.path, e))?;
            let options = spirv::Options {
                as_is: self.options.as_is,
                cycles_only: which == Functions::WithCycles,
                limits: Some(self.size_limits),
            };
            spirv::extract(&module, options, each);
            return finish(Opened::Spirv(module));
        }
        let options = loopfacts_worker::Options {
            as_is: self.options.as_is,
            cycles_only: which == Functions::WithCycles,
            limits: Some(self.size_limits),
            for_rewrite: purpose == Purpose::Rewrite,
            is_brief: self.is_for_one_report,
        };
        let idle = self.idle_workers.lock().unwrap().pop();
        let mut worker = idle.unwrap_or_else(|| self.worker());
        let opened = worker.open_bytes(&input.path, ir, options, each);
        let result = opened
            .map(Opened::Llvm)
            .map_err(Error::from_worker)
            .and_then(finish);
        self.idle_workers.lock().unwrap().push(worker);
        result
    }

    pub(crate) fn adopt(&self, worker: Option<Worker>) {
        self.idle_workers.lock().unwrap().extend(worker);
    }

    /// A worker takes milliseconds to free libLLVM, which need not wait for the rules.
    fn dismiss_spare_workers(&self) -> Vec<Worker> {
        let mut idle = self.idle_workers.lock().unwrap();
        let spare = Vec::from_iter(idle.extract_if(.., |_| self.is_for_one_report));
        spare.iter().for_each(Worker::dismiss);
        spare
    }

    pub(crate) fn worker(&self) -> Worker {
        Worker::new(&self.worker_program, &[WORKER_ARGUMENT])
    }

    /// The indexes of those of the relations that the rules have.
    pub(crate) fn relations(&self, names: &[&str]) -> Vec<usize> {
        let program = self.rules.program();
        names
            .iter()
            .filter_map(|name| program.relation(name))
            .collect()
    }

    /// The relations that need no input, such as `reason` and `default_setting`.
    pub(crate) fn constants(&self, names: &[&str]) -> Result<loopfacts_rules::Analysis<'_>, Error> {
        (self
            .rules
            .analyse([], &self.settings, &self.relations(names)))
        .map_err(|e| Error::Rules(e.to_string()))
    }

    fn check_settings(&self) -> Result<(), Error> {
        if self.options.settings.is_empty() {
            return Ok(());
        }
        let defaults = self.constants(&["default_setting", "bad_setting"])?;
        let bad = (defaults.rows("bad_setting")).map(|row| row.map(|cell| defaults.text(cell)));
        if let Some([name, allowed]) = bad.min() {
            return Err(Error::Usage(format!(
                "the setting `{name}` must be {allowed}"
            )));
        }
        let known: Vec<&str> = (defaults.rows("default_setting"))
            .map(|[name, _, _]| defaults.text(name))
            .collect();
        let mut given = self.options.settings.keys();
        match given.find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(Error::Usage(format!(
                "there is no setting `{name}`{}",
                suggestion(name, known.into_iter())
            ))),
            None => Ok(()),
        }
    }
}
