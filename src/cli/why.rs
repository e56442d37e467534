//! `loopfacts why`

use super::console::{self, Content};
use loopfacts_engine::{Error, Options};
use loopfacts_report::format;
use loopfacts_report::why::{self, Length, Target};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Any input that `analyze` takes
    input: PathBuf,
    /// FILE:LINE, FILE:LINE:COLUMN or FUNCTION:HEADER
    #[arg(value_name = "LOOP")]
    target: Target,
    /// Show how the rules reach these verdicts, such as vectorise,version
    #[arg(long, value_name = "ANALYSES", value_delimiter = ',')]
    about: Vec<String>,
    /// Show whole derivations, for every copy of the loop
    #[arg(long)]
    full: bool,
    /// The form of the answer; JSON is always whole
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    linting: super::linting::Linting,
    #[command(flatten)]
    sampling: super::observing::Sampling,
    /// Flags for the compiler of a source input
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    let Arguments {
        input,
        target,
        about,
        full,
        format,
        linting,
        sampling,
        flags,
    } = arguments;
    linting.apply(&mut options);
    options.compiler_flags = flags;
    let pipeline = sampling.pipeline(options)?;
    let (answer, errors) = why::why(&pipeline, &input, &target, &pipeline.choose(&about)?)?;
    pipeline.progress.finish_and_clear();
    match format {
        Format::Text => console::emit(None, Content::Styled, |out| {
            why::text(out, &answer, Length::asked(&about, full))
        })?,
        Format::Json => console::emit(None, Content::Data, |out| format::json(out, &answer))?,
    }
    Ok(console::failures(&errors))
}
