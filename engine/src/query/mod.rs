//! The user's rules over the facts of any number of modules.
//!
//! A built-in relation is filled when a query first needs it (`tables`, `across`) and then kept.
//! The query itself runs on the interpreter. In an id, a function's key is its position
//! among all the functions that were loaded.

mod across;
mod added;
mod answer;
mod catalogue;
mod formulas;
mod lints;
mod named;
mod program;
mod standing;
mod tables;

pub use standing::AnswerChange;
pub use standing::{Member, Standing};

pub use across::{Callees, loop_sites};
pub use answer::label;
pub use answer::{Table, Value};
pub use catalogue::{Catalogue, Entry, Origin, is_id};
pub use formulas::Formulas;
pub use lints::{Finding, Level, Lint};
pub use named::NAMED;
pub use program::Query;
pub use tables::derived_rows;

use crate::fact_files::delimited::read_inputs;
use crate::fact_files::folder::Defined;
use crate::reading::{Collected, Purpose};
use crate::{Error, Pipeline};
use loopfacts_datalog::{self as datalog, Cell, Database, Kind, Program, RunError, Symbols};
use loopfacts_facts::FunctionFacts;
use loopfacts_names::{Sources, demangle, skip_warning};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{rc::Rc, sync::Arc, time::Duration};

/// When to stop rules that may never finish.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most rows that a query may derive.
    pub rows: Option<u64>,
    pub time: Option<Duration>,
    /// The most bytes by which the process may grow while a query runs.
    pub memory: Option<u64>,
}

impl Limits {
    /// Only that of the memory which the machine has free.
    #[doc(hidden)]
    pub fn of_machine() -> Self {
        let datalog::Limits { rows, time, memory } = datalog::Limits::of_machine();
        Self { rows, time, memory }
    }

    #[doc(hidden)]
    pub fn of_rules(self) -> datalog::Limits {
        datalog::Limits {
            rows: self.rows,
            time: self.time,
            memory: self.memory,
        }
    }

    /// Says how to lift the limit that stopped a run.
    #[doc(hidden)]
    pub fn advise(error: RunError) -> Error {
        Error::Rules(match error {
            RunError::RowLimit(_) => format!("{error}; if they do finish, raise --max-rows"),
            RunError::TimeLimit(_) => format!("{error}; if they do finish, raise --timeout"),
            RunError::MemoryLimit(_) => format!("{error}; if they do finish, raise --max-memory"),
            _ => error.to_string(),
        })
    }
}

impl Default for Limits {
    /// 30 million rows, 30 seconds and 1,500 MiB.
    fn default() -> Self {
        Self {
            rows: Some(30_000_000),
            time: Some(Duration::from_secs(30)),
            memory: Some(1500 << 20),
        }
    }
}

/// Modules that were read once, to answer any number of queries.
pub struct Facts<'a> {
    /// The limits of each query.
    pub limits: Limits,
    /// Where the files of a query's own `.input` relations are.
    #[doc(hidden)]
    pub input_folder: PathBuf,
    #[doc(hidden)]
    pub pipeline: &'a Pipeline,
    #[doc(hidden)]
    pub functions: Vec<Defined>,
    /// An entry for each input that was read.
    #[doc(hidden)]
    pub warnings: Vec<(PathBuf, Vec<String>)>,
    #[doc(hidden)]
    pub catalogue: Catalogue,
    #[doc(hidden)]
    pub sources: Arc<Sources>,
    errors: Vec<Error>,
    /// By name, the relations that have been filled.
    tables: BTreeMap<String, datalog::Table>,
    symbols: Symbols,
}

/// The rows that a query derived, and what their cells stand for.
pub struct Evaluated {
    pub rows: Database,
    pub symbols: Symbols,
    /// Only if it computes with expressions.
    pub formulas: Option<Rc<Formulas>>,
}

impl Evaluated {
    pub fn functors(&self) -> Rc<dyn datalog::Functors> {
        match &self.formulas {
            Some(formulas) => formulas.clone(),
            None => Rc::new(datalog::NoFunctors),
        }
    }
}

/// Runs a program that calls no functor.
pub fn evaluate(
    program: &Program,
    input: Database,
    symbols: &mut Symbols,
    wanted: &[usize],
    settings: datalog::Settings,
) -> Result<Database, Error> {
    let functors = Rc::new(datalog::NoFunctors);
    datalog::evaluate(program, input, symbols, functors, wanted, settings).map_err(Limits::advise)
}

impl Pipeline {
    /// How to run a user's rules, on all the threads.
    pub fn query_settings(&self, limits: Limits) -> datalog::Settings<'_> {
        datalog::Settings {
            limits: limits.of_rules(),
            threads: self.threads.current_num_threads(),
            profile: self.options.profile.as_deref(),
            progress: None,
        }
    }

    /// Reads every function of the files and folders. An input that fails is listed in
    /// [`Facts::errors`].
    pub fn load(&self, inputs: &[impl AsRef<Path>]) -> Facts<'_> {
        let mut facts = Facts::new(self);
        facts.read(inputs);
        facts
    }

    /// A warning for each function that the rules skip.
    fn skipped(&self, functions: &[Defined]) -> Result<Vec<String>, Error> {
        let facts = || functions.iter().map(|function| &function.facts);
        let sizes = self.analyse(facts(), &self.relations(&["oversized"]))?;
        let warning = |(key, facts): (u32, &FunctionFacts)| {
            Some(skip_warning(&demangle(facts.name()), &sizes.skipped(key)?))
        };
        Ok((0..).zip(facts()).filter_map(warning).collect())
    }
}

impl<'a> Facts<'a> {
    #[doc(hidden)]
    pub fn new(pipeline: &'a Pipeline) -> Self {
        Self {
            limits: Limits::default(),
            input_folder: ".".into(),
            pipeline,
            functions: Vec::new(),
            warnings: Vec::new(),
            catalogue: Catalogue::new(pipeline.rules.program()),
            sources: Arc::default(),
            errors: Vec::new(),
            tables: BTreeMap::new(),
            symbols: Symbols::default(),
        }
    }

    /// Of functions that have been read already.
    #[doc(hidden)]
    pub fn of(pipeline: &'a Pipeline, functions: Vec<Defined>, sources: Sources) -> Self {
        Self {
            functions,
            sources: sources.into(),
            ..Self::new(pipeline)
        }
    }

    /// Call it before any query runs.
    #[doc(hidden)]
    pub fn read(&mut self, inputs: &[impl AsRef<Path>]) {
        let (pipeline, (files, errors)) = (self.pipeline, self.pipeline.files(inputs));
        self.errors = errors;
        self.sources = Sources::of_inputs(files.iter().map(|file| &*file.path)).into();
        let modules = pipeline
            .collect(&files, Purpose::Queries)
            .unwrap_or_else(|error| vec![Err(error)]);
        let warned = |module: Collected| {
            let (read, functions) = module?;
            Ok((
                [read.warnings, pipeline.skipped(&functions)?].concat(),
                functions,
            ))
        };
        let modules: Vec<_> =
            (pipeline.threads).install(|| modules.into_par_iter().map(warned).collect());
        for (file, module) in files.into_iter().zip(modules) {
            match module {
                Ok((warnings, functions)) => {
                    self.functions.extend(functions);
                    self.warnings.push((file.path, warnings));
                }
                Err(error) => self.errors.push(error),
            }
        }
    }

    /// Whether any input could be read.
    #[doc(hidden)]
    pub fn has_input(&self) -> bool {
        !self.warnings.is_empty()
    }

    /// One for each input that failed.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// Runs Datalog rules, and gives the rows of their `.output` or else of their last head.
    pub fn query(&mut self, rules: &str) -> Result<Table, Error> {
        let query = Query::parse(&self.catalogue, rules)?.single()?;
        Ok(self.run(&query)?.remove(0))
    }

    #[doc(hidden)]
    pub fn run(&mut self, query: &Query) -> Result<Vec<Table>, Error> {
        let Evaluated {
            rows,
            mut symbols,
            formulas,
        } = self.evaluate(query, &query.outputs)?;
        let table = |&output: &usize| {
            let (relation, rows) = (&query.program.relations()[output], rows.table(output));
            match &formulas {
                Some(formulas) => formulas.table(relation, rows, &mut symbols),
                None => Table::new(relation, rows, &symbols),
            }
        };
        Ok(query.outputs.iter().map(table).collect())
    }

    #[doc(hidden)]
    pub fn evaluate(&mut self, query: &Query, wanted: &[usize]) -> Result<Evaluated, Error> {
        let (program, mut offered) = (&query.program, Vec::new());
        let (mut input, mut symbols) = (Database::new(program), program.symbols());
        let (needed, relations) = (
            program.needed_for(wanted),
            program.relations().iter().enumerate(),
        );
        for (index, relation) in relations.filter(|(index, _)| needed[*index]) {
            if self.catalogue.supplies(relation) {
                offered.push((index, relation));
            } else {
                read_inputs(
                    relation,
                    &self.input_folder,
                    input.table_mut(index),
                    &mut symbols,
                )?;
            }
        }
        let formulas = (query.computes)
            .then(|| self.derive_together(&mut offered, (&mut input, &mut symbols)))
            .transpose()?;
        self.fill(&Vec::from_iter(
            offered.iter().map(|(_, relation)| &*relation.name),
        ))?;
        for (index, relation) in offered {
            let rows = (&self.tables[&relation.name], &self.symbols);
            copy_rows(
                &relation.columns,
                rows,
                (input.table_mut(index), &mut symbols),
            );
        }
        let mut evaluated = Evaluated {
            rows: Database::new(program),
            symbols,
            formulas,
        };
        let (functors, settings) = (
            evaluated.functors(),
            self.pipeline.query_settings(self.limits),
        );
        evaluated.rows = datalog::evaluate(
            program,
            input,
            &mut evaluated.symbols,
            functors,
            wanted,
            settings,
        )
        .map_err(Limits::advise)?;
        Ok(evaluated)
    }
}

/// Appends rows to a table that has other symbols.
pub fn copy_rows(
    columns: &[datalog::Column],
    from: (&datalog::Table, &Symbols),
    to: (&mut datalog::Table, &mut Symbols),
) {
    let mut cells: Vec<Cell> = Vec::new();
    for row in from.0.rows() {
        cells.clear();
        cells.extend(
            row.iter()
                .zip(columns)
                .map(|(&cell, column)| match column.kind {
                    Kind::Symbol => to.1.intern(from.1.text(cell).unwrap_or_default()),
                    _ => cell,
                }),
        );
        to.0.push(&cells);
    }
}
