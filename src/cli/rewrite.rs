//! `loopfacts rewrite`

use super::console;
use crate::input::Language;
use crate::{Error, Options, format};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// LLVM IR (.ll, .bc), SPIR-V (.spv) or a source (.c, .cpp, .rs, GLSL)
    input: PathBuf,
    /// Where to write the module. LLVM IR is written as text if this ends in .ll, else as bitcode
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
    let rewritten = super::analyzer(options)?.rewrite(&input, &output)?;
    console::warnings(&input, &rewritten.warnings);
    if !arguments.quiet {
        console::note(|out| format::changes(out, &rewritten));
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn refuse_to_replace_source(output: &Path) -> Result<(), Error> {
    if Language::of(output).is_some() {
        let problem = "the output is IR and would replace a source; name it .ll, .bc or .spv";
        return Err(Error::Usage(format!("{}: {problem}", output.display())));
    }
    Ok(())
}
