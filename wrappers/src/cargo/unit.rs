//! Stands in for rustc: compiles one crate, and leaves a record of it beside its output.

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::Write;
use std::process::{Command, ExitCode, Output};

use super::invocation::Invocation;
use super::objects::Backend;
use super::{STAMP, linker, summary};
use crate::coverage::{COLD, Outcome};
use crate::options;
use crate::process::{self, Error, Quoting, at};
use crate::rewriter::Rewriter;
use loopfacts_engine::Options;

/// The user's own `RUSTC_WRAPPER`, which still gets every plain compilation.
pub const INNER_WRAPPER: &str = "LOOPFACTS_INNER_RUSTC_WRAPPER";

pub fn rustc(arguments: &[OsString]) -> Result<ExitCode, Error> {
    let inner = std::env::var_os(INNER_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    let mut words = inner.iter().chain(arguments);
    let missing = || Error::Usage("only `loopfacts cargo` runs this wrapper".into());
    let mut plain = Command::new(words.next().ok_or_else(missing)?);
    plain.args(words);
    let Some(unit) = Invocation::parse(arguments).filter(|unit| !unit.runs_at_build_time()) else {
        return process::replace_with(&mut plain);
    };
    let options = options::with_environment(Options::default())?;
    let obstacle = unit.obstacle();
    let (outcome, compiled) = match obstacle.clone() {
        None if is_cold(&unit, &options)? => (Outcome::Skipped(COLD.into()), None),
        Some(reason) => (Outcome::Skipped(reason), None),
        None => rewrite(&unit, &options)
            .unwrap_or_else(|error| (Outcome::Failed(error.to_string()), None)),
    };
    if let Some(output) = compiled {
        process::replay(&output);
    } else {
        let status = process::status(&mut plain)?;
        if !status.success() {
            return Ok(process::code(status));
        }
    }
    for output in unit.outputs() {
        super::write_json(&summary::record_of(&output), &outcome)?;
    }
    if obstacle.is_none() {
        depend_on_stamp(&unit, &outcome)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A program is always analysed, since it holds the generic code of its libraries.
fn is_cold(unit: &Invocation, options: &Options) -> Result<bool, Error> {
    let folder = options::variable("CARGO_MANIFEST_DIR");
    match folder.filter(|_| options.samples.is_some() && !unit.archives().is_empty()) {
        Some(folder) => Ok(!Rewriter::new(options)?.may_be_hot(|file| file.starts_with(&folder))?),
        None => Ok(false),
    }
}

/// Returns rustc's messages if its outputs now hold rewritten code. They are held back until then,
/// because cargo starts on a crate's users as soon as they announce its metadata.
fn rewrite(unit: &Invocation, options: &Options) -> Result<(Outcome, Option<Output>), Error> {
    let scratch = process::scratch()?;
    let mut command = process::fitted(
        unit.to_bitcode(options.samples.is_some()),
        Quoting::None,
        scratch.path(),
    )?;
    let answer = linker::intercept(&mut command, unit, scratch.path())?;
    let output = process::capture(&mut command)?;
    let mut outcome = summary::read(&answer);
    if let Some(outcome) = outcome.take_if(|outcome| !outcome.is_rewritten()) {
        return Ok((outcome, None));
    }
    if !output.status.success() {
        return Err(Error::Tool {
            program: "rustc".into(),
            message: first_error(&output),
        });
    }
    for archive in unit.archives() {
        if let Some(loops) = Backend::new(unit).convert_archive(&archive, &unit.stem())? {
            outcome = Some(Outcome::Covered(loops));
        }
    }
    let outcome = outcome.ok_or_else(|| Error::Rewrite("rustc wrote no bitcode".into()))?;
    let compiled = outcome.is_rewritten().then_some(output);
    Ok((outcome, compiled))
}

fn first_error(output: &Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let mut messages = stderr.lines().filter_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        (message["level"] == "error").then(|| message["message"].as_str().map(str::to_owned))?
    });
    messages.next().unwrap_or_else(|| output.status.to_string())
}

/// Cargo rebuilds a crate when a variable that its dependency file names has another value. After
/// a failure the value never matches, so the next build tries again.
fn depend_on_stamp(unit: &Invocation, outcome: &Outcome) -> Result<(), Error> {
    let stamp = match outcome {
        Outcome::Failed(_) => "failed".to_owned(),
        _ => std::env::var(STAMP).unwrap_or_default(),
    };
    let path = unit.file("", ".d");
    let file = OpenOptions::new().append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "\n# env-dep:{STAMP}={stamp}"))
        .map_err(at(&path))
}
