//! From inputs to a report.

use crate::model::{self, Detail, Module, Report};
use loopfacts_engine::{Error, Facts, Pipeline, Purpose};
use loopfacts_names::Sources;
use std::{path::Path, sync::Mutex};

/// An input that fails is listed in [`Report::errors`].
pub fn analyze(pipeline: &Pipeline, inputs: &[impl AsRef<Path>], detail: Detail) -> Report {
    let (files, mut errors) = pipeline.files(inputs);
    let sources = Sources::of_inputs(files.iter().map(|file| &*file.path));
    let (wanted, mut reads) = (pipeline.relations(&detail.relations()), Ok(Vec::new()));
    // By file, all that the lints may read.
    let linted = Mutex::new(vec![Vec::new(); files.len()]);
    let batches = pipeline.in_batches(
        |add| {
            reads = model::check_names(&pipeline.analyses).and_then(|()| {
                pipeline.read_all(&files, Purpose::Report, &|file, function| {
                    if !pipeline.lints.is_empty() {
                        linted.lock().unwrap()[file].push(function.clone());
                    }
                    if function.facts.has_cycle() || pipeline.lints.is_empty() {
                        add(file, function.facts)
                    }
                })
            })
        },
        |batch| {
            let analysis = pipeline.analyse(&batch.functions, &wanted);
            (
                batch.labels,
                analysis.map(|analysis| {
                    model::functions(&analysis, (0..).zip(&batch.functions), &sources)
                }),
            )
        },
    );
    let reads = reads
        .map_err(|error| errors.push(error))
        .unwrap_or_default();
    let mut modules = Vec::from_iter(
        reads
            .into_iter()
            .map(|read| read.map(|read| (read, Vec::new()))),
    );
    for (labels, functions) in batches {
        match functions {
            Ok(functions) => labels
                .into_iter()
                .zip(functions)
                .for_each(|(file, function)| {
                    if let Ok((_, functions)) = &mut modules[file] {
                        functions.push(function);
                    }
                }),
            Err(error) => (labels.into_iter())
                .for_each(|file| modules[file] = Err(Error::file(&files[file].path, &error))),
        }
    }
    let linted = linted.into_inner().unwrap().into_iter().zip(&modules);
    let linted = linted
        .filter(|(_, module)| module.is_ok())
        .flat_map(|(all, _)| all);
    let findings = (!pipeline.lints.is_empty())
        .then(|| Facts::of(pipeline, linted.collect(), sources).findings());
    let findings = findings.and_then(|found| found.map_err(|error| errors.push(error)).ok());
    let modules = files.into_iter().zip(modules).filter_map(|(file, module)| {
        let (read, functions) = module.map_err(|error| errors.push(error)).ok()?;
        Some(Module::new(file.path, read, functions))
    });
    Report {
        findings,
        ..Report::new(pipeline, modules.collect(), errors)
    }
}
