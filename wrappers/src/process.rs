//! Runs the wrapped tools.

use loopfacts_names::printable_lines;
use loopfacts_worker::{Temporary, stop_if_interrupted};
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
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

/// Linux allows a command at least 128 KiB, which its environment shares.
const LONGEST_COMMAND: usize = 64 << 10;

/// How a program reads `@FILE`. Both kinds take one argument a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// That of clang, GCC and linkers.
    Gnu,
    /// That of rustc.
    None,
}

/// The same command, with its arguments in a response file in `scratch` if they are long.
pub fn fitted(command: Command, quoting: Quoting, scratch: &Path) -> Result<Command, Error> {
    let length = |word: &OsStr| word.len() + 1 + size_of::<usize>();
    if command.get_args().map(length).sum::<usize>() <= LONGEST_COMMAND {
        return Ok(command);
    }
    let (mut short, mut text) = (Command::new(command.get_program()), Vec::new());
    let mut words = command.get_args().peekable();
    // These say what kind of program it is to be, before it reads any file.
    short.args(words.next_if(|word| word.as_bytes().starts_with(b"-cc1")));
    if let Some(flag) = words.next_if(|word| *word == "-flavor") {
        short.arg(flag).args(words.next());
    }
    for word in words {
        let quote = (quoting == Quoting::Gnu).then_some(b'"');
        text.extend(quote);
        for &byte in word.as_bytes() {
            text.extend((quote.is_some() && b"\"\\".contains(&byte)).then_some(b'\\'));
            text.push(byte);
        }
        text.extend(quote.into_iter().chain(*b"\n"));
    }
    let file = scratch.join("arguments");
    std::fs::write(&file, text).map_err(at(&file))?;
    short.arg(OsString::from_iter(["@".as_ref(), file.as_os_str()]));
    Ok(short)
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
