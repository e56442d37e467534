//! From the text of a query to a checked program.

use super::Catalogue;
use super::named::LIBRARY;
use crate::Error;
use crate::fact_files::delimited::read_text;
use loopfacts_datalog::{self as datalog, Program};
use std::{io, path::Path};

const PRELUDE: &str = "schema.dl";
const TEXT: &str = "query";

/// Checked rules, and the relations whose rows are the answer.
pub struct Query {
    pub program: Program,
    pub outputs: Vec<usize>,
    /// It calls built-in functors, so that an `Expr` is an expression and not its text.
    pub computes: bool,
}

type Loader<'a> = &'a dyn Fn(&str) -> io::Result<String>;

impl Query {
    pub fn parse(catalogue: &Catalogue, text: &str) -> Result<Self, Error> {
        Self::load(catalogue, TEXT, &|name| match name {
            TEXT => Ok(text.to_owned()),
            _ => read_text(Path::new(name)),
        })
    }

    pub fn from_file(catalogue: &Catalogue, path: &Path) -> Result<Self, Error> {
        Self::load(catalogue, &path.to_string_lossy(), &|name| {
            read_text(Path::new(name))
        })
    }

    /// Its outputs are those that it names, or else its last head, if it has one.
    pub fn check(
        catalogue: &Catalogue,
        entry: &str,
        loader: Loader,
    ) -> Result<Self, datalog::Error> {
        let loader = |name: &str| match LIBRARY.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => Ok((*text).to_owned()),
            None => loader(name),
        };
        let load = |computes| {
            let prelude = catalogue.declarations(computes);
            let (program, last) = Program::load_query((PRELUDE, &prelude), entry, &loader)?;
            let all = 0..program.relations().len();
            let mut outputs = Vec::from_iter(all.filter(|&it| program.relations()[it].is_output()));
            outputs.extend(last.filter(|_| outputs.is_empty()));
            Ok(Self {
                program,
                outputs,
                computes,
            })
        };
        match load(false) {
            Err(error) if datalog::Error::lacks_functor(&error) && catalogue.has_functors() => {
                load(true)
            }
            loaded => loaded,
        }
    }

    fn load(catalogue: &Catalogue, entry: &str, loader: Loader) -> Result<Self, Error> {
        let query = Self::check(catalogue, entry, loader)
            .map_err(|error| Error::Rules(error.to_string()))?;
        let mut directives = query
            .program
            .relations()
            .iter()
            .flat_map(|each| &each.directives);
        if let Some(directive) = directives.find(|each| each.parameter("IO") == Some("stdin")) {
            return Err(Error::Rules(format!(
                "{}: a query cannot read standard input",
                directive.location
            )));
        }
        match query.outputs.is_empty() {
            true => Err(Error::Rules(format!(
                "{entry}: it has no rule and no `.output`, so there is nothing to print"
            ))),
            false => Ok(query),
        }
    }

    /// Fails unless the answer is one table.
    pub fn single(self) -> Result<Self, Error> {
        match self.outputs.len() {
            1 => Ok(self),
            count => Err(Error::Usage(format!(
                "the query has {count} `.output` relations, and only `--format text` can show more than one"
            ))),
        }
    }
}
