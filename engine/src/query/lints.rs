//! Users' own checks: queries that derive `finding(thing, level, code, message)`.

use super::{Catalogue, Evaluated, Facts, Query};
use crate::Error;
use loopfacts_datalog::{Cell, Kind};
use loopfacts_facts::Thing;
use loopfacts_names::{Location, Namer, demangle};
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;

const SIGNATURE: &str = "finding(thing: Thing, level: symbol, code: symbol, message: symbol)";

/// How much a finding matters, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Note,
    Warning,
    Error,
}

/// What a lint says about one place.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub level: Level,
    pub code: String,
    pub message: String,
    pub module: Arc<str>,
    /// Demangled. Empty for what is in no function.
    pub function: String,
    /// Of the thing, or else of its function.
    pub location: Option<Location>,
}

/// One file of checks.
pub struct Lint {
    pub query: Query,
    /// The index of `finding` in its program.
    pub relation: usize,
}

impl Level {
    pub const NAMES: [&str; 3] = ["note", "warning", "error"];

    pub fn named(name: &str) -> Option<Self> {
        let levels = [Self::Note, Self::Warning, Self::Error];
        levels.into_iter().find(|level| level.name() == name)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Finding {
    /// Its position, or else its module.
    pub fn place(&self) -> String {
        (self.location.as_ref()).map_or_else(|| self.module.to_string(), Location::to_string)
    }

    /// Puts them in the order of the source. Of the copies that inlining made, the first speaks for all.
    pub fn arrange<T>(findings: &mut Vec<T>, finding: impl Fn(&T) -> &Finding) {
        let key = |each: &T| {
            let it = finding(each);
            let at = (it.location.as_ref()).map(|at| (at.path.clone(), at.line, at.column));
            let place = at.ok_or_else(|| (it.module.clone(), it.function.clone()));
            (place, it.code.clone(), it.message.clone(), it.level)
        };
        findings.sort_by_cached_key(key);
        findings.dedup_by_key(|each| key(each));
    }
}

impl Lint {
    pub fn from_file(catalogue: &Catalogue, path: &Path) -> Result<Self, Error> {
        let query = Query::from_file(catalogue, path)?;
        let relation = (query.program.relation("finding")).ok_or_else(|| {
            Error::Rules(format!("{}: it must derive `{SIGNATURE}`", path.display()))
        })?;
        let declared = &query.program.relations()[relation];
        let kinds = declared.columns.iter().map(|column| column.kind);
        match kinds.eq([Kind::Number, Kind::Symbol, Kind::Symbol, Kind::Symbol]) {
            true => Ok(Self { query, relation }),
            false => Err(Error::Rules(format!(
                "{}: the columns must be those of `{SIGNATURE}`",
                declared.location
            ))),
        }
    }
}

impl Facts<'_> {
    /// Runs the lints of the options.
    pub fn findings(&mut self) -> Result<Vec<Finding>, Error> {
        let mut findings = Vec::new();
        for lint in &self.pipeline.lints {
            let evaluated = self.evaluate(&lint.query, &[lint.relation])?;
            let own = self.findings_of(lint, &evaluated)?;
            findings.extend(own.into_iter().map(|(finding, _)| finding));
        }
        Finding::arrange(&mut findings, |finding| finding);
        Ok(findings)
    }

    /// Each with its row, in the order of the things.
    #[doc(hidden)]
    pub fn findings_of(
        &self,
        lint: &Lint,
        Evaluated { rows, symbols, .. }: &Evaluated,
    ) -> Result<Vec<(Finding, Vec<Cell>)>, Error> {
        let declared = &lint.query.program.relations()[lint.relation];
        let refuse = |cause: String| Error::Rules(format!("{}: {cause}", declared.location));
        let (sorted, mut findings) = (
            symbols.sorted(&declared.columns, rows.table(lint.relation)),
            Vec::new(),
        );
        for rows in sorted.chunk_by(|left, right| left[0] >> 32 == right[0] >> 32) {
            let defined =
                (self.functions.get(Thing::split(rows[0][0]).0 as usize)).ok_or_else(|| {
                    refuse(format!(
                        "a finding is about {}, which is no thing's id",
                        rows[0][0]
                    ))
                })?;
            let names = Namer::new(&defined.facts, &self.sources);
            for row in rows {
                let [level, code, message] =
                    [1, 2, 3].map(|at| symbols.text(row[at]).unwrap_or_default());
                let (name, location) = super::answer::mention(&names, row[0]);
                let finding = Finding {
                    level: Level::named(level)
                        .ok_or_else(|| refuse(format!("the level of a finding is \"note\", \"warning\" or \"error\", and not {level:?}")))?,
                    code: code.to_owned(),
                    message: message.replace("{thing}", &name),
                    module: defined.module.clone(),
                    function: demangle(defined.facts.name()),
                    location: location.or_else(|| names.location(0)),
                };
                findings.push((finding, row.to_vec()));
            }
        }
        Ok(findings)
    }
}
