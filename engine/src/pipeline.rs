//! Options, the rules, and the threads and workers that run them.

use crate::error::{Error, suggestion};
use crate::fact_files::folder;
use crate::input::{self, Input, Purpose};
use crate::opened::Opened;
use crate::options::Options;
use crate::paths::is_named_spirv;
use indicatif::ProgressBar;
use loopfacts_extractors::spirv;
use loopfacts_facts::{FunctionFacts, Relation, Size};
use loopfacts_rules::{RuleSet, Settings};
use loopfacts_worker::Worker;
use std::path::PathBuf;
use std::sync::Mutex;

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
    pub settings: Settings,
    pub size_limits: Size,
    pub threads: rayon::ThreadPool,
    pub progress: ProgressBar,
    pub worker_program: PathBuf,
    idle_workers: Mutex<Vec<Worker>>,
}

/// Which functions of a module to hand over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Functions {
    All,
    WithCycles,
}

/// What is known of a module besides its functions.
#[derive(Clone)]
pub struct Read {
    pub ir: &'static str,
    pub target: String,
    pub warnings: Vec<String>,
}

impl Pipeline {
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
        let pipeline = Self {
            options,
            rules,
            settings,
            size_limits,
            threads,
            progress: ProgressBar::hidden(),
            worker_program,
            idle_workers: Mutex::default(),
        };
        pipeline.check_settings()?;
        Ok(pipeline)
    }

    /// Hands the functions of any kind of input to `each`, for analysis.
    pub fn read(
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
    pub fn open<T>(
        &self,
        input: &Input,
        purpose: Purpose,
        which: Functions,
        each: impl FnMut(FunctionFacts),
        finish: impl FnOnce(Opened) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let ir = input::read(input, purpose, &self.options.compiler_flags)?;
        if spirv::is_spirv(&ir) || is_named_spirv(&input.path) {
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
            is_brief: false,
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

    pub fn worker(&self) -> Worker {
        Worker::new(&self.worker_program, &[WORKER_ARGUMENT])
    }

    /// The indexes of those of the relations that the rules have.
    pub fn relations(&self, names: &[&str]) -> Vec<usize> {
        let program = self.rules.program();
        names
            .iter()
            .filter_map(|name| program.relation(name))
            .collect()
    }

    /// The relations that need no input, such as `reason` and `default_setting`.
    pub fn constants(&self, names: &[&str]) -> Result<loopfacts_rules::Analysis<'_>, Error> {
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
