//! The entry point of the library.

use loopfacts_engine::{Error, Facts, Options, Pipeline, Rewritten};
use loopfacts_report::model::{Detail, Report};
use loopfacts_workspace::Workspace;
use std::path::Path;

/// Call this first in `main`. libLLVM runs in child processes, which are copies of the running
/// program; in such a child this does its work and exits, and elsewhere it returns at once.
pub fn serve_if_worker() {
    loopfacts_engine::serve_if_worker();
    #[cfg(feature = "corpus")]
    loopfacts_corpus::index::serve_if_evaluator();
}

/// Analyses and rewrites modules. It keeps its child processes between calls.
pub struct Analyzer(Pipeline);

impl Analyzer {
    /// Fails if the rules do not load, or lack a setting that `options` gives.
    pub fn new(options: Options) -> Result<Self, Error> {
        Pipeline::new(options).map(Self)
    }

    /// Reports on files and folders. An input that fails is listed in [`Report::errors`].
    pub fn analyze(&self, inputs: &[impl AsRef<Path>]) -> Report {
        loopfacts_report::analyze(&self.0, inputs, Detail::Full)
    }

    /// Reads every function of the files and folders. An input that fails is listed in
    /// [`Facts::errors`].
    pub fn load(&self, inputs: &[impl AsRef<Path>]) -> Facts<'_> {
        self.0.load(inputs)
    }

    /// Rewrites the loops of `input` and writes the module to `output`. LLVM IR is written as text
    /// if that ends in `.ll`, and else as bitcode. On failure `output` is left as it was.
    /// It must not be the input, a source or a read-only file.
    pub fn rewrite(&self, input: &Path, output: &Path) -> Result<Rewritten, Error> {
        self.0.rewrite(input, output)
    }

    /// An empty workspace, which keeps the answer to each of `queries` up to date.
    pub fn workspace(&self, queries: &[&str]) -> Result<Workspace<'_>, Error> {
        Workspace::with_queries(&self.0, queries)
    }
}
