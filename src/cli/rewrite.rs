//! `loopfacts rewrite`

use super::console::{self, Content};
use loopfacts_engine::{Error, Options, Pipeline, Rewritten};
use loopfacts_report::format;
use loopfacts_worker::Temporary;
use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// LLVM IR (.ll, .bc), SPIR-V (.spv) or a source (.c, .cpp, .rs, GLSL)
    input: PathBuf,
    /// Where to write the module, or - for standard output. LLVM IR is written as text if this ends in .ll, else as bitcode
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    choice: super::choice::Choice,
    /// Do not list what was done
    #[arg(short, long)]
    quiet: bool,
    /// Flags for the compiler of a source input
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub(super) fn run(arguments: Arguments, mut options: Options) -> Result<ExitCode, Error> {
    let Arguments { input, output, .. } = arguments;
    refuse_to_replace_source(&output)?;
    arguments.choice.apply(&mut options);
    options.compiler_flags = arguments.flags;
    let pipeline = super::console::pipeline(options)?;
    let rewritten = match output == Path::new("-") {
        true => to_standard_output(&pipeline, &input)?,
        false => pipeline.rewrite(&input, &output)?,
    };
    console::warnings(&input, &rewritten.warnings);
    if !arguments.quiet {
        console::note(|out| format::changes(out, &rewritten));
    }
    Ok(ExitCode::SUCCESS)
}

fn to_standard_output(pipeline: &Pipeline, input: &Path) -> Result<Rewritten, Error> {
    if io::stdout().is_terminal() {
        return Err(Error::Usage(
            "the output is binary; name a file for it, or pipe it".into(),
        ));
    }
    let folder = Temporary::folder()
        .map_err(|error| Error::System(format!("cannot make a temporary folder: {error}")))?;
    let file = folder.path().join("module");
    let rewritten = pipeline.rewrite(input, &file)?;
    console::emit(None, Content::Data, |out| out.write_all(&fs::read(&file)?))?;
    Ok(rewritten)
}

pub(super) fn refuse_to_replace_source(output: &Path) -> Result<(), Error> {
    loopfacts_engine::output::check(
        output,
        loopfacts_engine::output::Kind::Module,
        &[] as &[&Path],
    )
}
