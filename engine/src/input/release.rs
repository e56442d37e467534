//! Crates of cargo's registry, named by a list.

use super::package::Crate;
use crate::Error;
use crate::fact_files::delimited::read_text;
use std::{fmt, fs, path::Path};

/// One version of a published crate.
#[derive(Clone, Debug)]
pub struct Release {
    name: String,
    version: String,
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)
    }
}

impl Release {
    /// Each line has a name and a version, with `@`, a comma or blanks between them. `#` starts a comment.
    pub fn list(file: &Path) -> Result<Vec<Self>, Error> {
        let text = read_text(file)
            .map_err(|error| Error::file(file, format!("cannot read it: {error}")))?;
        let lines = (1..).zip(
            text.lines()
                .map(|line| line.split('#').next().unwrap_or_default().trim()),
        );
        let parse = |(number, line): (usize, &str)| {
            let cause = || {
                format!(
                    "line {number}: {line:?} is not a crate and its version, such as `memchr@2.7.4`"
                )
            };
            Self::parse(line).ok_or_else(|| Error::file(file, cause()))
        };
        lines
            .filter(|(_, line)| !line.is_empty())
            .map(parse)
            .collect()
    }

    /// Both go into a manifest and a path, so nothing else may be in them.
    fn parse(line: &str) -> Option<Self> {
        let (name, version) = line.split_once(['@', ',', ' ', '\t'])?;
        let (name, version) = (name.to_owned(), version.trim().to_owned());
        let holds_only = |text: &str, signs: &str| {
            text.chars()
                .all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
        };
        let numbers = Vec::from_iter(version.split(['-', '+']).next()?.split('.'));
        let is_exact = numbers.len() == 3 && numbers.iter().all(|it| it.parse::<u64>().is_ok());
        let is_named =
            name.starts_with(|it: char| it.is_ascii_alphabetic()) && holds_only(&name, "-_");
        (is_named && is_exact && holds_only(&version, ".-+")).then_some(Self { name, version })
    }

    /// Has cargo fetch and build its library, with the default features. Releases that are built
    /// in one `folder` share their dependencies.
    pub fn compile(&self, folder: &Path) -> Result<Vec<u8>, String> {
        let (package, Self { name, version }) = (folder.join(self.to_string()), self);
        let manifest = format!(
            "[package]\nname = \"loopfacts-user\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n\
             [dependencies]\n{name} = \"={version}\"\n[workspace]\n"
        );
        (fs::create_dir_all(&package))
            .and_then(|()| fs::write(package.join("lib.rs"), ""))
            .and_then(|()| fs::write(package.join("Cargo.toml"), manifest))
            .map_err(|error| format!("cannot write a temporary package: {error}"))?;
        Crate::dependency(
            package.join("Cargo.toml"),
            folder.join("target"),
            &self.to_string(),
        )
        .compile(&[])
    }
}
