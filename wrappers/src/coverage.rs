//! What became of each module, and how that is told.

use std::fmt;
use std::fs::OpenOptions;
use std::io::Write;

use serde::{Deserialize, Serialize};

use super::process::Error;
use loopfacts_names::{counted, listed, printable};

/// Names a file that takes the per-module lines in place of stderr.
const LOG: &str = "LOOPFACTS_LOG";
pub const COLD: &str = "it has too few of the samples";
const PLACES_IN_A_LINE: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Loops {
    pub seen: usize,
    pub rewritten: usize,
    /// `FILE:LINE` of the rewritten ones, where there is debug information.
    pub places: Vec<String>,
}

impl std::ops::AddAssign for Loops {
    fn add_assign(&mut self, other: Self) {
        self.seen += other.seen;
        self.rewritten += other.rewritten;
        self.places.extend(other.places);
    }
}

impl fmt::Display for Loops {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}, {} rewritten",
            counted(self.seen, "loop"),
            self.rewritten
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Covered(Loops),
    /// Not analysed, for this reason.
    Skipped(String),
    /// The original code was kept because of this error.
    Failed(String),
}

impl From<Result<Loops, Error>> for Outcome {
    fn from(result: Result<Loops, Error>) -> Self {
        result.map_or_else(|error| Self::Failed(error.to_string()), Self::Covered)
    }
}

impl Outcome {
    pub fn is_rewritten(&self) -> bool {
        matches!(self, Self::Covered(loops) if loops.rewritten > 0)
    }

    /// Tells the user. A warning reaches stderr even when there is a log.
    pub fn report(&self, module: &str) {
        let module = printable(module);
        let line = match self {
            Self::Covered(loops) if loops.places.is_empty() => {
                format!("loopfacts: {module}: {loops}\n")
            }
            Self::Covered(loops) => {
                let places = listed(loops.places.iter().map(String::as_str), PLACES_IN_A_LINE);
                format!("loopfacts: {module}: {loops}, at {}\n", printable(&places))
            }
            Self::Skipped(reason) => format!("loopfacts: {module}: not covered: {reason}\n"),
            Self::Failed(cause) => {
                format!("loopfacts: warning: {module}: kept the original code: {cause}\n")
            }
        };
        if !log(&line) || matches!(self, Self::Failed(_)) {
            std::io::stderr().write_all(line.as_bytes()).ok();
        }
    }
}

/// Appends in one write, so that parallel jobs do not mix their lines.
fn log(line: &str) -> bool {
    let Some(path) = std::env::var_os(LOG).filter(|path| !path.is_empty()) else {
        return false;
    };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .inspect_err(|cause| {
            super::process::say(format_args!("warning: {LOG}={}: {cause}", path.display()))
        })
        .is_ok()
}
