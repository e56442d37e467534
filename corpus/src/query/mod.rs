//! A user's rules over a store.
//!
//! The rules that stay within functions run on one part at a time, and only what they give is kept.
//! The others then run once on all of that: in this process, or with their rows spread over a cluster.

mod names;
pub(crate) mod pairwise;
mod view;

use super::store::{Part, Recipe, Type};
use super::{Store, agree};
use loopfacts_datalog::{
    self as datalog, Cluster, Database, Division, Kind, RunError, Spread, Symbols,
};
use loopfacts_engine::fact_files::delimited::read_inputs;
use loopfacts_engine::query::{Catalogue, Entry, Origin, Query, copy_rows, evaluate, is_id};
use loopfacts_engine::{Error, Limits, Pipeline, Table};
use rayon::prelude::*;
use std::path::Path;
use std::sync::Mutex;
use view::View;

impl Store {
    /// The relations as they were when the store was made, whatever the rules have now, and the
    /// pairwise ones that it left out.
    pub fn catalogue(&self, pipeline: &Pipeline) -> Result<Catalogue, Error> {
        let column = |column: &super::store::Column| datalog::Column {
            name: column.name.clone(),
            type_name: column.declared.clone(),
            kind: match column.holds {
                Type::Number | Type::Flag => Kind::Number,
                Type::Unsigned => Kind::Unsigned,
                Type::Float => Kind::Float,
                Type::Text => Kind::Symbol,
            },
        };
        let entries = self
            .state
            .tables
            .iter()
            .enumerate()
            .filter_map(|(index, table)| {
                Some(Entry {
                    name: table.relation()?.to_owned(),
                    columns: table.columns.iter().map(column).collect(),
                    doc: table.meaning.clone(),
                    origin: Origin::Stored(index),
                })
            });
        let (mut entries, pairwise) = (Vec::from_iter(entries), pairwise::relations(pipeline)?);
        // Answers are printed in the catalogue's order, so each takes the place that `query` gives it.
        let mut place = 0;
        for entry in Catalogue::new(pipeline.rules.program()).0 {
            match entries.iter().position(|stored| stored.name == entry.name) {
                Some(stored) => place = stored + 1,
                None if matches!(entry.origin, Origin::Derived(at) if pairwise.contains(&at)) => {
                    entries.insert(place, entry);
                    place += 1;
                }
                None => {}
            }
        }
        Ok(Catalogue::with_across(entries))
    }

    /// A query reads stored verdicts, so an option that asks for others is an error.
    pub fn check_options(&self, pipeline: &Pipeline) -> Result<(), Error> {
        let (stored, options) = (self.recipe(), &pipeline.options);
        let (asked, mut wanted) = (Recipe::of(pipeline, String::new()), stored.clone());
        if options.as_is {
            wanted.stage = asked.stage;
        }
        if options.rules.is_some() {
            wanted.rule_hash = asked.rule_hash;
        }
        wanted.settings.extend(asked.settings);
        match stored.differences(&wanted)[..] {
            [] => Ok(()),
            ref differences => Err(Error::Usage(format!(
                "{}: the store was made in another way: {}; leave these options out, or give them to `corpus index`",
                self.root.display(),
                differences.join(", ")
            ))),
        }
    }
}

pub struct Inquiry<'a> {
    pub pipeline: &'a Pipeline,
    pub store: &'a Store,
    pub catalogue: &'a Catalogue,
    pub query: &'a Query,
    /// They hold for each part, and again for the whole.
    pub limits: Limits,
    /// Where the files of the query's own `.input` relations are.
    pub input_folder: &'a Path,
    /// Leave out each function that is a copy of an earlier one.
    pub distinct: bool,
    /// Replace the ids in the answer by names.
    pub names_ids: bool,
}

/// Rows for the query's relations.
#[derive(Clone)]
struct Rows {
    tables: Database,
    symbols: Symbols,
}

impl Inquiry<'_> {
    /// The answer; in a cluster, only process 0 gets one.
    pub fn run(&self, mut cluster: Option<&mut Cluster>) -> Result<Option<Vec<Table>>, Error> {
        let Query {
            program, outputs, ..
        } = self.query;
        let view = View::new(self.store, self.distinct)?;
        let mut parts = Vec::from_iter(&self.store.state.parts);
        let mut gathered = self.no_rows();
        if let Some(cluster) = &mut cluster {
            let texts = Vec::from_iter(program.sources().iter().map(|source| &source.text));
            // Processes must also hash symbols alike.
            gathered.symbols = gathered.symbols.by_content();
            let build = (env!("CARGO_PKG_VERSION"), gathered.symbols.intern("\0"));
            agree(cluster, "loopfacts", &format!("{build:?}"))?;
            agree(cluster, "store", &view.identity())?;
            agree(cluster, "query", &format!("{texts:?} {}", self.distinct))?;
            let own = parts.into_iter().skip(cluster.index());
            parts = own.step_by(cluster.processes()).collect();
        }
        let division = Division::new(program, outputs, &|relation| self.spread(relation));
        self.load(&view, &division.rest, &parts, &mut gathered)?;
        let Rows {
            tables,
            mut symbols,
        } = self.stream(&view, &division, &parts, gathered)?;
        let is_first = cluster.as_ref().is_none_or(|cluster| cluster.index() == 0);
        if let Some(cluster) = &mut cluster {
            // Waiting for a slower process does not count towards the time limit.
            cluster.gather(String::new());
        }
        let derived = (division.finish(
            program,
            tables,
            &mut symbols,
            self.pipeline.query_settings(self.limits),
            cluster,
        ))
        .map_err(Limits::advise)?;
        let table =
            |&each: &usize| Table::new(&program.relations()[each], derived.table(each), &symbols);
        let mut answer = Vec::from_iter(outputs.iter().map(table));
        if self.names_ids {
            (self.pipeline.threads)
                .install(|| names::name_ids(&view, self.catalogue, &mut answer))?;
        }
        Ok(is_first.then_some(answer))
    }

    fn no_rows(&self) -> Rows {
        let program = &self.query.program;
        Rows {
            tables: Database::new(program),
            symbols: program.symbols(),
        }
    }

    /// The catalogue's entry that gives an input its rows, unless a file of the user's does.
    fn entry(&self, relation: usize) -> Option<&Entry> {
        let relation = &self.query.program.relations()[relation];
        (self.catalogue.find(&relation.name)).filter(|_| self.catalogue.supplies(relation))
    }

    fn spread(&self, relation: usize) -> Spread {
        match self.entry(relation) {
            Some(entry) if view::joins_functions(entry) => Spread::Whole,
            Some(entry) if entry.columns.iter().any(is_id) => {
                Spread::Piecewise(entry.columns.iter().map(is_id).collect())
            }
            _ => Spread::Everywhere,
        }
    }

    /// Adds what `parts` have of the inputs among `relations`, and the whole of those that are in
    /// no function.
    fn load(
        &self,
        view: &View,
        relations: &[usize],
        parts: &[&Part],
        rows: &mut Rows,
    ) -> Result<(), Error> {
        for &index in relations {
            let relation = &self.query.program.relations()[index];
            let (table, symbols) = (rows.tables.table_mut(index), &mut rows.symbols);
            match self.entry(index) {
                None => read_inputs(relation, self.input_folder, table, symbols)?,
                Some(entry) if entry.origin == Origin::Catalogue => {
                    self.catalogue.describe(table, symbols)
                }
                Some(
                    entry @ &Entry {
                        origin: Origin::Derived(derived),
                        ..
                    },
                ) => {
                    for part in parts {
                        view.derive(self.pipeline, (derived, entry), part, (table, symbols))?;
                    }
                }
                Some(entry) if self.spread(index) == Spread::Everywhere => {
                    let all = Vec::from_iter(&self.store.state.parts);
                    view.load(entry, &all, table, symbols)?;
                }
                Some(entry) => view.load(entry, parts, table, symbols)?,
            }
        }
        Ok(())
    }

    /// Runs the first stage on each part, and adds its results to `gathered`.
    fn stream(
        &self,
        view: &View,
        division: &Division,
        parts: &[&Part],
        gathered: Rows,
    ) -> Result<Rows, Error> {
        let (program, wanted) = (&self.query.program, &division.piecewise);
        let needed = program.needed_for(wanted);
        let (shared, own): (Vec<usize>, Vec<usize>) = (0..needed.len())
            .filter(|&relation| needed[relation] && program.relations()[relation].is_input())
            .partition(|&relation| self.spread(relation) == Spread::Everywhere);
        let mut start = self.no_rows();
        self.load(view, &shared, &[], &mut start)?;
        let (gathered, progress) = (Mutex::new((gathered, 0)), &self.pipeline.progress);
        progress.set_length(parts.len() as u64);
        let run = |&part: &&Part| {
            let mut rows = start.clone();
            self.load(view, &own, &[part], &mut rows)?;
            // The threads have a part each.
            let mut settings = self.pipeline.query_settings(self.limits);
            settings.threads = 1;
            let derived = evaluate(program, rows.tables, &mut rows.symbols, wanted, settings)?;
            let (all, settled) = &mut *gathered.lock().unwrap();
            for &relation in wanted {
                copy_rows(
                    &program.relations()[relation].columns,
                    (derived.table(relation), &rows.symbols),
                    (all.tables.table_mut(relation), &mut all.symbols),
                );
            }
            progress.inc(1);
            self.settle(&mut all.tables, settled)
        };
        (self.pipeline.threads).install(|| parts.iter().par_bridge().try_for_each(run))?;
        Ok(gathered.into_inner().unwrap().0)
    }

    /// Parts may give the same rows. Drops repeats whenever the count has doubled since `settled`.
    fn settle(&self, tables: &mut Database, settled: &mut usize) -> Result<(), Error> {
        let relations = 0..self.query.program.relations().len();
        let count =
            |tables: &Database| relations.clone().map(|each| tables.table(each).len()).sum();
        let rows: usize = count(tables);
        if rows > 2 * *settled {
            relations
                .clone()
                .for_each(|each| tables.table_mut(each).sort());
            *settled = count(tables);
        }
        let passed = self.limits.rows.filter(|&most| *settled as u64 > most);
        passed.map_or(Ok(()), |most| Err(Limits::advise(RunError::RowLimit(most))))
    }
}
