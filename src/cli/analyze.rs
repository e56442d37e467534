//! `loopfacts analyze`

use super::console::{self, Content};
use loopfacts_engine::{Error, Level, Options};
use loopfacts_report::format;
use loopfacts_report::model::Detail;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// LLVM IR (.ll, .bc), SPIR-V (.spv), sources (.c, .cpp, .rs, GLSL), folders, compile_commands.json or Cargo.toml
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The form of the report [default: the extension of --output, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// In the text report, give every loop, verdict and reason, and each SCoP in isl notation
    #[arg(long)]
    full: bool,
    /// How many loops the text report shows [default: 20, or all with --full]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Only the loops of source files whose paths hold this text
    #[arg(long, value_name = "TEXT")]
    file: Option<String>,
    /// Only the loops of functions whose names hold this text
    #[arg(long, value_name = "TEXT")]
    function: Option<String>,
    #[command(flatten)]
    linting: super::linting::Linting,
    /// Exit with 1 if a lint finds something of this level or a higher one
    #[arg(long, value_name = "LEVEL", requires = "lints", value_parser = Level::NAMES)]
    fail_on: Option<String>,
    #[command(flatten)]
    sampling: super::observing::Sampling,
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
        super::refuse_to_replace_input(
            output,
            &[
                &arguments.inputs,
                &arguments.linting.lints,
                arguments.sampling.samples.as_slice(),
            ]
            .concat(),
        )?;
    }
    let form = super::chosen_format(arguments.format, arguments.output.as_deref());
    let form = form.unwrap_or(Format::Text);
    if form == Format::Html {
        console::refuse_page_on_terminal(arguments.output.as_deref())?;
    }
    arguments.linting.apply(&mut options);
    options.compiler_flags = arguments.flags;
    let pipeline = arguments.sampling.pipeline(options)?;
    let (detail, content) = match form {
        Format::Text => (Detail::Verdicts, Content::Styled),
        Format::Json => (Detail::Full, Content::Data),
        Format::Csv | Format::Sarif | Format::Html => (Detail::Verdicts, Content::Data),
    };
    // Freeing a large report would only put off the exit.
    let report = Box::leak(Box::new(loopfacts_report::analyze(
        &pipeline,
        &arguments.inputs,
        detail,
    )));
    report.retain(
        &arguments.function.unwrap_or_default(),
        &arguments.file.unwrap_or_default(),
    );
    pipeline.progress.finish_and_clear();
    let has_failed = report.modules.is_empty() && !report.errors.is_empty();
    if has_failed
        && arguments
            .output
            .as_deref()
            .is_some_and(loopfacts_engine::output::would_replace)
    {
        return Ok(console::failures(&report.errors));
    }
    let written = console::emit(arguments.output.as_deref(), content, |out| match form {
        Format::Text => format::text(out, report, arguments.full, arguments.top),
        Format::Json => format::json_report(out, report),
        Format::Csv => format::csv(out, report),
        Format::Sarif => format::sarif(out, report),
        Format::Html => format::html::html(out, report),
    });
    for module in &report.modules {
        console::warnings(&module.path, &module.warnings);
    }
    let code = console::failures(&report.errors);
    written?;
    let least = arguments.fail_on.as_deref().and_then(Level::named);
    let highest = report.findings.iter().flatten().map(|it| it.level).max();
    Ok(match least.is_some() && highest >= least {
        true => ExitCode::from(super::FAILED),
        false => code,
    })
}
