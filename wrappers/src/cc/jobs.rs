//! The commands that clang's driver would run, as `clang -###` lists them.
//!
//! The driver has already read response files, chosen output names and expanded target flags, so
//! nothing here needs to know its options.

use loopfacts_engine::input::READABLE_LOOPS;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;

/// Flags whose passes would run twice, or whose output would describe half a compilation.
const ONE_PASS_ONLY: &[&str] = &[
    "-fsanitize",
    "-fprofile-instrument",
    "-fprofile-sample-use",
    "-fmemory-profile",
    "-coverage-",
    "-fpass-plugin",
    "-fembed-bitcode",
    "-ffat-lto-objects",
    "-fthin-link-bitcode",
    "-opt-record-file",
    "-serialize-diagnostic-file",
    "-fmodule-output",
    "-disable-llvm-passes",
    "-fpseudo-probe-for-profiling",
];
/// Options of the language that the code generator reads. clang ignores them if its input is IR.
const LANGUAGE_OPTIONS: &[&str] = &["-ffp-contract=fast", "-exception-model", "-mthread-model"];
/// Flags with a value that would add code to an empty source, or list it as all that was read.
const READS_OR_LISTS: &[&str] = &[
    "-include",
    "-include-pch",
    "-imacros",
    "-dependency-file",
    "-dependency-dot",
    "-header-include-file",
];
const CODE_ACTIONS: &[&str] = &["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
const LANGUAGES: &[&str] = &["c", "c++", "cpp-output", "c++-cpp-output"];

#[derive(Debug, PartialEq)]
pub struct Job(Vec<OsString>);

/// How far a job is taken.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// Through the front end alone.
    Parsed,
    PreLink,
    /// The same from what the front end has made.
    PreLinkOf(&'a Path),
}

#[derive(Debug, Default)]
pub struct Listing {
    pub jobs: Vec<Job>,
    /// The driver's own warnings.
    pub warnings: Vec<u8>,
}

impl Listing {
    /// A job is a line of quoted words, each after a space. A word may hold a line break.
    pub fn parse(mut text: &[u8]) -> Self {
        let mut listing = Self::default();
        while !text.is_empty() {
            let mut words = Vec::new();
            while let Some(rest) = text.strip_prefix(b" \"") {
                let (word, rest) = unquote(rest);
                words.push(word);
                text = rest;
            }
            let end = text.iter().position(|&byte| byte == b'\n');
            let (line, rest) = text.split_at(end.map_or(text.len(), |end| end + 1));
            text = rest;
            if !words.is_empty() {
                listing.jobs.push(Job(words));
            } else if String::from_utf8_lossy(line).contains("warning: ") {
                listing.warnings.extend(line);
            }
        }
        listing
    }
}

fn unquote(text: &[u8]) -> (OsString, &[u8]) {
    let (mut word, mut bytes) = (Vec::new(), text.iter());
    while let Some(&byte) = bytes.next() {
        match byte {
            b'"' => break,
            b'\\' => word.extend(bytes.next()),
            _ => word.push(byte),
        }
    }
    (OsString::from_vec(word), bytes.as_slice())
}

fn is_among(word: &OsStr, choices: &[&str]) -> bool {
    choices.iter().any(|choice| word == *choice)
}

impl Job {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// The source file, if this job turns one into code.
    pub fn source(&self) -> Option<&Path> {
        let [_, mode, flags @ .., x, _, source] = self.0.as_slice() else {
            return None;
        };
        let makes_code = flags.iter().any(|flag| is_among(flag, CODE_ACTIONS));
        (mode == "-cc1" && x == "-x" && makes_code).then(|| Path::new(source))
    }

    /// Why a job that has a [`source`](Self::source) cannot be split in two.
    pub fn obstacle(&self) -> Option<String> {
        let (flags, input) = self.flags_and_input();
        let mut words = flags.iter().filter_map(|flag| flag.to_str());
        let level = words.clone().rfind(|flag| flag.starts_with("-O"));
        if matches!(level, None | Some("-O0" | "-Og")) {
            Some("it is not optimised (use -O2 or -O3)".into())
        } else if !is_among(&input[1], LANGUAGES) {
            Some(format!("its language is {}", input[1].display()))
        } else if flags
            .iter()
            .any(|flag| flag.as_bytes().starts_with(b"-save-temps"))
        {
            Some("it is compiled with -save-temps".into())
        } else if input[2] == "-" || !Path::new(&input[2]).is_file() {
            Some("its source can be read only once".into())
        } else {
            let flag = words.find(|flag| ONE_PASS_ONLY.iter().any(|each| flag.starts_with(each)));
            flag.map(|flag| format!("it is compiled with {flag}"))
        }
    }

    /// The input is the last three words: `-x LANGUAGE FILE`.
    fn flags_and_input(&self) -> (&[OsString], &[OsString]) {
        self.0[1..].split_at(self.0.len() - 4)
    }

    /// Parsing C++ takes longer than starting clang again, and parsing C does not.
    pub fn has_slow_front_end(&self) -> bool {
        self.flags_and_input().1[1].as_bytes().starts_with(b"c++")
    }

    /// The first half, or a part of it. What reads the source reports on it and writes the dependency file.
    pub fn to_bitcode(&self, stage: Stage, bitcode: &Path, needs_lines: bool) -> Command {
        let (flags, input) = self.flags_and_input();
        let mut command = Command::new(&self.0[0]);
        // Asking for remarks, even none, makes clang track lines without adding debug information.
        command
            .arg(&flags[0])
            .args(needs_lines.then_some("-Rpass-analysis=^$"));
        let own = flags[1..]
            .iter()
            .filter(|flag| !is_among(flag, CODE_ACTIONS));
        let has_lto = flags.iter().any(|it| it.as_bytes().starts_with(b"-flto="));
        match stage {
            Stage::Parsed => command
                .args(own)
                .args(["-disable-llvm-passes", "-emit-llvm-uselists"]),
            _ => (command.args(READABLE_LOOPS).args(own)).args((!has_lto).then_some("-flto=thin")),
        };
        command.args(["-emit-llvm-bc", "-o"]).arg(bitcode);
        match stage {
            Stage::PreLinkOf(parsed) => command.args(["-x", "ir"]).arg(parsed),
            _ => command.args(input),
        };
        command
    }

    /// The second half: with IR as its input, clang ignores the preprocessor's flags.
    pub fn finish(&self, bitcode: &Path) -> Command {
        let mut command = Command::new(&self.0[0]);
        let (flags, input) = self.flags_and_input();
        let is_read = |flag: &OsString| {
            (LANGUAGE_OPTIONS.iter()).any(|each| flag.as_bytes().starts_with(each.as_bytes()))
        };
        if !flags.iter().any(is_read) {
            command.args(flags).args(["-x", "ir"]).arg(bitcode);
            return command;
        }
        // An empty source keeps the language's options, and the module is linked into it.
        let mut flags = flags.iter();
        while let Some(flag) = flags.next() {
            match is_among(flag, READS_OR_LISTS) {
                true => _ = flags.next(),
                false => _ = command.arg(flag),
            }
        }
        command.args(["-Wno-empty-translation-unit", "-mlink-bitcode-file"]);
        command.arg(bitcode).args(&input[..2]).arg("/dev/null");
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_escapes_line_breaks_and_warnings() {
        let listing = Listing::parse(
            b"clang version 22\nclang: warning: unused\n (in-process)\n \"cc\" \"a \\$\\\"b\n\xff\"\n \"ld\"\n",
        );
        let odd = OsString::from_vec(b"a $\"b\n\xff".to_vec());
        assert_eq!(
            listing.jobs,
            [Job(vec!["cc".into(), odd]), Job(vec!["ld".into()])]
        );
        assert_eq!(listing.warnings, b"clang: warning: unused\n");
    }
}
