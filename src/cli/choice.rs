//! The options that say which rewrites to make.

use loopfacts_engine::options::{Options, REWRITES};

#[derive(clap::Args)]
pub(super) struct Choice {
    /// Apply only these rewrites
    #[arg(long, value_name = "REWRITES", value_delimiter = ',', value_parser = REWRITES)]
    only: Vec<String>,
    /// Apply every legal rewrite, whether or not it pays
    #[arg(long)]
    force: bool,
    /// Make the program count how often each run-time check passes, and print that on exit
    #[arg(long)]
    instrument: bool,
}

impl Choice {
    pub fn apply(&self, options: &mut Options) {
        options.restrict(&self.only);
        if self.force {
            options.settings.insert("force".into(), 1);
        }
        options.instrument |= self.instrument;
    }
}
