//! `loopfacts cargo`: runs cargo in a target folder of its own, with this program as its rustc.

mod arguments;
mod invocation;
mod linker;
mod metadata;
mod objects;
mod summary;
mod unit;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use super::options;
use super::process::{self, Error, at};
use super::rewriter::Rewriter;
use arguments::Arguments;
pub use linker::link;
use loopfacts_engine::Options;
use metadata::Metadata;
pub use unit::rustc;

pub const RUSTC_NAME: &str = "loopfacts-rustc";
pub const LINKER_PREFIX: &str = "loopfacts-link-";
/// Changes whenever the same source would be rewritten in another way.
const STAMP: &str = "LOOPFACTS_STAMP";

/// Builds, says what was covered, and only then runs whatever the subcommand runs.
pub fn run(options: &Options, words: &[OsString]) -> Result<ExitCode, Error> {
    // Cargo will say what is wrong with a configuration that does not load.
    let configuration = cargo_config2::Config::load().ok();
    let alias = |name: &str| Some(configuration.as_ref()?.alias.get(name)?.list.clone());
    let arguments = Arguments::parse(words, alias)?;
    if arguments.subcommand.is_empty() {
        return process::replace_with(Command::new("cargo").args(&arguments.leading));
    }
    if arguments.has("--help") || arguments.has("-h") {
        return process::replace_with(cargo(&arguments, arguments.subcommand).arg("--help"));
    }
    // A misspelt setting is better refused once than warned of for every crate.
    Rewriter::new(options)?;
    let (stamp, environment) = (options::stamp(options)?, options::to_environment(options)?);
    let metadata = match Metadata::of(&arguments)? {
        Ok(metadata) => metadata,
        Err(code) => return Ok(code),
    };
    // Inside the plain build's folder, so that `cargo clean` removes it.
    let plain = (arguments.target_folder.as_ref()).unwrap_or(&metadata.target_directory);
    let folder = std::path::absolute(plain.join("loopfacts")).map_err(at(plain))?;
    let configured = configuration.and_then(|it| it.build.rustc_wrapper);
    let inner = env::var_os("RUSTC_WRAPPER").or(configured.map(Into::into));
    let inner = inner.filter(|inner| !Path::new(inner).ends_with(RUSTC_NAME));
    fs::create_dir_all(&folder).map_err(at(&folder))?;
    let wrapper = folder.join(RUSTC_NAME);
    link_to_self(&wrapper)?;
    let wrapped = |subcommand| {
        let mut command = cargo(&arguments, subcommand);
        command.envs(inner.iter().map(|inner| (unit::INNER_WRAPPER, inner)));
        command
            .envs(environment.clone())
            .env(STAMP, &stamp)
            .env("RUSTC_WRAPPER", &wrapper);
        // Only the flag outranks a folder that `--config` gives.
        command.arg("--target-dir").arg(&folder);
        command.env("CARGO_BUILD_BUILD_DIR", &folder);
        command
    };

    let is_test = matches!(arguments.subcommand, "test" | "bench");
    let mut build = wrapped(if is_test {
        arguments.subcommand
    } else {
        "build"
    });
    if arguments.has("--doc") {
        // Cargo cannot build doctests without running them, but it can build their library.
        build = wrapped("build");
        build.arg("--lib").args(
            arguments
                .options(|name| !["--doc", "--no-fail-fast", "--message-format"].contains(&name)),
        );
    } else {
        build.args(arguments.options(|name| !["--message-format", "--no-run"].contains(&name)));
        build.args(is_test.then_some("--no-run"));
        build.args((metadata.program_to_run(&arguments)).map(|name| format!("--bin={name}")));
    }
    build
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit());
    let built = process::capture(&mut build)?;
    let (wants_messages, printed) = (
        arguments.has("--message-format"),
        String::from_utf8_lossy(&built.stdout),
    );
    // Macros, and build scripts under `-vv`, print among cargo's messages.
    for line in printed
        .lines()
        .filter(|line| !line.starts_with("{\"reason\":"))
    {
        writeln!(io::stdout(), "{line}").ok();
    }
    if built.status.success() {
        summary::print(&printed, &folder);
    }
    let is_done = arguments.subcommand == "build" && arguments.operands.is_empty();
    if !wants_messages && (is_done || !built.status.success()) {
        return Ok(process::code(built.status));
    }
    let mut command = wrapped(arguments.subcommand);
    process::replace_with(
        command
            .args(arguments.options(|_| true))
            .args(&arguments.operands),
    )
}

fn cargo(arguments: &Arguments, subcommand: &str) -> Command {
    let mut command = Command::new("cargo");
    command.args(&arguments.leading).arg(subcommand);
    command
}

/// Replaces the link in one step, as another build may be using it.
fn link_to_self(link: &Path) -> Result<(), Error> {
    let staged = link.with_added_extension(std::process::id().to_string());
    env::current_exe()
        .and_then(|program| std::os::unix::fs::symlink(program, &staged))
        .and_then(|()| fs::rename(&staged, link))
        .map_err(at(link))
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    let text = serde_json::to_vec(value).map_err(std::io::Error::from);
    text.and_then(|text| fs::write(path, text))
        .map_err(at(path))
}
