//! `loopfacts analyze`

use super::console::{self, Content};
use crate::report::Detail;
use crate::{Error, Options};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// LLVM IR (.ll, .bc), sources (.c, .cpp, .rs), folders, compile_commands.json or Cargo.toml
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Json,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    options.compiler_flags = arguments.flags;
    let analyzer = super::analyzer(options)?;
    let report = analyzer.report(&arguments.inputs, Detail::Full);
    analyzer.progress.finish_and_clear();
    let written = console::emit(arguments.output.as_deref(), Content::Data, |out| {
        serde_json::to_writer(&mut *out, &report)?;
        writeln!(out)
    });
    for module in &report.modules {
        console::warnings(&module.path, &module.warnings);
    }
    report.errors.iter().for_each(console::error);
    written?;
    Ok(ExitCode::from(if report.errors.is_empty() {
        0
    } else {
        super::FAILED
    }))
}
