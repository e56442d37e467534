//! What a caller can choose about a run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

/// How to read inputs and which rules to run. Start from `Options::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Analyse the IR as it is, with no normalisation.
    pub as_is: bool,
    /// A folder of rules, starting at `main.dl`, to run in place of the built-in ones.
    pub rules: Option<PathBuf>,
    /// Files of rules that derive `finding(thing, level, code, message)`.
    pub lints: Vec<PathBuf>,
    /// Overrides of the rules' settings, such as `force`.
    pub settings: BTreeMap<String, i64>,
    /// How many threads to use; 0 means one for each core.
    pub jobs: usize,
    /// Flags for the compiler of source inputs.
    pub compiler_flags: Vec<OsString>,
    /// Plans hold these rewrites and no others. With none named, they hold all.
    pub only: Vec<String>,
    /// Whether to ask the optimiser what it makes of each loop. Unless this is set, reports and rewrites ask for sources.
    pub observe: Option<bool>,
    /// The output of `perf record`, which gives each loop its share of the time. Only loops that matter are then rewritten.
    pub samples: Option<PathBuf>,
    /// Keep what the samples say in a file beside them, for the other compilations of a build.
    #[doc(hidden)]
    pub keeps_samples: bool,
    /// Read the dependencies of a Cargo package too. Those that have samples always are.
    pub dependencies: bool,
    /// Rewritten programs count how often each run-time check passes.
    pub instrument: bool,
    /// The `loopfacts` executable, for a program that cannot call `serve_if_worker`.
    pub worker: Option<PathBuf>,
    #[doc(hidden)]
    pub profile: Option<std::sync::Arc<loopfacts_datalog::Profile>>,
}

/// Reads `NAME=VALUE`.
pub fn setting(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    let value = match value {
        "true" => 1,
        "false" => 0,
        _ => value
            .parse()
            .map_err(|_| format!("`{value}` is not a whole number"))?,
    };
    Ok((name.to_owned(), value))
}

/// Reads a level of processor, as the setting that asks for copies for it.
pub fn cpu(text: &str) -> Result<(String, i64), String> {
    match text {
        "x86-64-v3" => Ok(("cpu-level".into(), 3)),
        _ => Err(format!(
            "there is no level `{text}`; the only one is x86-64-v3"
        )),
    }
}
