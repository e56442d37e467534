//! `loopfacts plans`, which the prover and the mutation tests read.

use super::console::{self, Content};
use loopfacts_engine::{Error, Options};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    input: PathBuf,
    #[command(flatten)]
    choice: super::choice::Choice,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    arguments.choice.apply(&mut options);
    let plans = console::pipeline(options)?.named_plans(&arguments.input)?;
    console::emit(None, Content::Data, |out| {
        Ok(serde_json::to_writer(out, &plans)?)
    })?;
    Ok(ExitCode::SUCCESS)
}
