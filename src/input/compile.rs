//! Runs clang, rustc or glslang on a source file.

use super::Purpose;
use loopfacts_worker::{Temporary, stop_if_interrupted};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// How much of a compiler's complaint is passed on.
const MESSAGE_LINES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Cpp,
    Rust,
    Glsl,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "C" => Some(Self::Cpp),
            "rs" => Some(Self::Rust),
            "vert" | "tesc" | "tese" | "geom" | "frag" | "comp" | "mesh" | "task" | "rgen"
            | "rint" | "rahit" | "rchit" | "rmiss" | "rcall" => Some(Self::Glsl),
            // glslang finds the stage in a name such as `blur.comp.glsl`. Any other is a header.
            "glsl" => Self::of(path.file_stem()?.as_ref()).filter(|&inner| inner == Self::Glsl),
            _ => None,
        }
    }

    /// The program that its variable names, or else the first usual one on the `PATH`.
    pub fn compiler(self) -> Result<PathBuf, String> {
        let (variable, name) = match self {
            Self::C | Self::Cpp => ("LOOPFACTS_CLANG", "clang"),
            Self::Rust => ("RUSTC", "rustc"),
            Self::Glsl => ("LOOPFACTS_GLSLANG", "glslangValidator"),
        };
        if let Some(given) = env::var_os(variable).filter(|given| !given.is_empty()) {
            return Ok(given.into());
        }
        let versions = loopfacts_worker::SUPPORTED
            .rev()
            .filter(|_| matches!(self, Self::C | Self::Cpp));
        let mut names = (versions.map(|major| format!("{name}-{major}"))).chain([name.to_owned()]);
        let folders = env::var_os("PATH").unwrap_or_default();
        let find = |name: String| {
            let mut candidates = env::split_paths(&folders).map(|folder| folder.join(&name));
            candidates.find(|candidate| candidate.is_file())
        };
        (names.find_map(find)).ok_or(format!(
            "found no {name}; install it, or set {variable} to its path"
        ))
    }

    /// SPIR-V, or bitcode at the ThinLTO pre-link stage: inlined and simplified, but not yet vectorised.
    pub(super) fn compile(
        self,
        path: &Path,
        purpose: Purpose,
        flags: &[OsString],
        folder: Option<&Path>,
    ) -> Result<Vec<u8>, String> {
        let compiler = self.compiler()?;
        let scratch =
            Temporary::folder().map_err(|e| format!("cannot make a temporary folder: {e}"))?;
        let output = scratch.path().join("module.bc");
        let mut command = Command::new(&compiler);
        command.env("TMPDIR", scratch.path());
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        match self {
            Self::C | Self::Cpp => command.args(clang_flags(purpose)),
            Self::Rust => command.args(rustc_flags(path, flags)),
            Self::Glsl => command.args(["-V", "-g", "--quiet"]),
        };
        // A compiler would take `-x.c` for a flag, and `@x.c` for a file of flags.
        let source = match path.as_os_str().as_encoded_bytes() {
            [b'-' | b'@', ..] => Path::new(".").join(path),
            _ => path.to_owned(),
        };
        command.args(flags).arg(source).arg("-o").arg(&output);
        let name = compiler.file_name().unwrap_or_default().display();
        let done = (command.stdin(Stdio::null()).output())
            .map_err(|e| format!("cannot run {}: {e}", compiler.display()))?;
        stop_if_interrupted();
        if !done.status.success() {
            // glslang complains on standard output.
            let printed = [done.stderr, done.stdout].concat();
            let message = String::from_utf8_lossy(&printed);
            if self == Self::Rust && lacks(flags, "--edition") && message.contains("2024") {
                let flags = [flags, &["--edition=2024".into()]].concat();
                return self.compile(path, purpose, &flags, folder);
            }
            let lines: Vec<&str> = message.trim_end().lines().take(MESSAGE_LINES).collect();
            return Err(format!(
                "{name} cannot compile it ({})\n{}",
                done.status,
                lines.join("\n")
            ));
        }
        fs::read(output).map_err(|_| format!("{name} wrote no module; check the flags after `--`"))
    }
}

fn clang_flags(purpose: Purpose) -> Vec<&'static str> {
    let mut flags = vec!["-c", "-flto=thin", "-g", "-w", "-fno-discard-value-names"];
    match purpose {
        Purpose::Rewrite => flags.push("-O3"),
        // Keeps loops as they are written: not unswitched, unrolled or made a `memset`, and with
        // subscripts that are neither merged across branches nor stripped of their no-wrap flags.
        Purpose::Analyze => flags.extend([
            "-O2",
            "-fno-unroll-loops",
            "-mllvm=-disable-loop-idiom-all",
            "-mllvm=-enable-pre=false",
            "-mllvm=-indvars-widen-indvars=false",
        ]),
    }
    flags
}

fn lacks(flags: &[OsString], flag: &str) -> bool {
    !flags
        .iter()
        .any(|each| each.to_string_lossy().starts_with(flag))
}

fn rustc_flags(path: &Path, given: &[OsString]) -> Vec<String> {
    let lacks = |flag| lacks(given, flag);
    let mut flags = [
        "--emit=llvm-bc",
        "-Copt-level=3",
        "-Clinker-plugin-lto",
        "-Ccodegen-units=1",
        "-Cdebuginfo=2",
        "-Awarnings",
    ]
    .map(String::from)
    .to_vec();
    // rustc refuses these flags twice.
    if lacks("--edition") {
        flags.push("--edition=2021".into());
    }
    if lacks("--crate-type") {
        let text = fs::read_to_string(path).unwrap_or_default();
        let has_main =
            (text.lines()).any(|line| line.trim_start_matches("pub ").starts_with("fn main("));
        // A library would otherwise leave its small functions for its users to compile.
        let kind: &[&str] = match has_main {
            true => &["--crate-type=bin"],
            false => &["--crate-type=lib", "-Clink-dead-code"],
        };
        flags.extend(kind.iter().map(|&flag| flag.to_owned()));
    }
    if lacks("--crate-name") {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        flags.push(format!("--crate-name={name}"));
    }
    flags
}
