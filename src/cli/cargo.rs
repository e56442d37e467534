//! `loopfacts cargo`

use super::REWRITES;
use crate::Options;
use crate::wrappers::{self, options};
use std::ffi::OsString;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Apply only these rewrites
    #[arg(long, value_name = "REWRITES", value_delimiter = ',', value_parser = REWRITES)]
    only: Vec<String>,
    /// Apply every legal rewrite, whether or not it pays
    #[arg(long)]
    force: bool,
    /// Make the program count how often each run-time check passes, and print that on exit
    #[arg(long)]
    instrument: bool,
    /// `build`, `run`, `test` or `bench`, and cargo's arguments for it
    #[arg(required = true, trailing_var_arg = true, value_name = "ARGS")]
    words: Vec<OsString>,
}

pub(super) fn run(arguments: Arguments, given: Options) -> ExitCode {
    wrappers::exit_code(options::with_environment(given).and_then(|mut options| {
        options::restrict(&mut options, &arguments.only);
        if arguments.force {
            options.settings.insert("force".into(), 1);
        }
        options.instrument |= arguments.instrument;
        wrappers::cargo::run(&options, &arguments.words)
    }))
}
