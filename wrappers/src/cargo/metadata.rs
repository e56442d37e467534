//! What cargo says of the workspace.

use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use serde::Deserialize;

use super::arguments::Arguments;
use crate::process::{self, Error};

/// The options of a build that `cargo metadata` has too.
const SHARED: &[&str] = &[
    "--manifest-path",
    "--config",
    "--color",
    "--offline",
    "--locked",
    "--frozen",
    "-Z",
];

#[derive(Deserialize)]
pub struct Metadata {
    pub target_directory: PathBuf,
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    default_run: Option<String>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Metadata {
    /// Or cargo's exit code, if it has failed and said why.
    pub fn of(arguments: &Arguments) -> Result<Result<Self, ExitCode>, Error> {
        let mut command = super::cargo(arguments, "metadata");
        command.args(["--no-deps", "--format-version=1"]);
        command.args(arguments.options(|name| SHARED.contains(&name)));
        let output = process::capture(command.stderr(Stdio::inherit()))?;
        if !output.status.success() {
            return Ok(Err(process::code(output.status)));
        }
        let metadata = serde_json::from_slice(&output.stdout).map_err(|error| Error::Tool {
            program: "cargo metadata".into(),
            message: error.to_string(),
        });
        metadata.map(Ok)
    }

    /// The program that `cargo run` chooses when none is named. It builds no other.
    pub fn program_to_run(&self, arguments: &Arguments) -> Option<&str> {
        if arguments.subcommand != "run" || arguments.has("--bin") || arguments.has("--example") {
            return None;
        }
        let named = arguments.value(&["-p", "--package"]);
        let packages = self.packages.iter().filter(|package| match named {
            Some(name) => name == &*package.name,
            None => self.workspace_default_members.contains(&package.id),
        });
        let defaults = Vec::from_iter(packages.clone().flat_map(|it| &it.default_run));
        let targets = packages.flat_map(|package| &package.targets);
        let programs = Vec::from_iter(targets.filter(|it| it.kind == ["bin"]).map(|it| &it.name));
        match (&defaults[..], &programs[..]) {
            ([only], _) | (_, [only]) => Some(only),
            _ => None,
        }
    }
}
