//! Gives each function that was read its derived rows and its report, reusing what it can.

use super::content::Content;
use loopfacts_engine::fact_files::folder::Defined;
use loopfacts_engine::{Error, Pipeline};
use loopfacts_facts::Relation;
use loopfacts_names::Sources;
use loopfacts_report::model as report;
use loopfacts_rules::{Analysis, Sendable};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The functions of a file, as just read.
pub(super) struct Reading {
    /// Its report quotes text that may change while the facts do not.
    pub is_source: bool,
    pub functions: Vec<Defined>,
}

/// The batch that a function was derived in, and its key there.
type Derived<'a> = (Rc<Analysis<'a>>, u32);

pub(super) struct Held<'a> {
    pub key: u32,
    pub function: Defined,
    pub derived: Derived<'a>,
    /// Absent for a function with no cycle.
    pub shown: Option<Rc<report::Function>>,
    /// Whether anything about it, a name or position included, changed when its file was last read.
    pub changed: bool,
    hash: u64,
}

pub(super) struct Deriver<'a> {
    pipeline: &'a Pipeline,
    wanted: Vec<usize>,
    content: Content,
    next_key: u32,
}

/// A function that still needs its rows or its report.
struct Pending<'a> {
    /// Its file, and its place in that.
    place: (usize, usize),
    key: u32,
    function: Defined,
    derived: Option<Derived<'a>>,
    hash: u64,
}

impl<'a> Deriver<'a> {
    pub fn new(pipeline: &'a Pipeline, wanted: Vec<usize>) -> Self {
        let program = pipeline.rules.program();
        let needed = program.needed_for(&wanted);
        let is_read = |relation: &Relation| {
            program
                .relation(relation.name())
                .is_some_and(|index| needed[index])
        };
        Self {
            pipeline,
            wanted,
            content: Content(Relation::ALL.iter().copied().filter(is_read).collect()),
            next_key: 0,
        }
    }

    /// The functions of each reading, and how many with loops had to be analysed. `old` are the
    /// functions that they replace.
    pub fn hold(
        &mut self,
        readings: Vec<Reading>,
        old: Vec<Held<'a>>,
        sources: &Sources,
    ) -> Result<(Vec<Vec<Held<'a>>>, usize), Error> {
        let mut held: Vec<Vec<Option<Held>>> = readings
            .iter()
            .map(|each| each.functions.iter().map(|_| None).collect())
            .collect();
        let name = |function: &Defined| (function.module.clone(), function.facts.name().to_owned());
        let mut old: FxHashMap<_, Held> = old
            .into_iter()
            .map(|each| (name(&each.function), each))
            .collect();
        let (mut pending, mut replaced) = (Vec::new(), Vec::new());
        for (
            file,
            Reading {
                is_source,
                functions,
            },
        ) in readings.into_iter().enumerate()
        {
            for (position, function) in functions.into_iter().enumerate() {
                match old.remove(&name(&function)) {
                    Some(same) if !is_source && same.function.facts == function.facts => {
                        held[file][position] = Some(Held {
                            changed: false,
                            ..same
                        });
                    }
                    earlier => {
                        let key = earlier
                            .as_ref()
                            .map_or_else(|| self.new_key(), |earlier| earlier.key);
                        let hash = self.content.hash(&function.facts);
                        pending.push(Pending {
                            place: (file, position),
                            key,
                            function,
                            derived: None,
                            hash,
                        });
                        replaced.extend(earlier);
                    }
                }
            }
        }
        // Going by content finds the rows of a function that was moved or renamed, too.
        let mut by_hash = FxHashMap::<u64, Vec<&Held>>::default();
        for each in replaced.iter().chain(old.values()) {
            by_hash.entry(each.hash).or_default().push(each);
        }
        for each in &mut pending {
            let is_same =
                |old: &&&Held| (self.content).is_same(&old.function.facts, &each.function.facts);
            let same = by_hash.get(&each.hash).into_iter().flatten().find(is_same);
            each.derived = same.map(|old| old.derived.clone());
        }
        let analysed = self.derive(&mut pending)?;
        for (place, function) in finish(pending, sources) {
            held[place.0][place.1] = Some(function);
        }
        Ok((
            held.into_iter()
                .map(|file| file.into_iter().flatten().collect())
                .collect(),
            analysed,
        ))
    }

    fn new_key(&mut self) -> u32 {
        self.next_key += 1;
        self.next_key
    }

    fn derive(&self, pending: &mut [Pending<'a>]) -> Result<usize, Error> {
        let mut missing: Vec<&mut Pending> = pending
            .iter_mut()
            .filter(|each| each.derived.is_none())
            .collect();
        let with_loops = missing
            .iter()
            .filter(|each| each.function.facts.rows(Relation::NaturalLoop).len() > 0)
            .count();
        if missing.is_empty() {
            return Ok(0);
        }
        let (pipeline, wanted) = (self.pipeline, &self.wanted);
        let functions = Vec::from_iter(missing.iter().map(|each| ((), &each.function.facts)));
        let batches = pipeline.each_batch(functions.into_iter(), |batch| {
            Ok((
                batch.before..batch.before + batch.functions.len(),
                Sendable::from(pipeline.analyse(batch.functions, wanted)?),
            ))
        })?;
        for (members, analysis) in batches {
            let analysis = Rc::new(Analysis::from(analysis));
            (0..)
                .zip(&mut missing[members])
                .for_each(|(key, each)| each.derived = Some((analysis.clone(), key)));
        }
        Ok(with_loops)
    }
}

/// Writes the reports, reading each batch's rows once.
fn finish<'a>(mut pending: Vec<Pending<'a>>, sources: &Sources) -> Vec<((usize, usize), Held<'a>)> {
    let batch = |each: &Pending<'a>| each.derived.as_ref().map(|derived| Rc::as_ptr(&derived.0));
    pending.sort_by_key(batch);
    let mut reports = Vec::new();
    for group in pending.chunk_by(|a, b| batch(a) == batch(b)) {
        let members = group
            .iter()
            .filter_map(|each| Some((each.derived.as_ref()?.1, &each.function.facts)));
        reports.extend(
            group[0]
                .derived
                .iter()
                .flat_map(|derived| report::functions(&derived.0, members.clone(), sources)),
        );
    }
    let held = pending.into_iter().zip(reports).filter_map(
        |(
            Pending {
                place,
                key,
                function,
                derived,
                hash,
            },
            report,
        )| {
            let has_cycle = !report.loops.is_empty()
                || !report.irreducible.is_empty()
                || report.skipped.is_some();
            let shown = has_cycle.then(|| Rc::new(report));
            Some((
                place,
                Held {
                    key,
                    function,
                    derived: derived?,
                    shown,
                    changed: true,
                    hash,
                },
            ))
        },
    );
    held.collect()
}
