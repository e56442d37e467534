//! Stands in for the linker, which is where a program's own object files can be reached.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

use super::LINKER_PREFIX;
use super::invocation::Invocation;
use super::objects::{Backend, is_bitcode};
use crate::coverage::Outcome;
use crate::process::{self, Error, Quoting, at};

const REQUEST: &str = "LOOPFACTS_LINK_REQUEST";

#[derive(Serialize, Deserialize)]
struct Request {
    linker: String,
    backend: Backend,
    answer: PathBuf,
}

/// Makes `rustc` link through [`link`], and returns the file that will hold the outcome.
pub fn intercept(rustc: &mut Command, unit: &Invocation, scratch: &Path) -> Result<PathBuf, Error> {
    let linker = unit.codegen("linker").unwrap_or("cc");
    // rustc tells the kind of linker by how its name ends.
    let name = linker.rsplit('/').next().unwrap_or(linker);
    let stand_in = scratch.join(format!("{LINKER_PREFIX}{name}"));
    super::link_to_self(&stand_in)?;
    let request = Request {
        linker: linker.to_owned(),
        backend: Backend::new(unit),
        answer: scratch.join("outcome.json"),
    };
    let text = serde_json::to_string(&request).map_err(|error| at(scratch)(error.into()))?;
    rustc
        .arg(format!("-Clinker={}", stand_in.display()))
        .env(REQUEST, text);
    Ok(request.answer)
}

/// Fails unless it has rewritten a loop: the plain compilation then takes over.
pub fn link(arguments: &[OsString]) -> Result<ExitCode, Error> {
    let request = std::env::var(REQUEST).ok();
    let request: Request = (request.and_then(|text| serde_json::from_str(&text).ok()))
        .ok_or_else(|| Error::Usage("only `loopfacts cargo` runs this linker".into()))?;
    let words = expand(arguments)?;
    let is_own = |path: &PathBuf| path.to_string_lossy().ends_with(".rcgu.o") && is_bitcode(path);
    let objects: Vec<PathBuf> = words.iter().map(PathBuf::from).filter(is_own).collect();
    // A crate of several types is linked more than once, from the same files.
    if !objects.is_empty() {
        let outcome = Outcome::from(request.backend.convert(&objects));
        super::write_json(&request.answer, &outcome)?;
        if !outcome.is_rewritten() {
            return Ok(ExitCode::FAILURE);
        }
    }
    let is_for_plugin = |word: &&OsString| {
        let word = word.to_string_lossy();
        word.trim_start_matches("-Wl,").starts_with("-plugin-opt=")
    };
    let kept = words.iter().filter(|word| !is_for_plugin(word));
    let mut linker = Command::new(request.linker);
    linker.args(kept);
    let scratch = request.answer.with_file_name("");
    process::replace_with(&mut process::fitted(linker, Quoting::Gnu, &scratch)?)
}

/// rustc puts a long command in a response file: one argument a line, with spaces and backslashes
/// escaped. A response file among other arguments is the user's, and is left for the linker.
fn expand(arguments: &[OsString]) -> Result<Vec<OsString>, Error> {
    let only = arguments.first().filter(|_| arguments.len() == 1);
    let Some(path) = only.and_then(|word| word.to_str()?.strip_prefix('@')) else {
        return Ok(arguments.to_vec());
    };
    let text = fs::read_to_string(path).map_err(at(Path::new(path)))?;
    let unescape = |line: &str| line.replace("\\ ", " ").replace("\\\\", "\\").into();
    Ok(text.lines().map(unescape).collect())
}
