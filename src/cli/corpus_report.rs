//! `loopfacts corpus report`

use super::console::{self, Content};
use loopfacts_corpus::{Store, report};
use loopfacts_engine::{Error, Options, Pipeline};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A store that `corpus index` has filled
    #[arg(long, value_name = "DIR")]
    store: PathBuf,
    /// Write the page to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(
    Arguments { store, output }: Arguments,
    options: Options,
) -> Result<ExitCode, Error> {
    console::refuse_page_on_terminal(output.as_deref())?;
    if let Some(file) = &output {
        loopfacts_engine::output::check(file, loopfacts_engine::output::Kind::Report, &[&store])?;
    }
    let name = store.canonicalize().unwrap_or_default();
    let title = name.file_name().unwrap_or_default().to_string_lossy();
    let opened = Store::open(&store)?;
    let page = report::html(&opened, &title, &Pipeline::new(options)?.analyses)?;
    console::emit(output.as_deref(), Content::Data, |out| out.write_all(&page))?;
    console::warnings(&store, &opened.gaps());
    Ok(ExitCode::SUCCESS)
}
