//! Has cargo compile a package's library and programs to bitcode, in a target folder of our own.

use super::{Input, Origin};
use loopfacts_worker::{Temporary, stop_if_interrupted};
use serde::Deserialize;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) const NAME: &str = "Cargo.toml";

/// How much of cargo's complaint is passed on.
const MESSAGE_LINES: usize = 20;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

/// A library or a program.
#[derive(Clone, Debug)]
pub(crate) struct Crate {
    manifest: PathBuf,
    target_folder: PathBuf,
    selection: Vec<String>,
}

/// The crates that `cargo build` would build there, without their dependencies.
pub(super) fn inputs(manifest: &Path) -> Result<Vec<Input>, String> {
    let manifest =
        fs::canonicalize(manifest).map_err(|error| format!("cannot read it: {error}"))?;
    let listed = run(cargo("metadata", &manifest).args(["--no-deps", "--format-version=1"]))?;
    let metadata: Metadata = serde_json::from_slice(&listed)
        .map_err(|error| format!("cannot read cargo's metadata: {error}"))?;
    let target_folder = metadata.target_directory.join("loopfacts/analyze");
    let mut inputs = Vec::new();
    for package in metadata.packages {
        if !metadata.workspace_default_members.contains(&package.id) {
            continue;
        }
        // Each run compiles the package under a new hash, and the old files would pile up.
        let mut clean = cargo("clean", &package.manifest_path);
        run(in_folder(&mut clean, &target_folder).args(["--package", &package.name]))?;
        for target in package.targets {
            let mut selection = match target.kind.first().map(String::as_str) {
                Some("bin") => vec![format!("--bin={}", target.name)],
                Some("lib" | "rlib" | "dylib" | "cdylib" | "staticlib") => vec!["--lib".into()],
                _ => continue,
            };
            selection.extend(
                target
                    .required_features
                    .iter()
                    .map(|each| format!("--features={each}")),
            );
            let (manifest, target_folder) = (package.manifest_path.clone(), target_folder.clone());
            let origin = Origin::Package(Crate {
                manifest,
                target_folder,
                selection,
            });
            inputs.push(Input {
                path: target.src_path,
                origin,
            });
        }
    }
    if inputs.is_empty() {
        return Err("the package has no library or program".into());
    }
    Ok(inputs)
}

impl Crate {
    /// `flags` are cargo's, such as `--features`.
    pub(super) fn compile(&self, flags: &[OsString]) -> Result<Vec<u8>, String> {
        let scratch =
            Temporary::folder().map_err(|e| format!("cannot make a temporary folder: {e}"))?;
        let output = scratch.path().join("module.bc");
        let mut command = cargo("rustc", &self.manifest);
        in_folder(&mut command, &self.target_folder)
            .args(&self.selection)
            .args(flags);
        command.env("CARGO_PROFILE_RELEASE_LTO", "false");
        command.args([
            "--",
            "-Clinker-plugin-lto",
            "-Ccodegen-units=1",
            "-Cdebuginfo=2",
        ]);
        // `true` stands in for the linker, as only the bitcode is wanted.
        command.args(["-Clinker=true", "-Cstrip=none", "-Awarnings"]);
        run(command.arg(format!("--emit=llvm-bc={}", output.display())))?;
        fs::read(output).map_err(|_| "cargo wrote no bitcode; check the flags after `--`".into())
    }
}

/// Runs in the package's folder, where cargo and rustup look for their configuration.
fn cargo(subcommand: &str, manifest: &Path) -> Command {
    let mut command = Command::new("cargo");
    command
        .args([subcommand, "--quiet"])
        .current_dir(manifest.with_file_name(""));
    command
}

fn in_folder<'c>(command: &'c mut Command, folder: &Path) -> &'c mut Command {
    command
        .arg("--release")
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_BUILD_BUILD_DIR", folder)
}

fn run(command: &mut Command) -> Result<Vec<u8>, String> {
    let done =
        (command.stdin(Stdio::null()).output()).map_err(|e| format!("cannot run cargo: {e}"))?;
    stop_if_interrupted();
    if done.status.success() {
        return Ok(done.stdout);
    }
    let message = String::from_utf8_lossy(&done.stderr);
    let lines = message
        .trim_end()
        .lines()
        .skip_while(|line| !line.starts_with("error"));
    let lines: Vec<&str> = lines.take(MESSAGE_LINES).collect();
    Err(format!(
        "cargo failed ({})\n{}",
        done.status,
        lines.join("\n")
    ))
}
