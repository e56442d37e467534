//! `loopfacts analyze`

use super::console::{self, Content};
use crate::report::Detail;
use crate::{Error, Options, format};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// LLVM IR (.ll, .bc), SPIR-V (.spv), sources (.c, .cpp, .rs, GLSL), folders, compile_commands.json or Cargo.toml
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// In the text report, give every reason, and each SCoP in isl notation
    #[arg(long)]
    full: bool,
    /// Flags for the compiler of source inputs
    #[arg(last = true)]
    flags: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Sarif,
    Html,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    if let Some(output) = &arguments.output {
        super::refuse_to_replace_input(output, &arguments.inputs)?;
    }
    if arguments.format == Format::Html {
        console::refuse_page_on_terminal(arguments.output.as_deref())?;
    }
    options.compiler_flags = arguments.flags;
    let mut analyzer = super::analyzer(options)?;
    analyzer.is_for_one_report = true;
    let (detail, content) = match arguments.format {
        Format::Text => (Detail::Verdicts, Content::Styled),
        Format::Json => (Detail::Full, Content::Data),
        Format::Csv | Format::Sarif | Format::Html => (Detail::Verdicts, Content::Data),
    };
    let report = analyzer.report(&arguments.inputs, detail);
    analyzer.progress.finish_and_clear();
    let written = console::emit(
        arguments.output.as_deref(),
        content,
        |out| match arguments.format {
            Format::Text => format::text(out, &report, arguments.full),
            Format::Json => format::json(out, &report),
            Format::Csv => format::csv(out, &report),
            Format::Sarif => format::sarif(out, &report),
            Format::Html => format::html::html(out, &report),
        },
    );
    for module in &report.modules {
        console::warnings(&module.path, &module.warnings);
    }
    report.errors.iter().for_each(console::error);
    written?;
    let failed = !report.errors.is_empty();
    // Freeing a large report takes a while, and the program is about to end.
    std::mem::forget(report);
    Ok(ExitCode::from(if failed { super::FAILED } else { 0 }))
}
