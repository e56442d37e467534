//! From inputs to a report.

use crate::model::{self, Detail, Module, Report};
use loopfacts_engine::input::{self, Input};
use loopfacts_engine::{Batches, Functions, Pipeline};
use loopfacts_names::Sources;
use std::path::Path;
use std::sync::OnceLock;

/// An input that fails is listed in [`Report::errors`].
pub fn analyze(pipeline: &Pipeline, inputs: &[impl AsRef<Path>], detail: Detail) -> Report {
    let (files, mut errors) = input::files(inputs);
    let sources = Sources::of_inputs(files.iter().map(|file| &*file.path));
    let batches = Batches::new(pipeline, &detail.relations(), |analysis, functions| {
        Ok(model::functions(analysis, functions, &sources))
    });
    let opened: Vec<OnceLock<_>> = files.iter().map(|_| OnceLock::new()).collect();
    pipeline.progress.set_length(files.len() as u64);
    pipeline.threads.in_place_scope(|scope| {
        for (index, (file, slot)) in files.iter().zip(&opened).enumerate() {
            let batches = &batches;
            scope.spawn(move |scope| {
                let each = |facts| batches.add(scope, index, facts);
                slot.get_or_init(|| pipeline.read(file, Functions::WithCycles, each));
                pipeline.progress.inc(1);
            });
        }
    });
    let (mut results, mut modules) = (batches.finish(), Vec::new());
    for (index, (Input { path, .. }, opened)) in files.into_iter().zip(opened).enumerate() {
        let opened = opened.into_inner().expect("every file has been opened");
        match opened.and_then(|read| Ok((read, results.take(index, &path)?))) {
            Ok((read, functions)) => modules.push(Module::new(path, read, functions)),
            Err(error) => errors.push(error),
        }
    }
    Report::new(modules, errors)
}
