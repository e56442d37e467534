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
const LIBRARY_KINDS: [&str; 5] = ["lib", "rlib", "dylib", "cdylib", "staticlib"];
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
    version: String,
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
    /// The user's flags, such as `--features`, are not for it.
    is_dependency: bool,
}

impl Metadata {
    fn of(manifest: &Path, flags: &[&str]) -> Result<Self, String> {
        let manifest =
            fs::canonicalize(manifest).map_err(|error| format!("cannot read it: {error}"))?;
        let listed = run(cargo("metadata", &manifest)
            .arg("--format-version=1")
            .args(flags))?;
        serde_json::from_slice(&listed)
            .map_err(|error| format!("cannot read cargo's metadata: {error}"))
    }

    fn target_folder(&self) -> PathBuf {
        self.target_directory.join("loopfacts/analyze")
    }

    /// Each run compiles the package under a new hash, and the old files would pile up.
    fn clean(&self, package: &Package, manifest: &Path) {
        let mut clean = cargo("clean", manifest);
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
            is_dependency: false,
        }
    }
}

/// The crates that `cargo build` would build there, without their dependencies.
pub(super) fn inputs(manifest: &Path) -> Result<Vec<Input>, String> {
    let (metadata, mut inputs) = (Metadata::of(manifest, &["--no-deps"])?, Vec::new());
    let is_built = |package: &&Package| metadata.workspace_default_members.contains(&package.id);
    for package in metadata.packages.iter().filter(is_built) {
        metadata.clean(package, &package.manifest_path);
        for target in &package.targets {
            let selection = match target.kind.first().map(String::as_str) {
                Some("bin") => format!("--bin={}", target.name),
                Some(kind) if LIBRARY_KINDS.contains(&kind) => LIBRARY.into(),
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

/// The libraries that are linked into what `cargo build` would build there.
pub(super) fn dependencies(
    manifest: &Path,
    is_wanted: &dyn Fn(&Path) -> bool,
) -> Result<Vec<Input>, String> {
    let manifest = real_path(manifest);
    let metadata = Metadata::of(&manifest, &["--filter-platform=host-tuple"])?;
    let tree =
        run(cargo("tree", &manifest).args(["--edges=normal,no-proc-macro", "--prefix=none"]))?;
    let tree = String::from_utf8_lossy(&tree);
    let is_linked = |package: &&Package| {
        let title = [package.name.clone(), format!("v{}", package.version)];
        tree.lines().any(|line| line.split(' ').take(2).eq(&title))
            && !metadata.workspace_default_members.contains(&package.id)
    };
    let library = |package: &Package| {
        let target = (package.targets.iter()).find(|target| {
            target
                .kind
                .iter()
                .any(|kind| LIBRARY_KINDS.contains(&kind.as_str()))
        })?;
        is_wanted(package.manifest_path.parent()?).then(|| metadata.clean(package, &manifest))?;
        let origin = Origin::Package(Crate::dependency(
            manifest.clone(),
            metadata.target_folder(),
            &package.id,
        ));
        Some(Input {
            path: target.src_path.clone(),
            origin,
        })
    };
    Ok(metadata
        .packages
        .iter()
        .filter(is_linked)
        .filter_map(library)
        .collect())
}

/// The example whose source is `path`, if cargo knows of one.
pub(super) fn example(manifest: &Path, path: &Path) -> Option<Crate> {
    let (metadata, path) = (
        Metadata::of(manifest, &["--no-deps"]).ok()?,
        real_path(path),
    );
    let is_it =
        |target: &&Target| target.kind == ["example"] && real_path(&target.src_path) == path;
    metadata.packages.iter().find_map(|package| {
        let target = package.targets.iter().find(is_it)?;
        metadata.clean(package, &package.manifest_path);
        Some(metadata.crate_of(package, target, format!("--example={}", target.name)))
    })
}

impl Crate {
    /// The library of a package that `manifest` depends on.
    pub(super) fn dependency(manifest: PathBuf, target_folder: PathBuf, package: &str) -> Self {
        Self {
            manifest,
            target_folder,
            selection: vec![LIBRARY.into(), format!("--package={package}")],
            is_dependency: true,
        }
    }

    /// `flags` are cargo's, such as `--features`.
    pub(super) fn compile(&self, flags: &[OsString]) -> Result<Vec<u8>, String> {
        let scratch = scratch()?;
        let output = scratch.path().join("module.bc");
        let mut command = cargo("rustc", &self.manifest);
        in_folder(&mut command, &self.target_folder)
            .args(&self.selection)
            .args(flags.iter().filter(|_| !self.is_dependency));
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
