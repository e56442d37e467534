//! `loopfacts cargo`

use loopfacts_engine::Options;
use loopfacts_wrappers::{self as wrappers, options};
use std::ffi::OsString;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    choice: super::choice::Choice,
    /// Cargo's arguments, with `build`, `run`, `test`, `bench` or an alias of one
    #[arg(
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "ARGS"
    )]
    words: Vec<OsString>,
}

pub(super) fn run(arguments: Arguments, given: Options) -> ExitCode {
    wrappers::exit_code(options::with_environment(given).and_then(|mut options| {
        arguments.choice.apply(&mut options);
        wrappers::cargo::run(&options, &arguments.words)
    }))
}
