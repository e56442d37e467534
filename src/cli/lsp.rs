//! `loopfacts lsp`

use loopfacts_engine::{Error, Options, Pipeline};
use std::{ffi::OsString, process::ExitCode};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Accepted because editors pass it; there is no other transport
    #[arg(long)]
    stdio: bool,
    #[command(flatten)]
    linting: super::linting::Linting,
    #[command(flatten)]
    observing: super::observing::Observing,
    /// Flags for the compiler of source files
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    arguments.observing.apply(&mut options);
    arguments.linting.apply(&mut options);
    options.compiler_flags = arguments.flags;
    Ok(
        match loopfacts_editor::lsp::serve(&Pipeline::new(options)?)? {
            true => ExitCode::SUCCESS,
            false => ExitCode::from(super::FAILED),
        },
    )
}
