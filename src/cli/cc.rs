//! `loopfacts cc` and `loopfacts c++`, when options come before them. Otherwise
//! [`wrappers::run_as_drop_in`] has taken the command line before it is parsed.

use crate::Options;
use crate::wrappers::{self, cc::Language};
use std::ffi::OsString;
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

pub(super) fn run(language: Language, arguments: Arguments, given: Options) -> ExitCode {
    wrappers::exit_code(wrappers::cc::run(language, given, &arguments.words))
}
