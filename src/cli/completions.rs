//! `loopfacts completions`

use super::console::{self, Content};
use loopfacts_engine::Error;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    shell: clap_complete::Shell,
}

pub(super) fn run(arguments: Arguments) -> Result<ExitCode, Error> {
    let (mut command, mut script) = (super::command(), Vec::new());
    clap_complete::generate(arguments.shell, &mut command, "loopfacts", &mut script);
    console::emit(None, Content::Data, |out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
