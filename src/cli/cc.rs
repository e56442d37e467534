//! `loopfacts cc` and `loopfacts c++`, when options come before them. Otherwise
//! [`wrappers::run_as_drop_in`] has taken the command line before it is parsed.

use loopfacts_engine::Options;
use loopfacts_wrappers as wrappers;
use loopfacts_wrappers::cc::Language;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The compiler's arguments. LOOPFACTS_FORCE, LOOPFACTS_ONLY and LOOPFACTS_INSTRUMENT stand for
    /// the options of `rewrite`, and LOOPFACTS_CC and LOOPFACTS_CXX name the real compiler
    #[arg(
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "ARGS"
    )]
    words: Vec<OsString>,
}

/// Answers `loopfacts cc --help`. Build tools search that text for the compiler's flags, so unless
/// it goes to a terminal, this gives no exit code and the compiler's own help follows.
pub(super) fn help() -> Option<ExitCode> {
    let words: Vec<OsString> = std::env::args_os().collect();
    match &words[..] {
        [_, name, flag]
            if (name == "cc" || name == "c++") && (flag == "--help" || flag == "-h") =>
        {
            let help = super::command().try_get_matches_from(&words).err()?;
            help.print().and_then(|()| io::stdout().flush()).ok();
            (flag == "-h" || io::stdout().is_terminal()).then_some(ExitCode::SUCCESS)
        }
        _ => None,
    }
}

pub(super) fn run(language: Language, arguments: Arguments, given: Options) -> ExitCode {
    wrappers::exit_code(wrappers::cc::run(language, given, &arguments.words))
}
