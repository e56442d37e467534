//! Reads as much of cargo's command line as it takes to build first and run afterwards.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::wrappers::process::Error;

const TAKE_A_VALUE: &[&str] = &[
    "--bench",
    "--bin",
    "--color",
    "--config",
    "--example",
    "--exclude",
    "--features",
    "--jobs",
    "--lockfile-path",
    "--manifest-path",
    "--message-format",
    "--package",
    "--profile",
    "--target",
    "--target-dir",
    "--test",
    "-F",
    "-Z",
    "-j",
    "-p",
];

#[derive(Debug, Default)]
pub struct Arguments {
    /// `+nightly`, for rustup.
    pub toolchain: Option<OsString>,
    pub subcommand: &'static str,
    /// Each option with its value, but for `--target-dir`.
    options: Vec<Vec<OsString>>,
    /// Test filters and the program's own arguments.
    pub operands: Vec<OsString>,
    pub target_folder: Option<PathBuf>,
}

impl Arguments {
    pub fn parse(words: &[OsString]) -> Result<Self, Error> {
        let mut words = words.iter().cloned().peekable();
        let toolchain = words.next_if(|word| word.as_bytes().starts_with(b"+"));
        let subcommand = match words.next().as_ref().and_then(|word| word.to_str()) {
            Some("build" | "b") => "build",
            Some("run" | "r") => "run",
            Some("test" | "t") => "test",
            Some("bench") => "bench",
            _ => {
                return Err(Error::Usage(
                    "expected `cargo build`, `run`, `test` or `bench`".into(),
                ));
            }
        };
        let mut this = Self {
            toolchain,
            subcommand,
            ..Self::default()
        };
        while let Some(word) = words.next() {
            let is_option = word.as_bytes().starts_with(b"-");
            if word == "--" || !is_option && subcommand == "run" {
                this.operands
                    .extend([word].into_iter().chain(words.by_ref()));
            } else if !is_option {
                this.operands.push(word);
            } else {
                let mut option = match word.to_str().and_then(|word| word.split_once('=')) {
                    Some((name, value)) if name.starts_with("--") => {
                        vec![name.into(), value.into()]
                    }
                    _ => vec![word],
                };
                if option.len() == 1 && TAKE_A_VALUE.iter().any(|name| option[0] == *name) {
                    option.extend(words.next());
                }
                match option.as_slice() {
                    [name, folder] if name == "--target-dir" => {
                        this.target_folder = Some(folder.into())
                    }
                    _ => this.options.push(option),
                }
            }
        }
        Ok(this)
    }

    pub fn has(&self, name: &str) -> bool {
        self.options.iter().any(|option| option[0] == name)
    }

    /// The words of the options whose names are wanted.
    pub fn options(&self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &OsString> {
        self.options
            .iter()
            .filter(move |option| wanted(&option[0].to_string_lossy()))
            .flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Arguments {
        Arguments::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn a_programs_arguments_are_not_cargos() {
        let run = parse("+beta r -p app --target-dir=out --release in.txt --target-dir x");
        assert_eq!(
            run.options(|_| true).collect::<Vec<_>>(),
            ["-p", "app", "--release"]
        );
        assert_eq!(run.operands, ["in.txt", "--target-dir", "x"]);
        assert_eq!(run.target_folder, Some("out".into()));
    }

    #[test]
    fn options_may_follow_a_test_filter() {
        let test = parse("test name --release -- --nocapture");
        assert!(test.has("--release"));
        assert_eq!(test.operands, ["name", "--", "--nocapture"]);
    }
}
