//! Reads the command line that cargo gives rustc.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// Options whose passes or side files do not survive a compilation in two halves.
const ONE_PASS_ONLY: &[&str] = &[
    "instrument-coverage",
    "profile-generate",
    "profile-use",
    "split-debuginfo",
    "passes",
    "no-prepopulate-passes",
    "remark",
    "save-temps",
];
/// Unstable options that leave no trace in bitcode, or whose passes would run twice.
const UNSTABLE_ONE_PASS_ONLY: &[&str] = &[
    "-Zsanitizer",
    "-Zdebuginfo-compression",
    "-Zemit-stack-sizes",
    "-Zfunction-sections",
    "-Zllvm-plugins",
    "-Zprofile-sample-use",
    "-Ztls-model",
    "-Ztrap-unreachable",
    "-Zuse-ctors-section",
];
/// With these, thread-local variables are emulated, which only rustc's code generator knows.
const EMULATED_TLS: &[&str] = &["-android", "-ohos"];

pub struct Invocation {
    pub rustc: OsString,
    /// With response files expanded, and each `-C OPTION` as one word.
    words: Vec<String>,
}

impl Invocation {
    /// `None` unless cargo is asking for code: it also asks for versions, and build scripts probe.
    pub fn parse(arguments: &[OsString]) -> Option<Self> {
        let (rustc, arguments) = arguments.split_first()?;
        let mut expanded = Vec::new();
        for argument in arguments {
            match argument.to_str()?.strip_prefix('@') {
                Some(file) => expanded.extend(
                    std::fs::read_to_string(file)
                        .ok()?
                        .lines()
                        .map(str::to_owned),
                ),
                None => expanded.push(argument.to_str()?.to_owned()),
            }
        }
        let (mut words, mut expanded) = (Vec::new(), expanded.into_iter());
        while let Some(word) = expanded.next() {
            words.push(match word.as_str() {
                "-C" | "--codegen" => format!("-C{}", expanded.next()?),
                "-Z" => format!("-Z{}", expanded.next()?),
                "-O" => "-Copt-level=3".to_owned(),
                _ => word
                    .strip_prefix("--codegen=")
                    .map_or(word.clone(), |rest| format!("-C{rest}")),
            });
        }
        let this = Self {
            rustc: rustc.clone(),
            words,
        };
        let links = this
            .values("--emit")
            .any(|kinds| kinds.split(',').any(|kind| kind == "link"));
        let is_unit = this.value("--error-format") == Some("json")
            && this.value("--out-dir").is_some()
            && this.value("--crate-name").is_some();
        (links && is_unit).then_some(this)
    }

    fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.words
            .iter()
            .enumerate()
            .filter_map(move |(index, word)| match word.strip_prefix(flag)? {
                "" => self.words.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            })
    }

    fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).last()
    }

    /// Every value of a `-C` option. One with no value reads as "yes".
    pub fn codegen_values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.words.iter().filter_map(move |word| {
            let word = word.strip_prefix("-C")?;
            let (name, value) = word.split_once('=').unwrap_or((word, "yes"));
            (name.replace('_', "-") == option).then_some(value)
        })
    }

    pub fn codegen(&self, option: &str) -> Option<&str> {
        self.codegen_values(option).last()
    }

    pub fn is_on(&self, option: &str) -> bool {
        (self.codegen(option)).is_some_and(|value| !["no", "n", "off", "false"].contains(&value))
    }

    pub fn level(&self) -> &str {
        self.codegen("opt-level").unwrap_or("0")
    }

    fn has_type(&self, kind: &str) -> bool {
        self.values("--crate-type")
            .any(|kinds| kinds.split(',').any(|each| each == kind))
    }

    /// What the names of this unit's files start with.
    pub fn stem(&self) -> String {
        let name = self.value("--crate-name").unwrap_or_default();
        format!(
            "{name}{}",
            self.codegen("extra-filename").unwrap_or_default()
        )
    }

    pub fn file(&self, prefix: &str, suffix: &str) -> PathBuf {
        let folder = PathBuf::from(self.value("--out-dir").unwrap_or_default());
        folder.join(format!("{prefix}{}{suffix}", self.stem()))
    }

    pub fn archives(&self) -> Vec<PathBuf> {
        let is_rlib = self.has_type("lib") || self.has_type("rlib");
        let kinds = [(is_rlib, ".rlib"), (self.has_type("staticlib"), ".a")];
        let present = kinds.into_iter().filter(|(present, _)| *present);
        present
            .map(|(_, suffix)| self.file("lib", suffix))
            .collect()
    }

    /// Every file that the unit may have written for cargo to hand out.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let linked = [self.file("", ""), self.file("lib", ".so")];
        self.archives()
            .into_iter()
            .chain(linked)
            .filter(|path| path.is_file())
            .collect()
    }

    /// Build scripts and macros are no part of the product.
    pub fn runs_at_build_time(&self) -> bool {
        self.has_type("proc-macro") || self.stem().starts_with("build_script_")
    }

    pub fn obstacle(&self) -> Option<String> {
        let is_rlib = self.has_type("lib") || self.has_type("rlib");
        let keeps_bitcode = self.codegen("embed-bitcode").is_none() || self.is_on("embed-bitcode");
        let target = self.value("--target");
        let flag = ONE_PASS_ONLY.iter().find(|flag| self.is_on(flag));
        let is_foreign = |target: &&str| {
            !target.contains("-linux-") || EMULATED_TLS.iter().any(|each| target.contains(each))
        };
        let unstable = (UNSTABLE_ONE_PASS_ONLY.iter())
            .find(|flag| (self.words.iter()).any(|word| word.replace('_', "-").starts_with(*flag)));
        let mut emitted = self.values("--emit").flat_map(|kinds| kinds.split(','));
        let code = emitted.find(|kind| {
            ["asm", "obj", "llvm-"]
                .iter()
                .any(|it| kind.starts_with(it))
        });
        if self.level() == "0" {
            Some("not optimised (built without --release, or only for a build script)".into())
        } else if is_rlib && keeps_bitcode {
            Some("left to link-time optimisation, and analysed with each program".into())
        } else if self.is_on("linker-plugin-lto") {
            Some("compiled with -Clinker-plugin-lto".into())
        } else if let Some(target) = target.filter(is_foreign) {
            Some(format!("compiled for {target}"))
        } else if let Some(flag) = unstable {
            Some(format!("compiled with {flag}"))
        } else if let Some(kind) = code {
            Some(format!("compiled with --emit={kind}"))
        } else {
            flag.map(|flag| format!("compiled with -C{flag}"))
        }
    }

    /// The same compilation, but its one object file holds bitcode that is not yet vectorised.
    pub fn to_bitcode(&self, needs_lines: bool) -> Command {
        let mut command = Command::new(&self.rustc);
        let replaced = ["-Cincremental=", "-Clto="];
        command.args(self.words.iter().filter(|word| {
            *word != "-Clto" && !replaced.iter().any(|prefix| word.starts_with(prefix))
        }));
        command.args([
            "-Clinker-plugin-lto",
            "-Cembed-bitcode=yes",
            "-Ccodegen-units=1",
        ]);
        if needs_lines && matches!(self.codegen("debuginfo"), None | Some("0" | "none")) {
            command.arg("-Cdebuginfo=line-tables-only");
        }
        if self.is_on("lto") {
            // Only fat LTO hands over the whole program as one module.
            command.args(["-Clto=fat", "-Cno-vectorize-loops", "-Cno-vectorize-slp"]);
            command.arg("-Cllvm-args=-unroll-runtime=false");
        }
        command
    }
}
