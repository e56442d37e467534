//! `loopfacts facts`

use loopfacts_engine::fact_files::folder;
use loopfacts_engine::{Error, Options};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Any inputs that `analyze` takes
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The folder to write
    #[arg(short = 'D', long, value_name = "DIR")]
    output_dir: PathBuf,
    #[command(flatten)]
    sampling: super::observing::Sampling,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    folder::check_output(&arguments.output_dir)?;
    options.compiler_flags = arguments.flags;
    let pipeline = arguments.sampling.pipeline(options)?;
    let facts = pipeline.load(&arguments.inputs);
    pipeline.progress.finish_and_clear();
    let code = super::query::complain(&facts);
    if facts.has_input() {
        folder::write(&arguments.output_dir, &facts.functions)?;
    }
    Ok(code)
}
