//! Reads as much of cargo's command line as it takes to build first and run afterwards.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::process::Error;

const TAKE_A_VALUE: &[&str] = &[
    "--artifact-dir",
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
];
const LETTERS_WITH_A_VALUE: &[char] = &['C', 'F', 'Z', 'j', 'p'];
/// With one of these and no subcommand, cargo only prints something.
const QUESTIONS: &[&str] = &["--version", "-V", "--list", "--explain"];

/// An option, as it was written and as it is meant.
#[derive(Debug)]
struct Flag {
    words: Vec<OsString>,
    name: String,
    value: Option<OsString>,
}

#[derive(Debug, Default)]
pub struct Arguments {
    /// `+nightly`, for rustup, and the options before the subcommand.
    pub leading: Vec<OsString>,
    /// Empty if cargo is only asked a question.
    pub subcommand: &'static str,
    /// All but `--target-dir`.
    options: Vec<Flag>,
    /// Test filters and the program's own arguments.
    pub operands: Vec<OsString>,
    pub target_folder: Option<PathBuf>,
}

impl Flag {
    /// Takes its value from `rest`, if it needs one. In `-qp NAME`, the name is `-p`.
    fn parse(word: OsString, rest: &mut VecDeque<OsString>) -> Self {
        let text = word.to_string_lossy().into_owned();
        let after = |at: usize| OsStr::from_bytes(&word.as_bytes()[at..]).to_owned();
        let letter = text
            .find(LETTERS_WITH_A_VALUE)
            .filter(|_| !text.starts_with("--"));
        let (name, mut value, takes_one) = match (letter, text.split_once('=')) {
            (Some(at), _) if text[..at].is_ascii() => {
                let joined = Some(after(at + 1)).filter(|value| !value.is_empty());
                (format!("-{}", &text[at..=at]), joined, true)
            }
            (None, Some((name, _))) if name.is_ascii() => {
                (name.to_owned(), Some(after(name.len() + 1)), true)
            }
            _ => (text.clone(), None, TAKE_A_VALUE.contains(&&*text)),
        };
        let mut words = vec![word];
        // Without its value, `--bin` lists the programs. `-j` takes negative numbers.
        let is_value = |next: &mut OsString| {
            !next.as_bytes().starts_with(b"-") || name == "-j" || name == "--jobs"
        };
        if takes_one && value.is_none() {
            value = rest.pop_front_if(is_value);
            words.extend(value.clone());
        }
        Self { words, name, value }
    }
}

impl Arguments {
    /// `alias` gives the words that a name stands for in cargo's configuration.
    pub fn parse(
        words: &[OsString],
        alias: impl Fn(&str) -> Option<Vec<String>>,
    ) -> Result<Self, Error> {
        let (mut words, mut this) = (VecDeque::from(words.to_vec()), Self::default());
        let is_option = |word: &OsString| word.as_bytes().starts_with(b"-");
        (this.leading).extend(words.pop_front_if(|word| word.as_bytes().starts_with(b"+")));
        let mut expanded = Vec::new();
        this.subcommand = loop {
            let word = words.pop_front().unwrap_or_default();
            if QUESTIONS.iter().any(|question| word == *question) {
                this.leading.extend([word].into_iter().chain(words));
                return Ok(this);
            }
            if is_option(&word) {
                this.leading.extend(Flag::parse(word, &mut words).words);
                continue;
            }
            // An alias can take the place of `b`, but not of `build`.
            let name = word.to_string_lossy().into_owned();
            let meaning = || alias(&name).filter(|_| !expanded.contains(&name));
            match &*name {
                "build" => break "build",
                "run" => break "run",
                "test" => break "test",
                "bench" => break "bench",
                _ if let Some(meaning) = meaning() => {
                    (meaning.into_iter().rev()).for_each(|word| words.push_front(word.into()));
                }
                "b" => break "build",
                "r" => break "run",
                "t" => break "test",
                _ => {
                    return Err(Error::Usage(
                        "expected `cargo build`, `run`, `test` or `bench`, or an alias of one"
                            .into(),
                    ));
                }
            }
            expanded.push(name);
        };
        while let Some(word) = words.pop_front() {
            if word == "--" || !is_option(&word) && this.subcommand == "run" {
                (this.operands).extend([word].into_iter().chain(words.drain(..)));
            } else if !is_option(&word) {
                this.operands.push(word);
            } else {
                match Flag::parse(word, &mut words) {
                    Flag {
                        name,
                        value: Some(folder),
                        ..
                    } if name == "--target-dir" => this.target_folder = Some(folder.into()),
                    other => this.options.push(other),
                }
            }
        }
        Ok(this)
    }

    pub fn has(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name == name)
    }

    /// The last value of the option that has these names.
    pub fn value(&self, names: &[&str]) -> Option<&OsStr> {
        let mut options = self.options.iter();
        options
            .rfind(|it| names.contains(&&*it.name))?
            .value
            .as_deref()
    }

    /// The words of the options whose names are wanted.
    pub fn options(&self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &OsString> {
        let options = self.options.iter().filter(move |it| wanted(&it.name));
        options.flat_map(|option| &option.words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Arguments {
        let alias = |name: &str| (name == "fast").then(|| vec!["r".into(), "--release".into()]);
        Arguments::parse(&Vec::from_iter(line.split(' ').map(OsString::from)), alias).unwrap()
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
    fn options_stay_as_they_were_written() {
        let run = parse("--offline --color never fast --timings=html -qp app in.txt");
        assert_eq!(run.leading, ["--offline", "--color", "never"]);
        assert_eq!(
            run.options(|_| true).collect::<Vec<_>>(),
            ["--release", "--timings=html", "-qp", "app"]
        );
        assert_eq!(
            (run.subcommand, run.operands),
            ("run", vec!["in.txt".into()])
        );
    }

    #[test]
    fn options_may_follow_a_test_filter() {
        let test = parse("test name --release -- --nocapture");
        assert!(test.has("--release"));
        assert_eq!(test.operands, ["name", "--", "--nocapture"]);
    }
}
