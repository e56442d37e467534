//! Rewrites a compiler's bitcode in place.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::coverage::Loops;
use super::process::Error;
use crate::{Analyzer, Options};

pub struct Rewriter(Analyzer);

impl Rewriter {
    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self(Analyzer::new(options.clone())?))
    }

    pub fn rewrite(&self, bitcode: &Path) -> Result<Loops, Error> {
        // Even a fault of our own must not stop the user's build.
        let rewritten = catch_unwind(AssertUnwindSafe(|| self.0.rewrite(bitcode, bitcode)))
            .map_err(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                Error::Rewrite(format!(
                    "a bug in loopfacts: {}",
                    text.unwrap_or("it panicked")
                ))
            })??;
        for warning in &rewritten.warnings {
            super::process::say(format_args!("warning: {warning}"));
        }
        Ok(Loops {
            seen: rewritten.loops,
            rewritten: rewritten.changes.len(),
        })
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Usage(problem) => Self::Usage(problem),
            // The path is a temporary one, which would tell the user nothing.
            crate::Error::File { cause, .. } => Self::Rewrite(cause),
            other => Self::Rewrite(other.to_string()),
        }
    }
}
