//! The tables of a store, and the rows that a batch of functions adds to them.

use super::identity::{function_hash, loop_hash};
use crate::store::{Column, Field, ModuleId, Packed, Table, Type};
use crate::summary::{self, FUNCTIONS, LoopKeys};
use loopfacts_datalog::{self as datalog, Kind, Symbols};
use loopfacts_engine::query::{self, Catalogue, Entry, Origin, derived_rows, is_id};
use loopfacts_engine::{Error, Pipeline};
use loopfacts_facts::{self as facts, FunctionFacts, Relation, Thing};
use loopfacts_names::{Namer, Sources, demangle};
use loopfacts_report::model as report;
use loopfacts_report::model::Detail;
use loopfacts_rules::Analysis;

/// Of the relations that only queries have, this one needs source names, and so is stored.
pub(crate) const LOOP_SITE: &str = "loop_site";

pub(super) struct Layout<'a> {
    pipeline: &'a Pipeline,
    /// The summary tables, and then one for each of `relations`.
    pub tables: Vec<Table>,
    /// Each with whether it is the same for any input.
    relations: Vec<(Entry, bool)>,
    /// What the rules derive for each batch.
    wanted: Vec<usize>,
}

fn table(entry: &Entry) -> Table {
    let column = |column: &datalog::Column| {
        let holds = match column.kind {
            Kind::Number => Type::Number,
            Kind::Unsigned => Type::Unsigned,
            Kind::Float => Type::Float,
            Kind::Symbol | Kind::Record(_) => Type::Text,
        };
        let declared = column.type_name.clone();
        Column {
            declared,
            ..Column::new(&column.name, holds, false)
        }
    };
    Table {
        folder: Table::relation_folder(&entry.name),
        meaning: entry.doc.clone(),
        columns: entry.columns.iter().map(column).collect(),
    }
}

fn pack(mut rows: datalog::Table, entry: &Entry, symbols: &Symbols, into: &mut Packed) {
    // Two expressions may have one text.
    rows.sort();
    for row in rows.rows() {
        into.push(
            (row.iter().zip(&entry.columns)).map(|(&cell, column)| match column.kind {
                Kind::Symbol => Field::Text(symbols.text(cell).unwrap_or_default()),
                _ => Field::Number(cell),
            }),
        );
    }
}

impl<'a> Layout<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Result<Self, Error> {
        let pairwise = crate::query::pairwise::relations(pipeline)?;
        let program = pipeline.rules.program();
        let base = pipeline.relations(&Vec::from_iter(
            Relation::ALL.iter().map(|each| each.name()),
        ));
        let is_constant = |entry: &Entry, index| {
            !entry.columns.iter().any(is_id) && {
                let needed = program.needed_for(&[index]);
                !base.iter().any(|&relation| needed[relation])
            }
        };
        let mut wanted = pipeline.relations(&Detail::Verdicts.relations());
        let (mut tables, mut relations) = (summary::tables(&pipeline.analyses), Vec::new());
        for entry in Catalogue::new(program).0 {
            let is_constant = match entry.origin {
                Origin::Derived(index) if pairwise.contains(&index) => continue,
                Origin::Derived(index) if is_constant(&entry, index) => true,
                Origin::Derived(index) => {
                    wanted.push(index);
                    false
                }
                Origin::Base(_) => false,
                Origin::Across if entry.name == LOOP_SITE => false,
                _ => continue,
            };
            tables.push(table(&entry));
            relations.push((entry, is_constant));
        }
        wanted.sort_unstable();
        wanted.dedup();
        Ok(Self {
            pipeline,
            tables,
            relations,
            wanted,
        })
    }

    pub fn empty(&self) -> Vec<Packed> {
        self.tables.iter().map(|_| Packed::default()).collect()
    }

    fn relations<'p>(
        &self,
        tables: &'p mut [Packed],
        constant: bool,
    ) -> impl Iterator<Item = (&Entry, &'p mut Packed)> {
        let tables = &mut tables[self.tables.len() - self.relations.len()..];
        (self.relations.iter().zip(tables))
            .filter(move |((_, is_constant), _)| *is_constant == constant)
            .map(|((entry, _), table)| (entry, table))
    }

    /// The rows that belong to no module, such as those of `reason`.
    pub fn constants(&self) -> Result<Vec<Packed>, Error> {
        let names = (self.relations.iter().filter(|each| each.1)).map(|each| &*each.0.name);
        let mut analysis = self.pipeline.constants(&Vec::from_iter(names))?;
        let mut tables = self.empty();
        for (entry, table) in self.relations(&mut tables, true) {
            if let Origin::Derived(index) = entry.origin {
                let rows = derived_rows(&mut analysis, (index, &entry.columns), &[], 0);
                pack(rows, entry, &analysis.symbols, table);
            }
        }
        Ok(tables)
    }

    /// As [`Self::batch`]. A panic is a bug, and still costs only one module.
    pub fn guarded_batch(
        &self,
        place: (ModuleId, u32),
        functions: &[FunctionFacts],
        sources: &Sources,
    ) -> Result<Vec<Packed>, String> {
        loopfacts_engine::error::catching(|| self.batch(place, functions, sources))
            .map_err(|text| format!("loopfacts crashed on it: {text}"))?
    }

    /// The rows for consecutive functions of a module, of which `before` came earlier.
    fn batch(
        &self,
        (module, before): (ModuleId, u32),
        functions: &[FunctionFacts],
        sources: &Sources,
    ) -> Result<Vec<Packed>, String> {
        let analysis = self.pipeline.analyse(functions, &self.wanted);
        let mut analysis = analysis.map_err(|error| error.to_string())?;
        let (first, mut tables) = (module + Thing(0).in_function(before), self.empty());
        summarise(&analysis, functions, first, sources, &mut tables);
        let namers = Vec::from_iter(functions.iter().map(|facts| Namer::new(facts, sources)));
        for (entry, table) in self.relations(&mut tables, false) {
            let rows = match entry.origin {
                Origin::Base(relation) => {
                    base_rows(functions, relation, first, table);
                    continue;
                }
                Origin::Derived(index) => {
                    derived_rows(&mut analysis, (index, &entry.columns), &namers, first)
                }
                _ => loop_sites(&namers, first, entry, &mut analysis.symbols),
            };
            pack(rows, entry, &analysis.symbols, table);
        }
        tables.iter_mut().for_each(Packed::shrink);
        Ok(tables)
    }
}

/// A loop with no position has no file here, since its module may get another name.
fn loop_sites(
    namers: &[Namer],
    first: i64,
    entry: &Entry,
    symbols: &mut Symbols,
) -> datalog::Table {
    let [mut sites, mut rows] = [(); 2].map(|()| datalog::Table::new(entry.columns.len()));
    for (key, names) in namers.iter().enumerate() {
        query::loop_sites(key, names, "", &mut sites, symbols);
    }
    (sites.rows()).for_each(|row| rows.push(&[&[row[0] + first], &row[1..]].concat()));
    rows
}

fn base_rows(functions: &[FunctionFacts], relation: Relation, first: i64, table: &mut Packed) {
    for (key, facts) in (0..).zip(functions) {
        let function = first + Thing(0).in_function(key);
        for row in facts.rows(relation) {
            table.push(
                (row.iter().zip(relation.columns())).map(|(&cell, column)| match column {
                    facts::Column::Id => Field::Number(function + cell),
                    facts::Column::Number | facts::Column::Float => Field::Number(cell),
                    facts::Column::Symbol => Field::Text(facts.symbol(cell)),
                }),
            );
        }
    }
}

fn summarise(
    analysis: &Analysis,
    functions: &[FunctionFacts],
    first: i64,
    sources: &Sources,
    tables: &mut [Packed],
) {
    let analyses = analysis.declared();
    let has_loops = |facts: &FunctionFacts| facts.rows(Relation::NaturalLoop).len() > 0;
    let with_loops = (0..).zip(functions).filter(|(_, facts)| has_loops(facts));
    let mut reports = report::functions(analysis, with_loops, sources).into_iter();
    for (key, facts) in (0..).zip(functions).filter(|(_, it)| !it.is_module()) {
        let (function, hash) = (first + Thing(0).in_function(key), function_hash(facts));
        let report = has_loops(facts).then(|| reports.next()).flatten();
        let stage = facts.rows(Relation::FunctionStage).next();
        tables[FUNCTIONS].push([
            function.into(),
            (*demangle(facts.name())).into(),
            facts.name().into(),
            (stage.map_or("as-is", |row| facts.symbol(row[1]))).into(),
            facts.rows(Relation::Instruction).len().into(),
            (report.as_ref().map_or(0, |report| report.loops.len())).into(),
            hash.into(),
            analysis.skipped(key).as_deref().into(),
        ]);
        let Some(report) = report else { continue };
        for (row, each) in facts.rows(Relation::NaturalLoop).zip(&report.loops) {
            let (id, hash) = (function + row[0], loop_hash(hash, row[0]));
            summary::add_loop(
                tables,
                LoopKeys { id, function, hash },
                &report,
                each,
                &analyses,
            );
        }
    }
}
