//! `loopfacts cc` and `loopfacts c++`.

mod jobs;

use std::cell::LazyCell;
use std::ffi::{OsStr, OsString};
use std::io::{IsTerminal, Write, stderr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Output};

use super::coverage::{COLD, Outcome};
use super::options;
use super::process::{self, Error, Quoting};
use super::rewriter::Rewriter;
use jobs::{Job, Listing, Stage};
use loopfacts_engine::{Options, input};

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
}

/// How far a job has got before any output is written.
enum Attempt {
    /// It is to run unchanged, and all there is to say has been said.
    Plain,
    /// It made no bitcode. If it compiles unchanged the user must hear of that; otherwise the
    /// source is at fault, and the compiler will say so.
    NoBitcode(Error),
    /// It goes on from bitcode, which may or may not be rewritten.
    Halfway {
        bitcode: PathBuf,
        messages: Vec<Output>,
        outcome: Outcome,
    },
}

pub fn run(language: Language, given: Options, arguments: &[OsString]) -> Result<ExitCode, Error> {
    let (compiler, mut options) = (real_compiler(language)?, options::with_environment(given)?);
    let mut plain = Command::new(&compiler[0]);
    plain.args(&compiler[1..]).args(arguments);
    let makes_no_code = |word: &OsString| word == "-###" || word == "-E" || word == "--version";
    if arguments.iter().any(makes_no_code) {
        return process::replace_with(&mut plain);
    }
    options.compiler_flags = arguments.to_vec();
    let rewriter = LazyCell::new(|| Rewriter::new(&options));
    let rewriter = || (rewriter.as_ref()).map_err(|error| Error::Usage(error.to_string()));
    let sources = Vec::from_iter(sources(arguments));
    if options.samples.is_some()
        && !sources.is_empty()
        && !rewriter()?.may_be_hot(|file| may_be_compiled(file, &sources))?
    {
        for source in sources {
            Outcome::Skipped(COLD.into()).report(&source.to_string_lossy());
        }
        return process::replace_with(&mut plain);
    }
    let scratch = process::scratch()?;
    let listing = list_jobs(&compiler, arguments, scratch.path())?;
    let attempts = attempt_all(&listing.jobs, &options, rewriter, scratch.path())?;
    if attempts.iter().all(|each| matches!(each, Attempt::Plain)) {
        drop(scratch);
        return process::replace_with(&mut plain);
    }
    let status = if attempts
        .iter()
        .any(|each| matches!(each, Attempt::Halfway { .. }))
    {
        stderr().write_all(&listing.warnings).ok();
        run_jobs(&listing.jobs, &attempts, scratch.path())?
    } else {
        process::status(&mut plain)?
    };
    for (job, attempt) in listing.jobs.iter().zip(attempts) {
        if let (Attempt::NoBitcode(error), true) = (attempt, status.success()) {
            report(job, &Outcome::Failed(error.to_string()));
        }
    }
    Ok(process::code(status))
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
    let clang = input::compiler(loopfacts_names::Language::C).map_err(Error::Rewrite)?;
    Ok([clang.into()].into_iter().chain(mode).collect())
}

/// Empty if the driver refuses the command, or is not clang's.
fn list_jobs(
    compiler: &[OsString],
    arguments: &[OsString],
    scratch: &Path,
) -> Result<Listing, Error> {
    let mut driver = Command::new(&compiler[0]);
    driver
        .args(&compiler[1..])
        .arg("-###")
        .env("TMPDIR", scratch);
    if stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
        driver.arg("-fdiagnostics-color");
    }
    let listed = process::capture(driver.args(arguments))?;
    if String::from_utf8_lossy(&listed.stderr).contains("\nCOLLECT_GCC=") {
        report_other_compiler(&compiler[0], arguments);
    } else if listed.status.success() {
        return Ok(Listing::parse(&listed.stderr));
    }
    Ok(Listing::default())
}

fn attempt_all<'r>(
    jobs: &[Job],
    options: &Options,
    rewriter: impl Fn() -> Result<&'r Rewriter, Error>,
    scratch: &Path,
) -> Result<Vec<Attempt>, Error> {
    // The driver writes this file itself, and only when it runs the jobs.
    let database = options
        .compiler_flags
        .iter()
        .find(|word| word.as_bytes().starts_with(b"-MJ"));
    let attempts = jobs.iter().enumerate().map(|(index, job)| {
        if job.source().is_none_or(is_probe) {
            return Ok(Attempt::Plain);
        }
        let obstacle = database.map(|_| "it is compiled with -MJ".to_owned());
        if let Some(reason) = obstacle.or_else(|| job.obstacle()) {
            report(job, &Outcome::Skipped(reason));
            return Ok(Attempt::Plain);
        }
        let needs_lines = options.instrument || options.samples.is_some();
        let compile = |stage: Stage, name: &str| {
            let bitcode = scratch.join(format!("{index}.{name}.bc"));
            let command = job.to_bitcode(stage, &bitcode, needs_lines);
            let output = process::checked(&mut process::fitted(command, Quoting::Gnu, scratch)?)?;
            Ok((bitcode, output))
        };
        Ok(attempt(job, compile, rewriter()?).unwrap_or_else(Attempt::NoBitcode))
    });
    attempts.collect()
}

fn attempt(
    job: &Job,
    compile: impl Fn(Stage, &str) -> Result<(PathBuf, Output), Error>,
    rewriter: &Rewriter,
) -> Result<Attempt, Error> {
    let parsed = job
        .has_slow_front_end()
        .then(|| compile(Stage::Parsed, "parsed"));
    let parsed = parsed.transpose()?;
    let stage = (parsed.as_ref()).map_or(Stage::PreLink, |(path, _)| Stage::PreLinkOf(path));
    let (bitcode, output) = compile(stage, "pre-link")?;
    let outcome = Outcome::from(rewriter.rewrite(&bitcode));
    let (bitcode, messages) = match (outcome.is_rewritten(), parsed) {
        (true, parsed) => (
            bitcode,
            Vec::from_iter(parsed.map(|it| it.1).into_iter().chain([output])),
        ),
        (false, Some((bitcode, output))) => (bitcode, vec![output]),
        (false, None) => {
            report(job, &outcome);
            return Ok(Attempt::Plain);
        }
    };
    Ok(Attempt::Halfway {
        bitcode,
        messages,
        outcome,
    })
}

/// As the driver does, compiles every source even after one has failed, but links only if none has.
fn run_jobs(jobs: &[Job], attempts: &[Attempt], scratch: &Path) -> Result<ExitStatus, Error> {
    let fitted = |command| process::fitted(command, Quoting::Gnu, scratch);
    let mut first_failure = None;
    for (job, attempt) in jobs.iter().zip(attempts) {
        if let Attempt::Halfway {
            bitcode,
            messages,
            outcome,
        } = attempt
        {
            match process::checked(&mut fitted(job.finish(bitcode))?) {
                Ok(back_end) => {
                    messages.iter().chain([&back_end]).for_each(process::replay);
                    report(job, outcome);
                    continue;
                }
                Err(error) => report(job, &Outcome::Failed(error.to_string())),
            }
        }
        if first_failure.is_none() || job.source().is_some() {
            let status = process::status(&mut fitted(job.command())?)?;
            first_failure = first_failure.or((!status.success()).then_some(status));
        }
    }
    Ok(first_failure.unwrap_or_default())
}

fn report(job: &Job, outcome: &Outcome) {
    if let Some(source) = job.source() {
        outcome.report(&source.to_string_lossy());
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

fn sources(arguments: &[OsString]) -> impl Iterator<Item = &Path> {
    arguments
        .iter()
        .map(Path::new)
        .filter(|path| is_source(path) && !is_probe(path))
}

fn is_source(path: &Path) -> bool {
    loopfacts_names::Language::of(path).is_some_and(loopfacts_names::Language::uses_clang)
}

/// The sampled program may have been built in another folder.
fn may_be_compiled(sampled: &Path, sources: &[&Path]) -> bool {
    sources
        .iter()
        .any(|source| source.file_name() == sampled.file_name())
}

fn report_other_compiler(compiler: &OsStr, arguments: &[OsString]) {
    for source in sources(arguments) {
        let reason = format!("{} is not clang", compiler.display());
        Outcome::Skipped(reason).report(&source.to_string_lossy());
    }
}
