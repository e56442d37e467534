//! `loopfacts completions`

use super::console::{self, Content};
use clap::Command;
use loopfacts_engine::{Error, Options, Pipeline};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    shell: clap_complete::Shell,
}

pub(super) fn run(arguments: Arguments, options: Options) -> Result<ExitCode, Error> {
    let analyses = Pipeline::new(options)?.choose(&[])?;
    let offer = |command: Command, option: &str, only_rewrites: bool| {
        let fitting = (analyses.iter()).filter(|each| each.is_rewrite || !only_rewrites);
        let names = Vec::from_iter(fitting.map(|each| each.name));
        command.mut_arg(option, |option| option.value_parser(names))
    };
    let mut command = super::command()
        .mut_subcommand("rewrite", |command| offer(command, "only", true))
        .mut_subcommand("cargo", |command| offer(command, "only", true))
        .mut_subcommand("why", |command| offer(command, "about", false));
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "loopfacts", &mut script);
    console::emit(None, Content::Data, |out| out.write_all(&script))?;
    Ok(ExitCode::SUCCESS)
}
