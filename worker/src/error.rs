//! Why a file could not be read or written.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use loopfacts_llvm_api::{SETTING, SUPPORTED, is_bitcode};

use crate::protocol::{Failure, INPUT_NAME, Reply, Version};

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    #[error("cannot read it: {0}")]
    Read(io::Error),
    #[error("cannot write it: {0}")]
    Write(io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("it is neither LLVM bitcode nor textual IR")]
    NotIr,
    #[error("the bitcode is truncated or corrupt: {0}")]
    Corrupt(String),
    #[error("LLVM {major} cannot parse it: {message}")]
    Syntax { major: u32, message: String },
    #[error("{0}")]
    Shader(String),
    #[error("the IR is invalid: {0}")]
    Invalid(String),
    #[error(
        "it is too new: it comes from LLVM {producer}, and the newest usable libLLVM is {newest}; \
         set {SETTING} to a newer one (up to {})",
        SUPPORTED.end()
    )]
    TooNew { producer: u32, newest: u32 },
    #[error(
        "found no libLLVM {} to {}; install one, or set {SETTING} to its path",
        SUPPORTED.start(),
        SUPPORTED.end()
    )]
    NoLibrary,
    #[error("{0}")]
    Library(String),
    #[error("cannot start a worker process: {0}")]
    Spawn(io::Error),
    /// `stderr` is the start of what the worker printed, and may be empty.
    #[error(
        "libLLVM crashed ({status}); the file may be corrupt{}",
        after_colon(stderr)
    )]
    Crashed { status: String, stderr: String },
    #[error("libLLVM made no progress in {0:.0?}; the file may be corrupt")]
    Hung(Duration),
    #[error("libLLVM wanted more than {} MiB of memory; the file may be corrupt", .0 >> 20)]
    OutOfMemory(u64),
    #[error("it passed its time limit of {0:?}")]
    TimeLimit(Duration),
    #[error("it passed its memory limit of {} MiB", .0 >> 20)]
    MemoryLimit(u64),
    #[error("cannot rewrite it: {0}")]
    Rewrite(String),
}

impl Cause {
    /// A syntax error in a file that does not claim to be IR needs a word of explanation.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Syntax { major, message }
                if path
                    .extension()
                    .is_none_or(|it| !it.eq_ignore_ascii_case("ll")) =>
            {
                let note = "its name is not that of a source file, so it was read as LLVM IR";
                let message = format!("{message}\n{note}");
                Self::Syntax { major, message }
            }
            other => other,
        }
    }

    /// The file has been read once already, so it is not to blame.
    pub(crate) fn while_rewriting(self) -> Self {
        match self {
            Self::Crashed { status, stderr } => Self::Rewrite(format!(
                "the worker crashed ({status}){}",
                after_colon(&stderr)
            )),
            Self::Hung(wait) => Self::Rewrite(format!("it took more than {wait:.0?}")),
            Self::OutOfMemory(bytes) => Self::Rewrite(format!("it needs over {} MiB", bytes >> 20)),
            other => other,
        }
    }
}

fn after_colon(text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!(": {text}")
    }
}

/// The first lines of a message from LLVM, which can be huge and can quote any byte of the input.
pub(crate) fn excerpt(message: &str) -> String {
    const LINES: usize = 4;
    const COLUMNS: usize = 200;
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let lines = message
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(LINES);
    let lines: Vec<String> = lines
        .map(|line| line.chars().take(COLUMNS).map(printable).collect())
        .collect();
    lines.join("\n")
}

/// The cause behind a reply that is not the one hoped for.
pub(crate) fn refusal(reply: Reply, input: &[u8], [major, ..]: Version) -> Cause {
    let Reply::Failed(failure, message) = reply else {
        return garbled();
    };
    let message = excerpt(&message);
    // The parser says `input:LINE:COLUMN: error: TEXT`, and leaves the position out for bitcode.
    let (place, text) = message.split_once(": error: ").unwrap_or(("", &message));
    match failure {
        Failure::Parse if is_bitcode(input) => Cause::Corrupt(text.to_owned()),
        Failure::Parse => {
            let position = place
                .strip_prefix(INPUT_NAME)
                .and_then(|rest| rest.strip_prefix(':'));
            let message = position.map_or(text.to_owned(), |at| format!("line {at}: {text}"));
            Cause::Syntax { major, message }
        }
        Failure::Load => Cause::Library(message),
        Failure::Invalid => Cause::Invalid(message),
        Failure::Rewrite => Cause::Rewrite(message),
    }
}

pub(crate) fn garbled() -> Cause {
    Cause::Crashed {
        status: "its answer was garbled".to_owned(),
        stderr: String::new(),
    }
}
