//! The options that say which rewrites to make.

use loopfacts_engine::{Options, options};
use std::path::PathBuf;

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
    /// Rewrite only loops that matter in these samples, from `perf record` on a build with line tables
    #[arg(long, value_name = "perf.data")]
    samples: Option<PathBuf>,
    /// Give loops that gain from wider vectors a copy for this level, chosen at run time
    #[arg(long, value_name = "LEVEL", value_parser = options::cpu)]
    cpu: Option<(String, i64)>,
    #[command(flatten)]
    observing: super::observing::Observing,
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
        options.samples = self.samples.clone().or(options.samples.take());
        options.settings.extend(self.cpu.clone());
        self.observing.apply(options);
    }
}
