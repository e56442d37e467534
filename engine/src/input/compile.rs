//! Runs clang, rustc or glslang on a source file.

use super::{rust, shader};
use loopfacts_names::{Language, suffix};
use loopfacts_worker::{Optimiser, Temporary, stop_if_interrupted};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};
use tempfile::TempDir;

/// How much of a compiler's complaint is passed on.
const MESSAGE_LINES: usize = 20;

const CLANG_FLAGS: &[&str] = &[
    "-c",
    "-flto=thin",
    "-g",
    "-w",
    "-fno-discard-value-names",
    "-O3",
];

/// Puts off what would hide a loop or its subscripts: making it a `memset`, merging subscripts across
/// branches, and widening counters. The rest of the compilation still does those. Whatever compiles
/// C for the rules passes these, so that all commands judge the same IR.
pub const READABLE_LOOPS: &[&str] = &[
    "-mllvm",
    "-disable-loop-idiom-all",
    "-mllvm",
    "-enable-pre=false",
    "-mllvm",
    "-indvars-widen-indvars=false",
];

/// The program that its variable names, or else the first usual one on the `PATH`.
pub fn compiler(language: Language) -> Result<PathBuf, String> {
    let (variable, name) = match language {
        Language::C | Language::Cpp => ("LOOPFACTS_CLANG", "clang"),
        Language::Rust => ("RUSTC", "rustc"),
        Language::Glsl => ("LOOPFACTS_GLSLANG", "glslangValidator"),
    };
    if let Some(given) = env::var_os(variable).filter(|given| !given.is_empty()) {
        return Ok(given.into());
    }
    let versions = loopfacts_worker::SUPPORTED
        .rev()
        .filter(|_| language.uses_clang());
    let mut names = (versions.map(|major| format!("{name}-{major}"))).chain([name.to_owned()]);
    (names.find_map(|name| which::which(name).ok())).ok_or(format!(
        "found no {name}; install it, or set {variable} to its path"
    ))
}

/// SPIR-V, or bitcode at the ThinLTO pre-link stage: inlined and simplified, but not yet vectorised.
pub(super) fn compile(
    language: Language,
    path: &Path,
    flags: &[OsString],
    folder: Option<&Path>,
) -> Result<Vec<u8>, String> {
    let scratch = scratch()?;
    match language {
        Language::Rust => rust::compile(path, flags, scratch.path()),
        Language::Glsl => shader::compile(path, flags, scratch.path()),
        Language::C | Language::Cpp => {
            refuse_response_file(path, folder)?;
            let mut own = [CLANG_FLAGS, READABLE_LOOPS].concat();
            // clang knows only some suffixes in upper case.
            let is_lower = path.extension() == Some(suffix(path).as_ref());
            own.extend((language == Language::Cpp && !is_lower).then_some("-xc++"));
            let all = own.into_iter().map(OsString::from).chain(flags.to_vec());
            run(language, path, &Vec::from_iter(all), folder, scratch.path())
        }
    }
}

pub(super) fn scratch() -> Result<Temporary<TempDir>, String> {
    Temporary::folder().map_err(|error| format!("cannot make a temporary folder: {error}"))
}

pub(super) fn output_of(command: &mut Command) -> Result<Output, String> {
    let done = command.stdin(Stdio::null()).output();
    stop_if_interrupted();
    done.map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))
}

/// clang hands its front end the bare name of the source, where `@x.c` means the flags in `x.c`.
fn refuse_response_file(path: &Path, folder: Option<&Path>) -> Result<(), String> {
    let name = path.file_name().unwrap_or_default().as_bytes();
    let rest = name.strip_prefix(b"@").map(OsStr::from_bytes);
    match rest.filter(|rest| folder.unwrap_or(".".as_ref()).join(rest).exists()) {
        Some(rest) => Err(format!(
            "its name would have clang read flags from {}; rename it",
            rest.display()
        )),
        None => Ok(()),
    }
}

/// Runs the compiler once, in `folder`.
pub(super) fn run(
    language: Language,
    path: &Path,
    flags: &[OsString],
    folder: Option<&Path>,
    scratch: &Path,
) -> Result<Vec<u8>, String> {
    let mut compiler = compiler(language)?;
    // A relative path must not come to mean a program in `folder`.
    if folder.is_some() && compiler.components().count() > 1 {
        compiler = std::path::absolute(&compiler).unwrap_or(compiler);
    }
    let (mut command, output) = (Command::new(&compiler), scratch.join("module.bc"));
    command.env("TMPDIR", scratch);
    if let Some(folder) = folder {
        command.current_dir(folder);
    }
    // A compiler would take `-x.c` for a flag, and `@x.c` for a file of flags.
    let source = match path.as_os_str().as_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    };
    let done = output_of(command.args(flags).arg(source).arg("-o").arg(&output))?;
    let name = compiler.file_name().unwrap_or_default().display();
    if !done.status.success() {
        // glslang complains on standard output.
        let printed = [done.stderr, done.stdout].concat();
        let message = String::from_utf8_lossy(&printed);
        let lines: Vec<&str> = message.trim_end().lines().take(MESSAGE_LINES).collect();
        return Err(format!(
            "{name} cannot compile it ({})\n{}",
            done.status,
            lines.join("\n")
        ));
    }
    fs::read(output).map_err(|_| format!("{name} wrote no module; check the flags after `--`"))
}

/// The optimiser of a build with these flags, of clang or of rustc.
pub(super) fn optimiser(flags: &[OsString]) -> Optimiser {
    let (mut level, mut vectorises) = ('3', None);
    for flag in flags.iter().filter_map(|flag| flag.to_str()) {
        let given = flag
            .strip_prefix("-O")
            .or(flag.split_once("opt-level=").map(|(_, level)| level));
        match (given, flag) {
            (Some("" | "1" | "g"), _) => level = '1',
            (Some(one @ ("0" | "2" | "s" | "z")), _) => level = one.chars().next().unwrap_or(level),
            (Some(_), _) => level = '3',
            (_, "-fvectorize" | "-ftree-vectorize") => vectorises = Some(true),
            (_, "-fno-vectorize" | "-fno-tree-vectorize" | "-Cno-vectorize-loops") => {
                vectorises = Some(false)
            }
            _ => {}
        }
    }
    Optimiser {
        // A function that is optimised for size says so itself.
        level: if level.is_ascii_digit() { level } else { '2' },
        vectorises: vectorises.unwrap_or("23s".contains(level)),
    }
}
