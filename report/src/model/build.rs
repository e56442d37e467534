//! Turns the rows derived for a batch into the record of each of its functions.

use super::records::{Function, Loop, Stride, Vectors};
use super::rewrites::Rewrites;
use super::scop::Scops;
use super::structure::Structure;
use super::subject::Subject;
use super::verdicts::Verdicts;
use loopfacts_datalog::Cell;
use loopfacts_facts::{FunctionFacts, Relation};
use loopfacts_names::{Namer, Sources, demangle, is_internal, local};
use loopfacts_rules::{Analysis, Declared, tables};
use rustc_hash::FxHashMap;

/// How much of a report to fill in. The rules behind the rest do not run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Counts, verdicts, reasons and SCoPs.
    Verdicts,
    Full,
}

impl Detail {
    pub fn relations(self) -> Vec<&'static str> {
        let mut names = [
            Summary::NAMES,
            Verdicts::NAMES,
            Declared::RELATIONS,
            Scops::NAMES,
        ]
        .concat();
        if self == Self::Full {
            names.extend([Structure::NAMES, Rewrites::NAMES].concat());
        }
        names
    }
}

tables! {
    Summary {
        rewritten_lanes, oversized, loop_depth, nest_depth, trip_count, backedge_count, max_backedge_count, perfect_depth, in_scop,
        likely_gain, overlap_count, own_access, access_stride, estimated_cost, loop_time,
    }
}

struct Tables<'a> {
    analyses: Vec<Declared>,
    summary: Summary<'a>,
    structure: Structure<'a>,
    verdicts: Verdicts<'a>,
    rewrites: Rewrites<'a>,
    scops: Scops<'a>,
}

/// The records of some functions of a batch, each given with its key.
pub fn functions<'a>(
    analysis: &Analysis,
    members: impl Iterator<Item = (u32, &'a FunctionFacts)>,
    sources: &Sources,
) -> Vec<Function> {
    let tables = Tables {
        analyses: analysis.declared(),
        summary: Summary::read(analysis),
        structure: Structure::read(analysis),
        verdicts: Verdicts::read(analysis),
        rewrites: Rewrites::read(analysis),
        scops: Scops::read(analysis),
    };
    let subjects = members.map(|(key, facts)| Subject {
        analysis,
        names: Namer::new(facts, sources),
        key,
    });
    subjects
        .map(|subject| tables.function(&subject, sources))
        .collect()
}

/// An id is the start of the loop's first source line, or else its header, and a number for repeats.
fn assign_ids(loops: &mut [Loop], sources: &Sources) {
    const LONGEST: usize = 60;
    let mut seen = FxHashMap::<String, usize>::default();
    for each in loops {
        let written = each.location.as_ref().and_then(|at| {
            let text = sources.text(at)?;
            Some(
                text.line(at.line)?
                    .chars()
                    .filter(|c| !c.is_whitespace())
                    .take(LONGEST)
                    .collect(),
            )
        });
        let id = written.unwrap_or_else(|| format!("%{}", each.header));
        let repeat = seen
            .entry(id.clone())
            .and_modify(|repeat| *repeat += 1)
            .or_insert(1);
        each.id = if *repeat == 1 {
            id
        } else {
            format!("{id}#{repeat}")
        };
    }
}

/// Loops at one position are copies of one source loop, unless one is inside the other or a macro
/// has written both. `ids` ascend, so a loop comes after its parent.
fn number_at_places(loops: &mut [Loop], ids: &[Cell], names: &Namer) {
    let mut in_macros = FxHashMap::<Vec<_>, usize>::default();
    for (at, &id) in ids.iter().enumerate() {
        let parent = (names.index.cell(Relation::LoopParent, id, 1))
            .and_then(|parent| ids.binary_search_by_key(&parent, |&id| local(id)).ok());
        let around = parent
            .map(|parent| &loops[parent])
            .filter(|parent| parent.location == loops[at].location);
        let mut number = around.map_or(0, |parent| parent.number_at_place + 1);
        if names.is_from_macro(id) {
            let next = in_macros
                .entry(names.index.positions(id).collect())
                .or_default();
            number = number.max(*next);
            *next = number + 1;
        }
        loops[at].number_at_place = number;
    }
}

impl Tables<'_> {
    fn function(&self, subject: &Subject, sources: &Sources) -> Function {
        let (names, facts) = (&subject.names, subject.names.facts);
        let skipped = (self.summary.oversized.has([subject.id(0)]))
            .then(|| subject.analysis.skipped(subject.key))
            .flatten();
        let ids = (facts.rows(Relation::NaturalLoop)).filter(|_| skipped.is_none());
        let ids = Vec::from_iter(ids.map(|row| subject.id(row[0])));
        let mut loops = Vec::from_iter(ids.iter().map(|&id| self.natural_loop(subject, id)));
        assign_ids(&mut loops, sources);
        number_at_places(&mut loops, &ids, names);
        let jumps = (facts.rows(Relation::IrreducibleEdge))
            .filter_map(|edge| names.index.cell(Relation::Block, edge[0], 2));
        Function {
            scops: self.scops.in_function(subject),
            name: facts.name().to_owned(),
            demangled: demangle(facts.name()),
            stage: (names.index.text(Relation::FunctionStage, 0, 1))
                .unwrap_or("as-is")
                .to_owned(),
            location: names.location(0),
            irreducible: subject.mentions(jumps),
            loops,
            skipped,
            internal: is_internal(facts),
            // Last, when every location has been asked for.
            changed_files: names.changed_files(),
        }
    }

    fn natural_loop(&self, subject: &Subject, id: Cell) -> Loop {
        let (summary, names) = (&self.summary, &subject.names);
        let stride = |access| Stride {
            access: names.mention(access),
            bytes: subject.shortest(summary.access_stride.column([id, access], |row| row.bytes)),
        };
        let time = summary.loop_time.get([id]);
        let mut record = Loop {
            header: subject.ir(id),
            parent: (names.index.cell(Relation::LoopParent, id, 1))
                .map(|parent| subject.ir(parent)),
            depth: summary.loop_depth.get([id]).map_or(1, |row| row.depth),
            location: names.location(id),
            trip_count: subject.shortest(summary.trip_count.column([id], |row| row.times)),
            backedge_count: subject.shortest(summary.backedge_count.column([id], |row| row.times)),
            max_backedge_count: subject
                .shortest(summary.max_backedge_count.column([id], |row| row.bound)),
            perfect_depth: summary.perfect_depth.get([id]).map_or(1, |row| row.depth),
            overlaps: summary.overlap_count.get([id]).map(|row| row.pairs),
            likely_gain: summary
                .likely_gain
                .of([id])
                .last()
                .map_or(0, |row| row.score),
            strides: Vec::from_iter(
                summary
                    .own_access
                    .of([id])
                    .iter()
                    .map(|row| stride(row.access)),
            ),
            estimated_cost: summary.estimated_cost.get([id]).map_or(0, |row| row.cost),
            time_share: time.map(|row| row.own as f64 / row.total.max(1) as f64),
            total_time_share: time.map(|row| row.inclusive as f64 / row.total.max(1) as f64),
            compiler_made: names.is_compiler_made(id),
            language: names.language(id),
            ..Loop::default()
        };
        for analysis in &self.analyses {
            *record.verdict_mut(analysis.name) =
                self.verdicts
                    .verdict(subject, id, analysis.name, record.language);
        }
        let vectors = |width, interleave| (width > 1).then_some(Vectors { width, interleave });
        record.vectorise.observed =
            (names.index.row(Relation::ObservedLoop, id)).map(|row| vectors(row[1], row[2]));
        record.vectorise.observed_after_rewrite =
            (summary.rewritten_lanes.get([id])).map(|row| vectors(row.width, row.interleave));
        record.perfect = record.nest.legal;
        record.nest.depth = summary.nest_depth.get([id]).map_or(1, |row| row.depth);
        record.scop.entry = summary.in_scop.get([id]).map(|row| subject.ir(row.scop));
        self.structure.fill(subject, id, &mut record);
        self.rewrites.fill(subject, id, &mut record);
        record
    }
}
