//! The option that brings in users' own checks.

use loopfacts_engine::Options;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Linting {
    /// Rules that derive `finding(thing, level, code, message)`; may be given several times
    #[arg(long, value_name = "FILE.dl")]
    pub lints: Vec<PathBuf>,
}

impl Linting {
    pub fn apply(&self, options: &mut Options) {
        options.lints.clone_from(&self.lints);
    }
}
