//! `loopfacts cc` and `loopfacts c++`.

mod jobs;

use std::cell::LazyCell;
use std::ffi::{OsStr, OsString};
use std::io::{IsTerminal, Write, stderr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use super::coverage::Outcome;
use super::options;
use super::process::{self, Error};
use super::rewriter::Rewriter;
use crate::{Options, input};
use jobs::{Job, Listing};

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
}

/// A source whose rewritten bitcode is ready to be finished.
struct Rewritten {
    bitcode: PathBuf,
    front_end: Output,
    outcome: Outcome,
}

pub fn run(language: Language, given: Options, arguments: &[OsString]) -> Result<ExitCode, Error> {
    let (compiler, options) = (real_compiler(language)?, options::with_environment(given)?);
    let makes_no_code = |word: &OsString| word == "-###" || word == "-E" || word == "--version";
    if !arguments.iter().any(makes_no_code)
        && let Some(code) = build(&compiler, &options, arguments)?
    {
        return Ok(code);
    }
    process::replace_with(
        Command::new(&compiler[0])
            .args(&compiler[1..])
            .args(arguments),
    )
}

/// The program, and any argument that must come first.
fn real_compiler(language: Language) -> Result<Vec<OsString>, Error> {
    let (variable, mode) = match language {
        Language::C => ("LOOPFACTS_CC", None),
        Language::Cxx => ("LOOPFACTS_CXX", Some("--driver-mode=g++".into())),
    };
    if let Some(given) = options::variable(variable) {
        let name = Path::new(&given).file_name().unwrap_or_default();
        if name.as_bytes().starts_with(b"loopfacts") {
            return Err(Error::Usage(format!(
                "{variable} must name the real compiler"
            )));
        }
        return Ok(vec![given]);
    }
    let clang = input::Language::C.compiler().map_err(Error::Rewrite)?;
    Ok([clang.into()].into_iter().chain(mode).collect())
}

/// Runs the driver's jobs if one of them has a rewrite, and otherwise leaves them to the driver.
fn build(
    compiler: &[OsString],
    options: &Options,
    arguments: &[OsString],
) -> Result<Option<ExitCode>, Error> {
    let scratch = process::scratch()?;
    let mut driver = Command::new(&compiler[0]);
    driver
        .args(&compiler[1..])
        .arg("-###")
        .env("TMPDIR", scratch.path());
    if stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
        driver.arg("-fdiagnostics-color");
    }
    let listed = process::capture(driver.args(arguments))?;
    if !listed.status.success() {
        return Ok(None);
    }
    if String::from_utf8_lossy(&listed.stderr).contains("\nCOLLECT_GCC=") {
        report_other_compiler(&compiler[0], arguments);
        return Ok(None);
    }
    let listing = Listing::parse(&listed.stderr);
    // The driver writes these itself, and only when it runs the jobs.
    let database = arguments
        .iter()
        .find(|word| word.as_bytes().starts_with(b"-MJ"));
    let rewriter = LazyCell::new(|| Rewriter::new(options));
    let mut rewrites = Vec::new();
    for (index, job) in listing.jobs.iter().enumerate() {
        let Some(source) = job.source().filter(|source| !is_probe(source)) else {
            rewrites.push(None);
            continue;
        };
        let obstacle = database.map(|_| "it is compiled with -MJ".to_owned());
        let attempt = match obstacle.or_else(|| job.obstacle()) {
            Some(reason) => Err(Some(Outcome::Skipped(reason))),
            None => match &*rewriter {
                Ok(rewriter) => rewrite(job, rewriter, &scratch.path().join(index.to_string())),
                Err(error) => return Err(Error::Usage(error.to_string())),
            },
        };
        if let Err(Some(outcome)) = &attempt {
            outcome.report(&source.to_string_lossy());
        }
        rewrites.push(attempt.ok());
    }
    if rewrites.iter().all(Option::is_none) {
        return Ok(None);
    }
    stderr().write_all(&listing.warnings).ok();
    run_jobs(&listing.jobs, rewrites).map(Some)
}

/// The error is what to report when there is nothing to finish. It is `None` for a source that
/// does not compile, on which the real compiler will speak.
fn rewrite(job: &Job, rewriter: &Rewriter, stem: &Path) -> Result<Rewritten, Option<Outcome>> {
    let failed = |error: Error| Some(Outcome::Failed(error.to_string()));
    let bitcode = stem.with_extension("bc");
    let front_end = process::capture(&mut job.to_bitcode(&bitcode)).map_err(failed)?;
    match front_end.status.code() {
        Some(0) => {}
        Some(1) => return Err(None),
        _ => {
            return Err(Some(Outcome::Failed(format!(
                "clang ended with {}",
                front_end.status
            ))));
        }
    }
    let outcome = Outcome::Covered(rewriter.rewrite(&bitcode).map_err(failed)?);
    if !outcome.is_rewritten() {
        return Err(Some(outcome));
    }
    Ok(Rewritten {
        bitcode,
        front_end,
        outcome,
    })
}

/// As the driver does, compiles every source even after one has failed, but links only if none has.
fn run_jobs(jobs: &[Job], rewrites: Vec<Option<Rewritten>>) -> Result<ExitCode, Error> {
    let mut failure = None;
    for (job, rewritten) in jobs.iter().zip(rewrites) {
        let done = match rewritten {
            Some(rewritten) => finish(job, &rewritten),
            None => failure.is_some() && job.source().is_none(),
        };
        if !done {
            let status = process::status(&mut job.command())?;
            failure = failure.or((!status.success()).then_some(status));
        }
    }
    Ok(failure.map_or(ExitCode::SUCCESS, process::code))
}

fn finish(job: &Job, rewritten: &Rewritten) -> bool {
    let name = job.source().unwrap_or(&rewritten.bitcode).to_string_lossy();
    match process::checked(&mut job.finish(&rewritten.bitcode)) {
        Ok(back_end) => {
            process::replay(&rewritten.front_end);
            process::replay(&back_end);
            rewritten.outcome.report(&name);
            true
        }
        Err(error) => {
            Outcome::Failed(error.to_string()).report(&name);
            false
        }
    }
}

/// Autoconf, CMake, Meson and the `cc` crate test the compiler on these files, and some take any
/// word on stderr for a no.
fn is_probe(source: &Path) -> bool {
    let folders = ["CMakeTmp", "CMakeScratch", "meson-private"];
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    ["conftest", "flag_check"].contains(&&*stem)
        || stem.starts_with("CMakeC") && (stem.ends_with("CompilerId") || stem.ends_with("ABI"))
        || source
            .iter()
            .any(|part| folders.iter().any(|folder| part == *folder))
}

fn report_other_compiler(compiler: &OsStr, arguments: &[OsString]) {
    let is_source = |path: &&Path| {
        let extension = path.extension().unwrap_or_default();
        ["c", "cc", "cpp", "cxx", "C"]
            .iter()
            .any(|each| extension == *each)
            && !is_probe(path)
    };
    for source in arguments.iter().map(Path::new).filter(is_source) {
        let reason = format!("{} is not clang", compiler.display());
        Outcome::Skipped(reason).report(&source.to_string_lossy());
    }
}
