//! `loopfacts diff`

use super::console::{self, Content};
use loopfacts_engine::{Error, Options, Pipeline};
use loopfacts_names::{counted, suffix};
use loopfacts_report::changes::{Outline, compare};
use loopfacts_report::format;
use loopfacts_report::model::{Detail, Function, Module, SCHEMA};
use serde::{Deserialize, de::IgnoredAny};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{ffi::OsString, fs};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Any input that `analyze` takes, or a report saved with `--format json`
    old: PathBuf,
    /// The same for the newer code
    new: PathBuf,
    /// The form of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Exit with 1 if there is such a change
    #[arg(long, value_enum, value_name = "WHAT")]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    observing: super::observing::Observing,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    Regression,
    Change,
}

#[derive(Deserialize)]
struct Saved {
    schema: u32,
    modules: Vec<Side>,
    #[serde(default)]
    errors: Vec<IgnoredAny>,
}

/// A module of either report.
#[derive(Deserialize)]
struct Side {
    path: PathBuf,
    warnings: Vec<String>,
    functions: Vec<Function>,
}

fn outlines(modules: &[Side]) -> Vec<Outline<'_>> {
    modules
        .iter()
        .for_each(|module| console::warnings(&module.path, &module.warnings));
    let functions = modules.iter().flat_map(|module| {
        module.functions.iter().map(|function| Outline {
            function,
            module: Some(&module.path),
        })
    });
    functions.collect()
}

/// A comparison with part of one side missing would mislead, so any failure is the result.
fn modules(pipeline: &Pipeline, path: &Path) -> Result<Vec<Side>, Error> {
    if suffix(path) != "json" || loopfacts_engine::input::project_file(path).is_some() {
        let report = loopfacts_report::analyze(pipeline, &[path], Detail::Full);
        let side = |Module {
                        path,
                        warnings,
                        functions,
                        ..
                    }| Side {
            path,
            warnings,
            functions,
        };
        return (report.errors.first().cloned())
            .map_or_else(|| Ok(report.modules.into_iter().map(side).collect()), Err);
    }
    let bytes =
        fs::read(path).map_err(|error| Error::file(path, format!("cannot read it: {error}")))?;
    // A byte-order mark picks the encoding: PowerShell's `>` writes UTF-16.
    match serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0) {
        Ok(Saved { errors, .. }) if !errors.is_empty() => Err(Error::file(
            path,
            "it is the report of a run in which some input failed",
        )),
        Ok(Saved {
            schema: SCHEMA,
            modules,
            ..
        }) => Ok(modules),
        Ok(Saved { schema, .. }) => Err(Error::file(
            path,
            format!("the report has schema {schema}, and this version reads {SCHEMA}"),
        )),
        Err(error) => Err(Error::file(
            path,
            format!("it is not a report from `analyze --format json`: {error}"),
        )),
    }
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    arguments.observing.apply(&mut options);
    options.compiler_flags = arguments.flags;
    let pipeline = super::console::pipeline(options)?;
    let (old, new) = (
        modules(&pipeline, &arguments.old),
        modules(&pipeline, &arguments.new),
    );
    pipeline.progress.finish_and_clear();
    let changes = compare(&outlines(&old?), &outlines(&new?), &pipeline.analyses);
    let regressions = changes.iter().filter(|change| change.regression).count();
    match arguments.format {
        Format::Json => console::emit(None, Content::Data, |out| {
            format::json(
                out,
                &serde_json::json!({"schema": SCHEMA, "changes": changes}),
            )
        }),
        Format::Text => console::emit(None, Content::Styled, |out| {
            format::verdict_changes(out, &changes)?;
            writeln!(
                out,
                "{}, {}",
                counted(changes.len(), "change"),
                counted(regressions, "regression")
            )
        }),
    }?;
    Ok(ExitCode::from(match arguments.fail_on {
        Some(FailOn::Regression) if regressions > 0 => super::FAILED,
        Some(FailOn::Change) if !changes.is_empty() => super::FAILED,
        _ => 0,
    }))
}
