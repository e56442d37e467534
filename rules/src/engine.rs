//! Loads a rule set and runs it on one of the two engines.

use loopfacts_datalog::{Database, Error, Functors, Limits, Program, RunError, Source, Symbols};
use std::{fs, io, path::Path, rc::Rc};

const ENTRY: &str = "main.dl";
const SCHEMA: &str = "schema.dl";

/// The name and text of each built-in file.
static BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

#[cfg(feature = "compiled")]
static COMPILED: loopfacts_datalog::compiled::Compiled =
    include!(concat!(env!("OUT_DIR"), "/compiled.rs"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Ascent code, generated from the built-in rules at build time.
    Compiled,
    /// Differential dataflow, built from the rule text for each run.
    Dataflow,
}

/// A checked program and the engine that runs it. Threads may share one.
#[derive(Debug)]
pub struct RuleSet {
    program: Program,
    engine: Engine,
    limits: Limits,
}

impl RuleSet {
    /// The built-in rules, compiled if this build has the `compiled` feature.
    pub fn built_in() -> Self {
        let loader = |name: &str| {
            let found = BUILT_IN.iter().find(|(file, _)| *file == name);
            found
                .map(|(_, text)| (*text).to_owned())
                .ok_or_else(|| io::ErrorKind::NotFound.into())
        };
        let program = Program::load(ENTRY, &loader).expect("the build checks the built-in rules");
        Self {
            program,
            engine: if cfg!(feature = "compiled") {
                Engine::Compiled
            } else {
                Engine::Dataflow
            },
            limits: Limits::default(),
        }
    }

    /// The rules that start at `main.dl` in a folder. Without a `schema.dl` it gets the built-in one.
    pub fn from_folder(folder: &Path) -> Result<Self, Error> {
        let loader = |name: &str| match fs::read_to_string(folder.join(name)) {
            Err(error) if name == SCHEMA && error.kind() == io::ErrorKind::NotFound => {
                Ok(loopfacts_facts::SCHEMA.to_owned())
            }
            Err(error) => Err(io::Error::new(
                error.kind(),
                format!("{error}, in {}", folder.display()),
            )),
            text => text,
        };
        Ok(Self {
            program: Program::load(ENTRY, &loader)?,
            engine: Engine::Dataflow,
            limits: Limits::default(),
        })
    }

    /// The same rules on the dataflow evaluator.
    pub fn on_dataflow(self) -> Self {
        Self {
            engine: Engine::Dataflow,
            ..self
        }
    }

    /// Bounds each run on the dataflow evaluator, since edited rules may never finish.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The files of the rule set, named from its folder.
    pub fn sources(&self) -> &[Source] {
        self.program.sources()
    }

    /// Derives the `wanted` relations; the other tables come back empty.
    ///
    /// `symbols` must have started as [`Program::symbols`]. Input rows may repeat, and only those
    /// of [`Program::needed_for`] are read.
    pub fn run(
        &self,
        input: Database,
        symbols: &mut Symbols,
        functors: Rc<dyn Functors>,
        wanted: &[usize],
    ) -> Result<Database, RunError> {
        #[cfg(feature = "compiled")]
        if self.engine == Engine::Compiled {
            return COMPILED.evaluate(&self.program, input, symbols, functors, wanted);
        }
        loopfacts_datalog::evaluate(&self.program, input, symbols, functors, wanted, self.limits)
    }
}
