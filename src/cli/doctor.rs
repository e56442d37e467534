//! `loopfacts doctor`

use super::console::{self, Content};
use loopfacts_engine::{Error, Options, Pipeline};
use loopfacts_names::{Language, printable};
use loopfacts_report::format::{BAD, GOOD, NOTABLE, STRONG};
use loopfacts_rules::Engine;
use loopfacts_worker::{Cause, Origin, SETTING, libraries};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

/// What was found, or why it cannot be used.
type Finding = Result<String, String>;

pub(super) fn run(options: Options) -> Result<ExitCode, Error> {
    let pipeline = Pipeline::new(options)?;
    let is_pinned = std::env::var_os(SETTING).is_some_and(|path| !path.is_empty());
    let candidates = libraries().filter(|library| !is_pinned || library.origin == Origin::Setting);
    let mut found: Vec<Finding> = candidates
        .map(|library| {
            let place = format!("{} ({})", library.path.display(), library.origin);
            match pipeline.worker().probe(library) {
                Ok([major, minor, patch]) => Ok(format!("LLVM {major}.{minor}.{patch} at {place}")),
                Err(Cause::Library(message)) => Err(message),
                Err(cause) => Err(format!("{place}: {cause}")),
            }
        })
        .collect();
    if found.is_empty() {
        found.push(Err(Cause::NoLibrary.to_string()));
    }
    let is_ready = found.iter().any(Result::is_ok);
    let compilers = [
        compiler(Language::C, "C and C++"),
        compiler(Language::Rust, "Rust"),
        compiler(Language::Glsl, "GLSL"),
    ];
    let engine = match pipeline.rules.engine() {
        Engine::Compiled => "compiled with Ascent",
        Engine::Interpreted => "interpreted",
    };
    console::emit(None, Content::Styled, |out| {
        writeln!(
            out,
            "loopfacts {}, with rules {engine}",
            env!("CARGO_PKG_VERSION")
        )?;
        section(out, "Libraries, in order of preference", &found)?;
        section(out, "Compilers, needed only for source inputs", &compilers)?;
        let perf = version("perf", Path::new("perf"));
        section(out, "Profiler, needed only for --run", &[perf])?;
        match is_ready {
            true => writeln!(out, "\n{GOOD}Ready.{GOOD:#}"),
            false => writeln!(out, "\n{BAD}Not ready:{BAD:#} no libLLVM can be loaded."),
        }
    })?;
    Ok(ExitCode::from(if is_ready { 0 } else { super::FAILED }))
}

fn compiler(language: Language, name: &str) -> Finding {
    let program =
        loopfacts_engine::input::compiler(language).map_err(|cause| format!("{name}: {cause}"))?;
    version(name, &program)
}

fn version(name: &str, program: &Path) -> Finding {
    let path = program.display();
    match Command::new(program)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
    {
        Ok(done) if done.status.success() => {
            let version = String::from_utf8_lossy(&done.stdout);
            Ok(format!(
                "{name}: {} at {path}",
                version.lines().next().unwrap_or_default()
            ))
        }
        Ok(done) => Err(format!("{name}: {path} --version failed ({})", done.status)),
        Err(error) => Err(format!("{name}: cannot run {path}: {error}")),
    }
}

fn section(out: &mut dyn Write, title: &str, findings: &[Finding]) -> io::Result<()> {
    writeln!(out, "\n{STRONG}{title}{STRONG:#}")?;
    findings.iter().try_for_each(|finding| match finding {
        Ok(text) => writeln!(out, "  {GOOD}ok{GOOD:#}  {}", printable(text)),
        Err(text) => writeln!(out, "  {NOTABLE}no{NOTABLE:#}  {}", printable(text)),
    })
}
