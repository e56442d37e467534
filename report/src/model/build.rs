//! Turns the rows derived for a batch into the report on each of its functions.

use super::scop::Scops;
use super::structure::Structure;
use super::verdicts::Verdicts;
use super::{Function, Loop};
use crate::rows::relations;
use loopfacts_datalog::Cell;
use loopfacts_facts::{FunctionFacts, Relation, Thing};
use loopfacts_names::{Namer, Sources, demangle, is_internal};
use loopfacts_rules::Analysis;

/// How much of a report to fill in. The rules behind the rest do not run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Counts, verdicts, reasons and SCoPs.
    Verdicts,
    Full,
}

impl Detail {
    pub fn relations(self) -> Vec<&'static str> {
        let mut names = [Summary::NAMES, Verdicts::RELATIONS, Scops::NAMES].concat();
        names.push("oversized");
        if self == Self::Full {
            names.extend(Structure::NAMES);
        }
        names
    }
}

relations! {
    Summary {
        loop_depth: 2,
        nest_depth: 2,
        trip_count: 2,
        backedge_count: 2,
        max_backedge_count: 2,
        perfect_nest: 1,
        perfect_depth: 2,
        likely_gain: 2,
        overlap_count: 2,
    }
}

/// One function of a batch.
pub(super) struct Subject<'a> {
    pub analysis: &'a Analysis<'a>,
    pub names: Namer<'a>,
    key: u32,
}

impl Subject<'_> {
    /// The id that rules see for an index in this function.
    pub fn id(&self, index: Cell) -> Cell {
        Thing(index as u32).in_function(self.key)
    }

    pub fn ir(&self, id: Cell) -> String {
        self.names.ir(id).to_owned()
    }

    pub fn formula(&self, cell: Cell) -> String {
        self.names.formula(&self.analysis.arithmetic.table(), cell)
    }
}

struct Tables {
    summary: Summary,
    structure: Structure,
    verdicts: Verdicts,
    scops: Scops,
}

pub fn functions(analysis: &Analysis, batch: &[FunctionFacts], sources: &Sources) -> Vec<Function> {
    functions_at(analysis, (0..).zip(batch), sources)
}

/// The reports on some functions of a batch, each given with its key.
pub fn functions_at<'a>(
    analysis: &Analysis,
    members: impl Iterator<Item = (u32, &'a FunctionFacts)>,
    sources: &Sources,
) -> Vec<Function> {
    let tables = Tables {
        summary: Summary::read(analysis),
        structure: Structure::read(analysis),
        verdicts: Verdicts::read(analysis),
        scops: Scops::read(analysis),
    };
    let subjects = members.map(|(key, facts)| Subject {
        analysis,
        names: Namer::new(facts, sources),
        key,
    });
    let mut functions: Vec<Function> = subjects.map(|subject| tables.function(&subject)).collect();
    functions
        .iter_mut()
        .for_each(|function| assign_ids(&mut function.loops, sources));
    functions
}

/// An id is the start of the loop's first source line, or else its header, and a number for repeats.
fn assign_ids(loops: &mut [Loop], sources: &Sources) {
    const LONGEST: usize = 60;
    let mut seen = rustc_hash::FxHashMap::<String, usize>::default();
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

impl Tables {
    fn function(&self, subject: &Subject) -> Function {
        let (names, facts) = (&subject.names, subject.names.facts);
        let skipped = subject.analysis.skipped(subject.key);
        let loops = (facts.rows(Relation::NaturalLoop)).filter(|_| skipped.is_none());
        let jumps = (facts.rows(Relation::IrreducibleEdge))
            .filter_map(|edge| names.index.cell(Relation::Block, edge[0], 2));
        Function {
            scops: self.scops.in_function(subject),
            name: facts.name().to_owned(),
            demangled: demangle(facts.name()),
            stage: names
                .index
                .text(Relation::FunctionStage, 0, 1)
                .unwrap_or("as-is")
                .to_owned(),
            location: names.location(0),
            irreducible: jumps.map(|jump| names.mention(jump)).collect(),
            loops: loops
                .map(|row| self.natural_loop(subject, subject.id(row[0])))
                .collect(),
            skipped,
            internal: is_internal(facts),
            // Last, when every location has been asked for.
            changed_files: names.changed_files(),
        }
    }

    fn natural_loop(&self, subject: &Subject, id: Cell) -> Loop {
        let Self {
            summary,
            structure,
            verdicts,
            ..
        } = self;
        // Of several formulas, the shortest: their cells have no order that both engines share.
        let formula = |cells: Vec<Cell>| {
            let texts = cells.into_iter().map(|cell| subject.formula(cell));
            texts.min_by_key(|text| (text.len(), text.clone()))
        };
        let parent = subject.names.index.cell(Relation::LoopParent, id, 1);
        let nest_depth = summary.nest_depth.get([id]).unwrap_or(1);
        Loop {
            id: String::new(),
            header: subject.ir(id),
            parent: parent.map(|parent| subject.ir(parent)),
            depth: summary.loop_depth.get([id]).unwrap_or(1),
            blocks: structure.blocks(subject, id),
            location: subject.names.location(id),
            trip_count: formula(summary.trip_count.all([id])),
            backedge_count: formula(summary.backedge_count.all([id])),
            max_backedge_count: formula(summary.max_backedge_count.all([id])),
            perfect: summary.perfect_nest.has([id]),
            perfect_depth: summary.perfect_depth.get([id]).unwrap_or(1),
            nest: structure.nest(
                subject,
                id,
                nest_depth,
                verdicts.outcome(subject, id, "perfect"),
                verdicts.reasons(subject, id, "perfect"),
            ),
            form: structure.form(subject, id),
            induction_variables: structure.induction_variables(subject, id),
            alias_sets: structure.alias_sets(subject, id),
            overlaps: summary.overlap_count.get([id]),
            scop: verdicts.scop(subject, id),
            version: verdicts.versioning(subject, id),
            predicate: verdicts.predication(subject, id),
            peel: verdicts.peeling(subject, id),
            likely_gain: summary.likely_gain.all([id]).pop().unwrap_or(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::verdicts::VerdictRows;
    use super::*;

    /// A relation of another name or shape would silently read as empty.
    #[test]
    fn the_built_in_rules_have_every_relation_that_is_read() {
        let rules = loopfacts_rules::RuleSet::built_in();
        let names = [
            Summary::NAMES,
            Structure::NAMES,
            VerdictRows::NAMES,
            Scops::NAMES,
        ];
        let arities = [
            Summary::ARITIES,
            Structure::ARITIES,
            VerdictRows::ARITIES,
            Scops::ARITIES,
        ];
        for (name, arity) in names.concat().into_iter().zip(arities.concat()) {
            let relation =
                &rules.program().relations()[rules.program().relation(name).expect(name)];
            assert_eq!(relation.columns.len(), arity, "{name}");
        }
    }
}
