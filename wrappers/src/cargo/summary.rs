//! Says what a build covered, from the records of its crates, whether fresh or rebuilt.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::coverage::{Loops, Outcome};

const RECORD: &str = "loopfacts";

/// One of cargo's `compiler-artifact` messages.
#[derive(Deserialize)]
struct Artifact {
    target: Target,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

pub fn record_of(output: &Path) -> PathBuf {
    output.with_added_extension(RECORD)
}

pub fn read(record: &Path) -> Option<Outcome> {
    serde_json::from_slice(&fs::read(record).ok()?).ok()
}

/// Cargo may name a copy of what rustc wrote, with no hash in its name and one folder up.
fn outcome_of(file: &Path) -> Option<Outcome> {
    read(&record_of(file)).or_else(|| {
        let (folder, size) = (file.parent()?, file.metadata().ok()?.len());
        let entries = [folder.join("deps"), folder.to_owned()].map(fs::read_dir);
        let mut paths = entries
            .into_iter()
            .flatten()
            .flatten()
            .flatten()
            .map(|each| each.path());
        read(&paths.find(|record| {
            let original = record.with_extension("");
            record
                .extension()
                .is_some_and(|extension| extension == RECORD)
                && original.metadata().is_ok_and(|each| each.len() == size)
                && fs::read(original).ok() == fs::read(file).ok()
        })?)
    })
}

pub fn print(messages: &str, target_folder: &Path) {
    let artifacts = messages
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok());
    let mut artifacts: Vec<Artifact> = artifacts.collect();
    artifacts.retain(|each| {
        !each
            .target
            .kind
            .iter()
            .any(|kind| kind == "custom-build" || kind == "proc-macro")
    });
    artifacts.sort_by(|a, b| (&a.target.name, &a.filenames).cmp(&(&b.target.name, &b.filenames)));
    let (mut covered, mut total) = (0, Loops::default());
    let mut skipped = BTreeMap::<String, Vec<&str>>::new();
    for Artifact { target, filenames } in &artifacts {
        let outcome = filenames.iter().find_map(|file| outcome_of(file));
        match outcome.unwrap_or(Outcome::Skipped("not compiled by the wrapper".into())) {
            Outcome::Skipped(reason) => skipped.entry(reason).or_default().push(&target.name),
            outcome => {
                outcome.report(&format!("{} ({})", target.name, target.kind.join(", ")));
                if let Outcome::Covered(loops) = outcome {
                    covered += 1;
                    total += loops;
                }
            }
        }
    }
    for (reason, names) in skipped {
        Outcome::Skipped(reason).report(&names.join(", "));
    }
    crate::process::say(format_args!(
        "covered {covered} of {}: {total}; output is in {}",
        loopfacts_names::counted(artifacts.len(), "crate"),
        target_folder.display()
    ));
}
