//! What can go wrong, in words for the user.

use serde::{Serialize, Serializer};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, thiserror::Error, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be compiled, read, analysed or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        #[serde(serialize_with = "lossy")]
        path: PathBuf,
        cause: String,
    },
    /// The rules could not be loaded or run.
    #[error("{0}")]
    Rules(String),
    /// The options make no sense.
    #[error("{0}")]
    Usage(String),
    /// The system refused a thread, or does not say where this program is.
    #[error("{0}")]
    System(String),
}

impl Error {
    #[doc(hidden)]
    pub fn file(path: &Path, cause: impl ToString) -> Self {
        let (path, cause) = (path.into(), cause.to_string());
        Self::File { path, cause }
    }

    pub(crate) fn from_worker(error: loopfacts_worker::Error) -> Self {
        Self::file(&error.path, error.cause)
    }
}

impl From<loopfacts_datalog::RunError> for Error {
    fn from(error: loopfacts_datalog::RunError) -> Self {
        Self::Rules(error.to_string())
    }
}

/// Runs `work`, and gives the text of its panic if it has one.
pub fn catching<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = (panic.downcast_ref::<String>().map(String::as_str))
            .or(panic.downcast_ref::<&str>().copied());
        text.unwrap_or("it panicked").to_owned()
    })
}

/// JSON has no way to write a path that is not UTF-8.
pub fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

/// A hint that names the candidate nearest to a misspelt `name`, or nothing.
pub(crate) fn suggestion<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let scored = candidates.map(|candidate| {
        let contained = f64::from(!name.is_empty() && candidate.contains(name));
        let likeness = strsim::normalized_damerau_levenshtein(name, candidate);
        (likeness + contained, candidate)
    });
    scored
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map_or(String::new(), |(_, best)| {
            format!("; did you mean `{best}`?")
        })
}
