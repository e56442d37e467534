//! Shaders, from the command line. They are validated by `spirv-val` and run on Mesa's CPU driver.

mod aliasing;
mod bad_input;
mod fuzz;
mod peeling;
mod reports;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const HEAD: &str = "#version 450
layout(std430, set = 0, binding = 0) buffer Data { int data[]; };
layout(push_constant) uniform Pushed { int n; } pushed;
";

/// A temporary folder, in which `$SUITE` names the bench-suite.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Holds `a.comp`, whose `main` has that body from line 5 on, and `a.spv`.
    fn with_shader(body: &str) -> Self {
        let folder = Self::new();
        folder.write("a.comp", format!("{HEAD}void main() {{\n{body}\n}}\n"));
        folder.run("glslangValidator -V a.comp -o a.spv");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The exit code of a shell line, and all that it printed.
    fn attempt(&self, line: &str) -> (Option<i32>, String) {
        let program = PathBuf::from(env!("CARGO_BIN_EXE_loopfacts"));
        let path = format!(
            "{}:{}",
            program.parent().unwrap().display(),
            env::var("PATH").unwrap()
        );
        let done = Command::new("sh")
            .args(["-c", line])
            .env("PATH", path)
            .env("LOOPFACTS", program)
            .env("SUITE", format!("{ROOT}/bench-suite"))
            .current_dir(self.0.path())
            .output()
            .unwrap();
        (
            done.status.code(),
            String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into(),
        )
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        let (code, printed) = self.attempt(line);
        assert_eq!(code, Some(0), "{line}\n{printed}");
        printed
    }

    /// The loops in the JSON report on a file.
    fn loops(&self, arguments: &str) -> Vec<serde_json::Value> {
        let report = self.run(&format!("loopfacts analyze --format json {arguments}"));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        let functions = report["modules"][0]["functions"].as_array().unwrap();
        functions
            .iter()
            .flat_map(|f| f["loops"].as_array().unwrap().clone())
            .collect()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

fn swap_bytes(module: &[u8]) -> Vec<u8> {
    module
        .chunks(4)
        .flat_map(|word| word.iter().rev().copied())
        .collect()
}
