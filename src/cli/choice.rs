//! The options that say which rewrites to make.

use loopfacts_engine::Options;

#[derive(clap::Args)]
pub(super) struct Choice {
    /// Apply only these rewrites, such as version,predicate
    #[arg(long, value_name = "REWRITES", value_delimiter = ',')]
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
        if !self.only.is_empty() {
            options.only.clone_from(&self.only);
        }
        if self.force {
            options.settings.insert("force".into(), 1);
        }
        options.instrument |= self.instrument;
    }
}
