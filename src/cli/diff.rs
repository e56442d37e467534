//! `loopfacts diff`

use super::console::{self, Content};
use loopfacts_engine::{Error, Options, Pipeline};
use loopfacts_names::counted;
use loopfacts_report::changes::{Outline, compare};
use loopfacts_report::format;
use loopfacts_report::model::{Detail, SCHEMA};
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
    modules: Vec<SavedModule>,
    #[serde(default)]
    errors: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct SavedModule {
    path: PathBuf,
    warnings: Vec<String>,
    functions: Vec<Outline>,
}

/// A comparison with part of one side missing would mislead, so any failure is the result.
fn outlines(pipeline: &Pipeline, path: &Path) -> Result<Vec<Outline>, Error> {
    if path
        .extension()
        .is_none_or(|extension| !extension.eq_ignore_ascii_case("json"))
        || loopfacts_engine::input::project_file(path).is_some()
    {
        let report = loopfacts_report::analyze(pipeline, &[path], Detail::Full);
        for module in &report.modules {
            console::warnings(&module.path, &module.warnings);
        }
        let functions = report.modules.iter().flat_map(|module| {
            (module.functions.iter()).map(|each| Outline::of(each).in_module(&module.path))
        });
        return report
            .errors
            .first()
            .cloned()
            .map_or_else(|| Ok(functions.collect()), Err);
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
        }) => {
            for module in &modules {
                console::warnings(&module.path, &module.warnings);
            }
            Ok((modules.into_iter())
                .flat_map(
                    |SavedModule {
                         path, functions, ..
                     }| {
                        functions.into_iter().map(move |each| each.in_module(&path))
                    },
                )
                .collect())
        }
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
    options.compiler_flags = arguments.flags;
    let pipeline = super::pipeline(options)?;
    let (old, new) = (
        outlines(&pipeline, &arguments.old),
        outlines(&pipeline, &arguments.new),
    );
    pipeline.progress.finish_and_clear();
    let changes = compare(&Vec::from_iter(&old?), &Vec::from_iter(&new?));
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
