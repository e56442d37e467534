//! Finds the loop that the user names.

use crate::model::Location;
use loopfacts_datalog::Cell;
use loopfacts_facts::{FunctionFacts, Relation};
use loopfacts_names::{Namer, Sources, demangle, listed};
use std::collections::BTreeMap;
use std::path::Path;

/// FILE:LINE, FILE:LINE:COLUMN or FUNCTION:HEADER. A header can be a number, so which of them it
/// is shows only against a module.
#[derive(Clone, Debug)]
pub struct Target {
    head: String,
    tail: String,
}

impl std::str::FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .rsplit_once(':')
            .filter(|(head, tail)| !head.is_empty() && !tail.is_empty());
        let (head, tail) = parts.ok_or("name a loop as FILE:LINE or FUNCTION:HEADER")?;
        Ok(Self {
            head: head.into(),
            tail: tail.into(),
        })
    }
}

/// A function, by its position, and a loop in it.
type Found = (usize, Cell);

impl Target {
    /// The copies of the loop, by function. A line that starts no loop means the innermost around it.
    pub fn find<'f>(
        &self,
        functions: &'f [FunctionFacts],
        sources: &Sources,
    ) -> Result<Vec<(&'f FunctionFacts, Vec<Cell>)>, String> {
        let names: Vec<Namer> = functions
            .iter()
            .map(|facts| Namer::new(facts, sources))
            .collect();
        let each = |relation| {
            (0..).zip(functions).flat_map(move |(position, facts)| {
                facts.rows(relation).map(move |row| (position, row))
            })
        };
        let loops: Vec<Found> = each(Relation::NaturalLoop)
            .map(|(position, row)| (position, row[0]))
            .collect();
        let is_here = |(position, id): Found| {
            names[position]
                .location(id)
                .is_some_and(|at| self.is_at(&at))
        };
        let header = self.tail.trim_start_matches('%');
        let is_named = |&(position, id): &Found| {
            names[position].ir(id) == header && self.is_function(&functions[position])
        };
        let mut found: Vec<Found> = loops.iter().copied().filter(is_named).collect();
        if found.is_empty() {
            found.extend(loops.iter().filter(|&&each| is_here(each)));
        }
        if found.is_empty() {
            let on_line =
                each(Relation::Instruction).filter(|&(position, row)| is_here((position, row[0])));
            let around = on_line.filter_map(|(position, row)| {
                Some((
                    position,
                    names[position]
                        .index
                        .cell(Relation::InnermostLoop, row[1], 1)?,
                ))
            });
            // Inner loops come later, so the last in each function is the deepest.
            let mut around: Vec<Found> = around.collect();
            around.sort_unstable();
            found.extend(BTreeMap::from_iter(around));
        }
        if found.is_empty() {
            return Err(self.complaint(&loops, &names));
        }
        let by_function = found.chunk_by(|a, b| a.0 == b.0);
        Ok(by_function
            .map(|same| {
                (
                    &functions[same[0].0],
                    same.iter().map(|each| each.1).collect(),
                )
            })
            .collect())
    }

    /// Whether it is the place of a thing, or its function and name.
    pub(super) fn names(&self, names: &Namer, id: Cell, at: Option<&Location>) -> bool {
        at.is_some_and(|at| self.is_at(at))
            || (names.ir(id) == self.tail.trim_start_matches('%') && self.is_function(names.facts))
    }

    fn is_function(&self, facts: &FunctionFacts) -> bool {
        let name = self.head.trim_start_matches('@');
        facts.name() == name
            || format!("::{}", demangle(facts.name())).ends_with(&format!("::{name}"))
    }

    /// The file, line and column, if it can be read as a position.
    fn position(&self) -> Option<(&Path, u32, Option<u32>)> {
        let last = self.tail.parse().ok()?;
        let with_column = (self.head.rsplit_once(':'))
            .and_then(|(file, line)| Some((file, line.parse().ok()?, Some(last))));
        let (file, line, column) = with_column.unwrap_or((&self.head, last, None));
        Some((Path::new(file.trim_start_matches("./")), line, column))
    }

    fn is_in_file(&self, at: &Location) -> bool {
        let is_same = |file: &Path| {
            file.canonicalize()
                .is_ok_and(|file| at.path.canonicalize().is_ok_and(|path| path == file))
        };
        self.position()
            .is_some_and(|(file, ..)| at.path.ends_with(file) || is_same(file))
    }

    fn is_at(&self, at: &Location) -> bool {
        let fits = |(_, line, column): (_, u32, Option<u32>)| {
            line == at.line && column.is_none_or(|column| column == at.column)
        };
        self.position().is_some_and(fits) && self.is_in_file(at)
    }

    fn complaint(&self, loops: &[Found], names: &[Namer]) -> String {
        let line = self.position().map_or(0, |(_, line, _)| line);
        let mut nearest: Vec<(u32, String)> = (loops.iter())
            .map(|&(position, id)| {
                let names = &names[position];
                let by_header = format!("{}:{}", names.facts.name(), names.ir(id));
                match names.location(id) {
                    _ if self.is_function(names.facts) => (0, by_header),
                    Some(at) if self.is_in_file(&at) => {
                        (at.line.abs_diff(line), format!("{}:{}", at.file, at.line))
                    }
                    Some(at) => (u32::MAX, format!("{}:{}", at.file, at.line)),
                    None => (u32::MAX, by_header),
                }
            })
            .collect();
        nearest.sort_by_key(|(distance, _)| *distance);
        match listed(nearest.iter().map(|(_, name)| name.as_str()), 4) {
            none if none.is_empty() => "it has no loops".into(),
            some => format!(
                "there is no loop at {}:{}; it has {some}",
                self.head, self.tail
            ),
        }
    }
}
