//! Rewrites a compiler's bitcode in place.

use std::path::Path;

use super::coverage::Loops;
use super::process::Error;
use loopfacts_engine::{Options, Pipeline};

pub struct Rewriter(Pipeline);

impl Rewriter {
    pub fn new(options: &Options) -> Result<Self, Error> {
        // The only file that is read here is that of the samples.
        let pipeline = Pipeline::new(options.clone()).map_err(|error| match error {
            loopfacts_engine::Error::File { .. } => Error::Usage(error.to_string()),
            other => other.into(),
        });
        pipeline.map(Self)
    }

    /// Whether the samples, if there are any, leave it worth analysing a module with such sources.
    pub fn may_be_hot(&self, is_own: impl Fn(&Path) -> bool) -> Result<bool, Error> {
        Ok(self.0.may_be_hot(is_own)?)
    }

    pub fn rewrite(&self, bitcode: &Path) -> Result<Loops, Error> {
        // Even a fault of our own must not stop the user's build.
        let rewritten = loopfacts_engine::error::catching(|| self.0.rewrite_own(bitcode, bitcode))
            .map_err(|text| Error::Rewrite(format!("a bug in loopfacts: {text}")))??;
        for warning in &rewritten.warnings {
            super::process::say(format_args!("warning: {warning}"));
        }
        Ok(Loops {
            seen: rewritten.loops,
            rewritten: rewritten.changes.len(),
            places: Vec::from_iter(
                rewritten
                    .changes
                    .iter()
                    .filter_map(|change| change.location.as_ref())
                    .map(|at| format!("{}:{}", at.file, at.line)),
            ),
        })
    }
}

impl From<loopfacts_engine::Error> for Error {
    fn from(error: loopfacts_engine::Error) -> Self {
        match error {
            loopfacts_engine::Error::Usage(problem) => Self::Usage(problem),
            // The path is a temporary one, which would tell the user nothing.
            loopfacts_engine::Error::File { cause, .. } => Self::Rewrite(cause),
            other => Self::Rewrite(other.to_string()),
        }
    }
}
