//! From text to a [`Program`].

use crate::program::Logic;
use crate::{Error, Program, check, syntax};
use std::io;

impl Program {
    /// Reads `entry` and all that it includes through `loader`.
    ///
    /// An include is looked for beside the including file and then under its name as written, and
    /// each file is read once. Relations are numbered in the order they are declared.
    pub fn load(entry: &str, loader: &dyn Fn(&str) -> io::Result<String>) -> Result<Self, Error> {
        let (sources, items) = syntax::load(None, entry, loader)?;
        check::program(sources, &items)
    }

    /// As [`load`](Self::load), after the declarations of `prelude`, a file's name and text.
    ///
    /// A head needs no declaration, and a relation that `entry` declares or defines hides the
    /// prelude's of that name. Also gives the relation of the last head.
    pub fn load_query(
        prelude: (&str, &str),
        entry: &str,
        loader: &dyn Fn(&str) -> io::Result<String>,
    ) -> Result<(Self, Option<usize>), Error> {
        let (sources, items) = syntax::load(Some(prelude), entry, loader)?;
        check::query(sources, items)
    }

    /// Checks a program that includes nothing. `name` is the file name in messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Self::load(name, &|file| {
            if file == name {
                Ok(text.to_owned())
            } else {
                Err(io::ErrorKind::NotFound.into())
            }
        })
    }

    pub(crate) fn logic(&self) -> &Logic {
        self.logic.get_or_init(|| {
            let loader = |name: &str| {
                let source = self.sources.iter().find(|source| *source.name == *name);
                source
                    .map(|source| source.text.clone())
                    .ok_or_else(|| io::ErrorKind::NotFound.into())
            };
            let whole = Self::load(&self.sources[0].name, &loader).ok();
            whole
                .and_then(|whole| whole.logic.into_inner())
                .expect("the text was checked when its code was generated")
        })
    }
}
