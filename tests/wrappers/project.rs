//! A small project in a temporary folder whose name needs quoting.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LOOPFACTS: &str = env!("CARGO_BIN_EXE_loopfacts");

pub struct Project(tempfile::TempDir);

#[derive(Debug, PartialEq)]
pub struct Done {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::TempDir::with_prefix("a project ").unwrap());
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs a shell line, with `loopfacts` on the PATH.
    pub fn attempt(&self, line: &str) -> Done {
        let folder = Path::new(LOOPFACTS).parent().unwrap().display();
        let mut shell = Command::new("sh");
        shell.env(
            "PATH",
            format!("{folder}:{}", std::env::var("PATH").unwrap()),
        );
        shell
            .env("LOOPFACTS_CLANG", "clang-22")
            .env("CARGO_TERM_COLOR", "never");
        for name in [
            "CARGO_TARGET_DIR",
            "RUSTFLAGS",
            "RUSTC_WRAPPER",
            "MAKEFLAGS",
        ] {
            shell.env_remove(name);
        }
        let output = shell
            .args(["-c", line])
            .current_dir(self.0.path())
            .output()
            .unwrap();
        Done {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Done {
        let done = self.attempt(line);
        assert_eq!(done.code, Some(0), "{line}\n{}{}", done.stdout, done.stderr);
        done
    }
}

impl Done {
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.stderr.contains(text), "`{text}` in:\n{}", self.stderr);
        self
    }
}
