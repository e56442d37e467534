//! Runs the binary in a scratch folder that holds a copy of `inputs/`.

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_loopfacts");

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for entry in fs::read_dir(Path::new(ROOT).join("tests/cli/inputs")).unwrap() {
            let entry = entry.unwrap();
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// A command line whose words are split as a shell would. `loopfacts` is the binary under test.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = match &*words[0] {
            "loopfacts" => Command::new(BINARY),
            local if local.starts_with("./") => Command::new(self.path(local)),
            other => Command::new(other),
        };
        command.args(&words[1..]).current_dir(self.0.path());
        command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.env("LOOPFACTS_CLANG", "clang-22");
        command
    }

    pub fn run(&self, line: &str) -> Run {
        finished(&mut self.command(line))
    }

    /// The output of a command that must succeed.
    pub fn ok(&self, line: &str) -> String {
        let run = self.run(line);
        assert_eq!(run.code, 0, "{line}: {}", run.err);
        run.out
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(line)).unwrap()
    }
}

pub fn finished(command: &mut Command) -> Run {
    let done = command.output().unwrap();
    Run {
        code: done.status.code().expect("no signal ends it"),
        out: String::from_utf8(done.stdout).unwrap(),
        err: String::from_utf8(done.stderr).unwrap(),
    }
}

pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

pub fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut functions = items(&report["modules"][0]["functions"]).iter();
    functions
        .find(|each| each["demangled"] == name)
        .expect(name)
}
