//! From inputs to the facts of their functions.

use crate::fact_files::folder::{self, Defined};
use crate::input::{self, Input};
use crate::opened::{Opened, Read};
use crate::paths::is_named_spirv;
use crate::{Error, Pipeline};
use loopfacts_extractors::spirv;
use loopfacts_facts::FunctionFacts;
use loopfacts_worker::{Cause, Worker};
use rayon::prelude::*;
use std::path::Path;
use std::sync::Arc;

/// What the facts are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The functions that have a cycle. For a source, also what the optimiser makes of them.
    Report,
    /// The same without the optimiser, which is too slow to ask on each edit.
    Editing,
    /// Every function, and each LLVM module's globals. With lints, a report reads those too.
    Queries,
    /// The functions that have a cycle, from a libLLVM that can write them back.
    Rewrite,
}

impl Pipeline {
    pub(crate) fn reads_everything(&self, purpose: Purpose) -> bool {
        purpose == Purpose::Queries || (purpose != Purpose::Rewrite && !self.lints.is_empty())
    }

    /// The files of the inputs, with those dependencies of Cargo packages that are asked for or have samples.
    pub fn files(&self, inputs: &[impl AsRef<Path>]) -> (Vec<Input>, Vec<Error>) {
        let (mut files, mut errors) = input::files(inputs);
        let is_wanted = |folder: &Path| {
            self.options.dependencies
                || self
                    .profile
                    .as_ref()
                    .is_some_and(|profile| profile.has_samples_under(folder))
        };
        for input in inputs
            .iter()
            .filter(|_| self.options.dependencies || self.profile.is_some())
        {
            match input::dependencies(input.as_ref(), &is_wanted) {
                Ok(more) => files.extend(more),
                Err(error) => errors.push(error),
            }
        }
        (files, errors)
    }

    /// Reads the files in parallel, and hands over each function with the index of its file. After
    /// a file's error, discard its functions. Fails if the samples do not fit.
    pub fn read_all(
        &self,
        files: &[Input],
        purpose: Purpose,
        each: &(dyn Fn(usize, Defined) + Sync),
    ) -> Result<Vec<Result<Read, Error>>, Error> {
        self.progress.inc_length(files.len() as u64);
        // A sample goes to one function of all, so with samples none can be handed over yet.
        let read = |(index, file)| {
            let mut held = Vec::new();
            let read = self.read(file, purpose, |function| match self.profile {
                Some(_) => held.push((index, function)),
                None => each(index, function),
            });
            self.progress.inc(1);
            (read, held)
        };
        let (reads, mut held): (Vec<_>, Vec<_>) = (self.threads).install(|| {
            files
                .par_iter()
                .enumerate()
                .with_max_len(1)
                .map(read)
                .unzip()
        });
        let samples = self.profile.as_ref().zip(self.options.samples.as_ref());
        if let Some((profile, path)) = samples.filter(|_| reads.iter().any(Result::is_ok)) {
            let mut functions = Vec::from_iter(
                held.iter_mut()
                    .flatten()
                    .map(|(_, function)| &mut function.facts),
            );
            (profile.attribute(&mut functions, loopfacts_samples::Coverage::Program))
                .map_err(|cause| Error::file(path, cause))?;
        }
        (held.into_iter().flatten()).for_each(|(index, function)| each(index, function));
        Ok(reads)
    }

    /// As [`Self::read_all`], with each file's functions beside it.
    pub fn collect(&self, files: &[Input], purpose: Purpose) -> Result<Vec<Collected>, Error> {
        let functions = Vec::from_iter(files.iter().map(|_| std::sync::Mutex::new(Vec::new())));
        let reads = self.read_all(files, purpose, &|index, function| {
            functions[index].lock().unwrap().push(function)
        })?;
        let both = reads.into_iter().zip(functions);
        Ok(Vec::from_iter(both.map(|(read, functions)| {
            Ok((read?, functions.into_inner().unwrap()))
        })))
    }

    /// Hands the functions of any kind of input to `each`.
    pub fn read(
        &self,
        input: &Input,
        purpose: Purpose,
        mut each: impl FnMut(Defined),
    ) -> Result<Read, Error> {
        if folder::is_fact_folder(&input.path) {
            let functions = folder::read(&input.path)?.into_iter();
            (functions
                .filter(|function| self.reads_everything(purpose) || function.facts.has_cycle()))
            .for_each(each);
            return Ok(Read {
                ir: "facts",
                warnings: folder::warnings(&input.path),
                ..Read::default()
            });
        }
        let module: Arc<str> = input.path.to_string_lossy().into();
        let mut each = |facts| {
            each(Defined {
                module: module.clone(),
                facts,
            })
        };
        if !(self.options.observe)
            .unwrap_or(purpose == Purpose::Report && input.language().is_some())
        {
            return self.open(input, purpose, each, |opened| Ok(opened.read()));
        }
        let functions = std::cell::RefCell::new(Vec::new());
        let read = self.open(
            input,
            purpose,
            |facts| functions.borrow_mut().push(facts),
            |mut opened| {
                let (mut read, optimiser) =
                    (opened.read(), input.optimiser(&self.options.compiler_flags));
                if let Opened::Llvm(module) = &mut opened {
                    read.warnings.extend(
                        self.observe(
                            module,
                            optimiser,
                            &mut Vec::from_iter(&mut *functions.borrow_mut()),
                        )
                        .err(),
                    );
                }
                Ok(read)
            },
        )?;
        functions.take().into_iter().for_each(&mut each);
        Ok(read)
    }

    /// Compiles the file if it is a source, hands its functions to `each`, and then the module to `finish`.
    pub(crate) fn open<T>(
        &self,
        input: &Input,
        purpose: Purpose,
        each: impl FnMut(FunctionFacts),
        finish: impl FnOnce(Opened) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let bytes = input::read(input, &self.options.compiler_flags)?;
        self.open_bytes(&input.path, bytes, purpose, each, finish)
    }

    pub(crate) fn open_bytes<T>(
        &self,
        path: &Path,
        bytes: Vec<u8>,
        purpose: Purpose,
        each: impl FnMut(FunctionFacts),
        finish: impl FnOnce(Opened) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let idle = self.idle_workers.lock().unwrap().pop();
        let mut worker = idle.unwrap_or_else(|| self.worker());
        let opened = self.extract(&mut worker, path, bytes, purpose, each);
        let result = opened
            .map_err(|cause| Error::file(path, cause))
            .and_then(finish);
        self.idle_workers.lock().unwrap().push(worker);
        result
    }

    /// Hands the functions of a module in memory to `each`. `path` is its name.
    pub fn extract<'w>(
        &self,
        worker: &'w mut Worker,
        path: &Path,
        bytes: Vec<u8>,
        purpose: Purpose,
        each: impl FnMut(FunctionFacts),
    ) -> Result<Opened<'w>, Cause> {
        let (as_is, cycles_only, limits) = (
            self.options.as_is,
            !self.reads_everything(purpose),
            Some(self.size_limits),
        );
        if spirv::is_spirv(&bytes) || is_named_spirv(path) {
            let module =
                spirv::Module::read(&bytes).map_err(|error| Cause::Shader(error.to_string()))?;
            spirv::extract(
                &module,
                spirv::Options {
                    as_is,
                    cycles_only,
                    limits,
                },
                each,
            );
            return Ok(Opened::Spirv(module));
        }
        let options = loopfacts_worker::Options {
            as_is,
            cycles_only,
            limits,
            with_globals: !cycles_only,
            for_rewrite: purpose == Purpose::Rewrite,
            frees_when_idle: purpose != Purpose::Report,
        };
        (worker
            .open_bytes(path, bytes, options, each)
            .map(Opened::Llvm))
        .map_err(|error| error.cause)
    }
}

/// A module and its functions, or why it could not be read.
pub type Collected = Result<(Read, Vec<Defined>), Error>;
