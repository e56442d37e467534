//! Drop-ins for the C compiler and for cargo that rewrite loops on the way.
//!
//! Both stop the real compiler at its ThinLTO pre-link stage, rewrite that bitcode and finish it.
//! A module with no plan, or whose rewrite fails, comes out as from the command as it was given.

pub mod cargo;
pub mod cc;
mod coverage;
pub mod options;
mod process;
mod rewriter;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use loopfacts_engine::Options;
use process::Error;

/// Acts as a compiler or linker if the first argument, or the name of a link such as `loopfacts-cc`,
/// asks for that. Every argument is then the real tool's.
pub fn run_as_drop_in() -> Option<ExitCode> {
    let mut arguments = std::env::args_os();
    let program = arguments.next()?;
    let name = Path::new(&program).file_name()?.to_str()?;
    let arguments: Vec<OsString> = arguments.collect();
    let first = arguments.first().and_then(|first| first.to_str());
    let compile = |language, arguments| cc::run(language, Options::default(), arguments);
    Some(exit_code(match name {
        "loopfacts-cc" => compile(cc::Language::C, &arguments),
        "loopfacts-c++" => compile(cc::Language::Cxx, &arguments),
        cargo::RUSTC_NAME => cargo::rustc(&arguments),
        _ if name.starts_with(cargo::LINKER_PREFIX) => cargo::link(&arguments),
        _ if first == Some("cc") => compile(cc::Language::C, &arguments[1..]),
        _ if first == Some("c++") => compile(cc::Language::Cxx, &arguments[1..]),
        // The `cc` crate drops the second word of CC when it asks which compiler this is.
        _ if first == Some("-E") => compile(cc::Language::C, &arguments),
        _ => return None,
    }))
}

/// Prints a wrapper's own error. The wrapped tool has already printed its errors.
pub fn exit_code(result: Result<ExitCode, Error>) -> ExitCode {
    result.unwrap_or_else(|error| {
        let text = error.to_string();
        process::say(format_args!(
            "error: {}",
            text.trim_start_matches("error: ")
        ));
        ExitCode::from(if matches!(error, Error::Usage(_)) {
            2
        } else {
            1
        })
    })
}
