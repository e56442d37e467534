//! The wrappers' options travel in the environment, since the command line is the compiler's.

use std::env;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::process::{Error, at};
use loopfacts_engine::Options;
use loopfacts_engine::options::{cpu, setting};

const AS_IS: &str = "LOOPFACTS_AS_IS";
const FORCE: &str = "LOOPFACTS_FORCE";
const ONLY: &str = "LOOPFACTS_ONLY";
const INSTRUMENT: &str = "LOOPFACTS_INSTRUMENT";
const SET: &str = "LOOPFACTS_SET";
const SAMPLES: &str = "LOOPFACTS_SAMPLES";
const CPU: &str = "LOOPFACTS_CPU";
const NO_OBSERVE: &str = "LOOPFACTS_NO_OBSERVE";
const RULES: &str = "LOOPFACTS_RULES";

pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn list(name: &str) -> Vec<String> {
    let text = variable(name).unwrap_or_default();
    text.to_string_lossy()
        .split_terminator(',')
        .map(str::to_owned)
        .collect()
}

fn switch(name: &str) -> Result<bool, Error> {
    match variable(name)
        .unwrap_or_default()
        .to_string_lossy()
        .as_ref()
    {
        "" | "0" | "false" => Ok(false),
        "1" | "true" => Ok(true),
        other => Err(Error::Usage(format!(
            "{name} is `{other}`; set it to 0 or 1"
        ))),
    }
}

/// Options given on the command line win.
pub fn with_environment(given: Options) -> Result<Options, Error> {
    let mut options = Options::default();
    options.as_is = given.as_is || switch(AS_IS)?;
    options.instrument = switch(INSTRUMENT)?;
    options.rules = given.rules.or(variable(RULES).map(Into::into));
    options.observe = Some(!switch(NO_OBSERVE)?);
    (options.samples, options.keeps_samples) = (variable(SAMPLES).map(Into::into), true);
    for text in list(CPU) {
        let parsed = cpu(&text).map_err(|cause| Error::Usage(format!("{CPU}: {cause}")));
        options.settings.extend([parsed?]);
    }
    // The build system already keeps the cores busy.
    options.jobs = given.jobs.max(1);
    if switch(FORCE)? {
        options.settings.insert("force".into(), 1);
    }
    options.only = list(ONLY);
    for text in list(SET) {
        let parsed = setting(&text).map_err(|cause| Error::Usage(format!("{SET}: {cause}")));
        options.settings.extend([parsed?]);
    }
    options.settings.extend(given.settings);
    Ok(options)
}

/// The variables from which [`with_environment`] gives these options back, in any folder.
pub fn to_environment(options: &Options) -> Result<[(&'static str, OsString); 7], Error> {
    let settings = options
        .settings
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let absolute = |path: &Option<PathBuf>| {
        let whole = path
            .as_ref()
            .map(|it| std::path::absolute(it).map_err(at(it)));
        Ok::<OsString, Error>(whole.transpose()?.unwrap_or_default().into())
    };
    Ok([
        (SET, settings.collect::<Vec<_>>().join(",").into()),
        (ONLY, options.only.join(",").into()),
        (AS_IS, options.as_is.to_string().into()),
        (INSTRUMENT, options.instrument.to_string().into()),
        (
            NO_OBSERVE,
            (options.observe == Some(false)).to_string().into(),
        ),
        (RULES, absolute(&options.rules)?),
        (SAMPLES, absolute(&options.samples)?),
    ])
}

/// A digest of everything but the source that decides how a module is rewritten.
pub fn stamp(options: &Options) -> Result<String, Error> {
    let mut hasher = DefaultHasher::new();
    (
        &options.settings,
        &options.only,
        options.instrument,
        options.as_is,
        options.observe,
    )
        .hash(&mut hasher);
    let program = env::current_exe().map_err(at(Path::new("loopfacts")))?;
    for root in (options.rules.iter().chain(&options.samples)).chain([&program]) {
        for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
            let metadata = entry.and_then(|entry| entry.metadata());
            let metadata = metadata.map_err(|error| at(root)(error.into()))?;
            (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
        }
    }
    Ok(format!("{:016x}", hasher.finish()))
}
