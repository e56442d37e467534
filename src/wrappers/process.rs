//! Runs the wrapped tools.

use crate::format::printable_lines;
use loopfacts_worker::{Temporary, stop_if_interrupted};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Output, Stdio};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("cannot run {program}: {cause}")]
    Start { program: String, cause: io::Error },
    #[error("{program} failed: {message}")]
    Tool { program: String, message: String },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{0}")]
    Rewrite(String),
}

/// For `map_err`: blames a file.
pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    |cause| Error::File { path, cause }
}

pub fn scratch() -> Result<Temporary<tempfile::TempDir>, Error> {
    Temporary::folder().map_err(at(&std::env::temp_dir()))
}

fn not_started(command: &Command, cause: io::Error) -> Error {
    let program = command.get_program().display().to_string();
    Error::Start { program, cause }
}

/// Becomes the command, so that signals and the exit status are its own.
pub fn replace_with(command: &mut Command) -> Result<ExitCode, Error> {
    stop_if_interrupted();
    let cause = command.exec();
    Err(not_started(command, cause))
}

pub fn status(command: &mut Command) -> Result<ExitStatus, Error> {
    let status = command.status();
    stop_if_interrupted();
    status.map_err(|cause| not_started(command, cause))
}

pub fn capture(command: &mut Command) -> Result<Output, Error> {
    let output = command.stdin(Stdio::null()).output();
    stop_if_interrupted();
    output.map_err(|cause| not_started(command, cause))
}

/// Like [`capture`], but a failure of the command is an error.
pub fn checked(command: &mut Command) -> Result<Output, Error> {
    let output = capture(command)?;
    if output.status.success() {
        return Ok(output);
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let line = stderr.lines().find(|line| line.contains("error"));
    Err(Error::Tool {
        program: command.get_program().display().to_string(),
        message: (line.or(stderr.lines().next()))
            .map_or_else(|| output.status.to_string(), str::to_owned),
    })
}

/// Tells the user, unless standard error is closed.
pub fn say(message: impl std::fmt::Display) {
    stop_if_interrupted();
    let line = format!("loopfacts: {}\n", printable_lines(&message.to_string()));
    io::stderr().write_all(line.as_bytes()).ok();
}

/// Passes on what a captured command printed.
pub fn replay(output: &Output) {
    io::stdout().write_all(&output.stdout).ok();
    io::stderr().write_all(&output.stderr).ok();
}

/// The code that a shell would report.
pub fn code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
