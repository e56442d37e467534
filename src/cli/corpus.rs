//! `loopfacts corpus`

use super::{corpus_index, corpus_query, corpus_report};
use loopfacts_engine::{Error, Options};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Analyse what is new or changed in the inputs, and add it to a store
    Index(corpus_index::Arguments),
    /// Make one web page of a store: charts, a table of loops and annotated source
    Report(corpus_report::Arguments),
    /// Run your own Datalog rules over a store
    Query(corpus_query::Arguments),
}

pub(super) fn run(arguments: Arguments, options: Options) -> Result<ExitCode, Error> {
    match arguments.command {
        Command::Index(arguments) => corpus_index::run(arguments, options),
        Command::Report(arguments) => corpus_report::run(arguments, options),
        Command::Query(arguments) => corpus_query::run(arguments, options),
    }
}
