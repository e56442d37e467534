//! Has cargo compile a package's library and programs to bitcode, in a target folder of our own.

use super::compile::{output_of, scratch};
use super::{Input, Origin, rust};
use crate::paths::real_path;
use serde::Deserialize;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY: &str = "--lib";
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

/// A library, a program or an example.
#[derive(Clone, Debug)]
pub(crate) struct Crate {
    manifest: PathBuf,
    target_folder: PathBuf,
    selection: Vec<String>,
}

impl Metadata {
    fn of(manifest: &Path) -> Result<Self, String> {
        let manifest =
            fs::canonicalize(manifest).map_err(|error| format!("cannot read it: {error}"))?;
        let listed = run(cargo("metadata", &manifest).args(["--no-deps", "--format-version=1"]))?;
        serde_json::from_slice(&listed)
            .map_err(|error| format!("cannot read cargo's metadata: {error}"))
    }

    fn target_folder(&self) -> PathBuf {
        self.target_directory.join("loopfacts/analyze")
    }

    /// Each run compiles the package under a new hash, and the old files would pile up.
    fn clean(&self, package: &Package) {
        let mut clean = cargo("clean", &package.manifest_path);
        let clean = in_folder(&mut clean, &self.target_folder());
        // It fails where nothing has been built or fetched yet.
        run(clean.args(["--frozen", "--package", &package.name])).ok();
    }

    fn crate_of(&self, package: &Package, target: &Target, selection: String) -> Crate {
        let features = (target.required_features.iter()).map(|each| format!("--features={each}"));
        Crate {
            manifest: package.manifest_path.clone(),
            target_folder: self.target_folder(),
            selection: [selection].into_iter().chain(features).collect(),
        }
    }
}

/// The crates that `cargo build` would build there, without their dependencies.
pub(super) fn inputs(manifest: &Path) -> Result<Vec<Input>, String> {
    let (metadata, mut inputs) = (Metadata::of(manifest)?, Vec::new());
    let is_built = |package: &&Package| metadata.workspace_default_members.contains(&package.id);
    for package in metadata.packages.iter().filter(is_built) {
        metadata.clean(package);
        for target in &package.targets {
            let selection = match target.kind.first().map(String::as_str) {
                Some("bin") => format!("--bin={}", target.name),
                Some("lib" | "rlib" | "dylib" | "cdylib" | "staticlib") => LIBRARY.into(),
                _ => continue,
            };
            inputs.push(Input {
                path: target.src_path.clone(),
                origin: Origin::Package(metadata.crate_of(package, target, selection)),
            });
        }
    }
    if inputs.is_empty() {
        return Err("the package has no library or program".into());
    }
    Ok(inputs)
}

/// The example whose source is `path`, if cargo knows of one.
pub(super) fn example(manifest: &Path, path: &Path) -> Option<Crate> {
    let (metadata, path) = (Metadata::of(manifest).ok()?, real_path(path));
    let is_it =
        |target: &&Target| target.kind == ["example"] && real_path(&target.src_path) == path;
    metadata.packages.iter().find_map(|package| {
        let target = package.targets.iter().find(is_it)?;
        metadata.clean(package);
        Some(metadata.crate_of(package, target, format!("--example={}", target.name)))
    })
}

impl Crate {
    /// `flags` are cargo's, such as `--features`.
    pub(super) fn compile(&self, flags: &[OsString]) -> Result<Vec<u8>, String> {
        let scratch = scratch()?;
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
        command.args((self.selection[0] == LIBRARY).then_some(rust::EVERY_FUNCTION));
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
    let done = output_of(command)?;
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
