//! `loopfacts docs`

use super::console::{self, Content};
use loopfacts_engine::{Error, Options, Pipeline};
use loopfacts_report::format::reference;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The page to print, as Markdown
    #[arg(value_enum)]
    topic: Topic,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Topic {
    Reasons,
    Relations,
    Settings,
}

pub(super) fn run(arguments: Arguments, options: Options) -> Result<ExitCode, Error> {
    let pipeline = Pipeline::new(options)?;
    let rules = pipeline.constants(reference::RELATIONS)?;
    console::emit(None, Content::Data, |out| match arguments.topic {
        Topic::Reasons => reference::reasons(out, &rules),
        Topic::Relations => reference::relations(out, &rules),
        Topic::Settings => reference::settings(out, &rules),
    })?;
    Ok(ExitCode::SUCCESS)
}
