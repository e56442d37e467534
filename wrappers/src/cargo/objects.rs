//! Turns the bitcode files that rustc wrote in place of objects into rewritten machine code.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::invocation::Invocation;
use crate::coverage::Loops;
use crate::options;
use crate::process::{self, Error, at};
use crate::rewriter::Rewriter;
use loopfacts_engine::Options;

/// The toolchain's own lld, used as a code generator: it has the LLVM that wrote the bitcode.
#[derive(Serialize, Deserialize)]
pub struct Backend {
    rustc: PathBuf,
    flags: Vec<String>,
}

impl Backend {
    pub fn new(invocation: &Invocation) -> Self {
        let level = invocation.level();
        let number = if matches!(level, "s" | "z") {
            "2"
        } else {
            level
        };
        let mut flags = vec![
            format!("--lto-O{number}"),
            format!("--lto-CGO{number}"),
            format!("--lto-newpm-passes=default<O{level}>"),
            // As rustc sets up its own code generator.
            "--mllvm=-trap-unreachable".to_owned(),
            "--mllvm=-generate-arange-section".to_owned(),
        ];
        // lld would vectorise at levels where rustc does not, and when it was told not to.
        if invocation.is_on("no-vectorize-loops") || matches!(level, "1" | "z") {
            flags.push("--mllvm=-vectorize-loops=false".into());
        }
        if invocation.is_on("no-vectorize-slp") || level != "3" {
            flags.push("--mllvm=-vectorize-slp=false".into());
        }
        // Functions name their processor, but assembly at the top level has only this.
        let processor = invocation
            .codegen("target-cpu")
            .filter(|&name| name != "native");
        flags.extend(processor.map(|name| format!("--plugin-opt=mcpu={name}")));
        let passed_on = invocation
            .codegen_values("llvm-args")
            .flat_map(str::split_whitespace);
        flags.extend(passed_on.map(|flag| format!("--mllvm={flag}")));
        Self {
            rustc: invocation.rustc.clone().into(),
            flags,
        }
    }

    fn lld(&self) -> Result<PathBuf, Error> {
        let output = process::checked(Command::new(&self.rustc).arg("--print=target-libdir"))?;
        let libraries = String::from_utf8_lossy(&output.stdout);
        Ok(Path::new(libraries.trim_end())
            .with_file_name("bin")
            .join("rust-lld"))
    }

    /// Rewrites and compiles those of the files that hold bitcode, in place. If no loop is
    /// rewritten it compiles none, as the caller will start again.
    pub fn convert(&self, files: &[PathBuf]) -> Result<Loops, Error> {
        let bitcode: Vec<_> = files.iter().filter(|path| is_bitcode(path)).collect();
        let rewriter = Rewriter::new(&options::with_environment(Options::default())?)?;
        let mut loops = Loops::default();
        for path in &bitcode {
            loops += rewriter.rewrite(path)?;
        }
        if loops.rewritten > 0 {
            let lld = self.lld()?;
            for path in bitcode {
                let object = path.with_extension("native");
                let mut command = Command::new(&lld);
                command.args(["-flavor", "gnu", "-r"]).args(&self.flags);
                process::checked(command.arg(path).arg("-o").arg(&object))?;
                fs::rename(&object, path).map_err(at(path))?;
            }
        }
        Ok(loops)
    }

    /// Converts the members that belong to the unit `stem`. `None` if none of them is bitcode.
    pub fn convert_archive(&self, archive: &Path, stem: &str) -> Result<Option<Loops>, Error> {
        let archive = std::path::absolute(archive).map_err(at(archive))?;
        let scratch = process::scratch()?;
        let ar = |operation: &str, members: &[&str]| {
            let mut command = Command::new("ar");
            command.arg(operation).arg(&archive).args(members);
            process::checked(command.current_dir(scratch.path()))
        };
        let listing = String::from_utf8_lossy(&ar("t", &[])?.stdout).into_owned();
        let is_own = |name: &&str| name.starts_with(&format!("{stem}.")) && name.ends_with(".o");
        let members: Vec<&str> = listing.lines().filter(is_own).collect();
        ar("x", &members)?;
        let files: Vec<PathBuf> = members
            .iter()
            .map(|name| scratch.path().join(name))
            .collect();
        if !files.iter().any(|path| is_bitcode(path)) {
            return Ok(None);
        }
        let loops = self.convert(&files)?;
        if loops.rewritten > 0 {
            ar("rsD", &members)?;
        }
        Ok(Some(loops))
    }
}

pub fn is_bitcode(path: &Path) -> bool {
    let mut magic = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && magic == *b"BC\xC0\xDE"
}
