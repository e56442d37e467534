//! What the charts and the table need of every loop, in columns of small numbers.

use super::excerpts::Excerpts;
use super::packing::Numbered;
use crate::model::{Declared, Function, Reason, Verdict};
use loopfacts_names::printable;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) const LOOPS_IN_A_PART: usize = 512;
/// Reasons that only pass on the blockers of a loop inside.
const RELAYED: [&str; 2] = ["inner-loop-not-scop", "inner-nest-not-perfect"];

/// A reason's code, class and help.
type Code = (Arc<str>, Arc<str>, Option<Arc<str>>);

#[derive(Default, Serialize)]
pub(super) struct Index {
    title: String,
    version: &'static str,
    /// Name, heading, and whether it is a rewrite.
    analyses: Vec<(&'static str, &'static str, bool)>,
    /// Loops in each part of the details.
    part: usize,
    /// The first is empty, and stands for none.
    texts: Numbered<String>,
    codes: Numbered<Code>,
    kinds: Numbered<Kind>,
    projects: Numbered<String>,
    /// Path and project.
    modules: Vec<[usize; 2]>,
    /// Name, module, stage, whether it is a duplicate, and how many loops it has.
    functions: Vec<[usize; 5]>,
    pub files: Vec<String>,
    loops: Columns,
    /// Path and text.
    pub failures: Vec<[String; 2]>,
    pub warnings: Vec<[String; 2]>,
    pub findings: Vec<[String; 2]>,
}

#[derive(Default, Serialize)]
struct Columns {
    header: Vec<usize>,
    /// How many rows away the parent is; 0 for none.
    parent: Vec<isize>,
    depth: Vec<i64>,
    file: Vec<usize>,
    line: Vec<u32>,
    column: Vec<u32>,
    trips: Vec<usize>,
    gain: Vec<i64>,
    /// The last line.
    end: Vec<u32>,
    /// Its id within its function, which a link to it holds.
    id: Vec<usize>,
    /// Tells apart the source loops at one position.
    twin: Vec<usize>,
    cost: Vec<i64>,
    /// In millionths of all samples. Empty without samples.
    time: Vec<u32>,
    /// 1 if the optimiser left it scalar, and 0 if it was not asked.
    lanes: Vec<i64>,
    /// A column for each analysis.
    kinds: Vec<Vec<usize>>,
}

/// A verdict without its culprits. There are few distinct ones.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Kind {
    outcome: &'static str,
    /// The codes that make it a no.
    blockers: BTreeSet<usize>,
    /// Those that would all have to be lifted, here and in the loops inside.
    needs: BTreeSet<usize>,
}

impl Index {
    pub fn new(title: &str, analyses: &[Declared]) -> Self {
        let mut index = Self {
            title: printable(title).into(),
            version: env!("CARGO_PKG_VERSION"),
            part: LOOPS_IN_A_PART,
            ..Self::default()
        };
        index.analyses = Vec::from_iter(
            analyses
                .iter()
                .map(|each| (each.name, each.heading, each.is_rewrite)),
        );
        index.loops.kinds = vec![Vec::new(); analyses.len()];
        index.texts.text("");
        index
    }

    pub fn module(&mut self, project: &str, path: &str) {
        let module = [self.texts.text(path), self.projects.text(project)];
        self.modules.push(module);
    }

    pub fn code(&mut self, reason: &Reason) -> usize {
        let Reason {
            code, class, help, ..
        } = reason;
        (self.codes).number((code.clone(), class.clone(), help.clone()))
    }

    pub fn end_loop(&mut self, last_line: u32) {
        self.loops.end.push(last_line);
    }

    pub fn function(
        &mut self,
        function: &Function,
        is_duplicate: bool,
        analyses: &[Declared],
        excerpts: &mut Excerpts,
    ) {
        let loops = &function.loops;
        self.functions.push([
            self.texts.text(&function.demangled),
            self.modules.len() - 1,
            self.texts.text(&function.stage),
            is_duplicate.into(),
            loops.len(),
        ]);
        let rows: FxHashMap<&str, usize> =
            (loops.iter().map(|each| &*each.header).zip(0..)).collect();
        // A parent is shallower, so that even a damaged store makes no cycle.
        let parents: Vec<Option<usize>> = (loops.iter())
            .map(|each| {
                let parent = *rows.get(each.parent.as_deref()?)?;
                (loops[parent].depth < each.depth).then_some(parent)
            })
            .collect();
        for (row, (each, parent)) in loops.iter().zip(&parents).enumerate() {
            let (columns, at) = (&mut self.loops, each.location.as_ref());
            columns.header.push(self.texts.text(&each.header));
            (columns.parent).push(parent.map_or(0, |parent| parent as isize - row as isize));
            columns.depth.push(each.depth);
            columns.file.push(at.map_or(0, |at| excerpts.file(at)));
            columns.line.push(at.map_or(0, |at| at.line));
            columns.column.push(at.map_or(0, |at| at.column));
            (columns.trips).push(self.texts.text(each.trip_count.as_deref().unwrap_or("")));
            columns.gain.push(each.likely_gain);
            columns.id.push(self.texts.text(if each.id.is_empty() {
                &each.header
            } else {
                &each.id
            }));
            columns.twin.push(each.number_at_place);
            columns.cost.push(each.estimated_cost);
            columns
                .time
                .extend(each.time_share.map(|share| (share * 1e6).ceil() as u32));
            columns.lanes.push(
                each.vectorise
                    .observed
                    .map_or(0, |vectors| vectors.map_or(1, |each| each.width)),
            );
        }
        let mut inner_first: Vec<usize> = (0..loops.len()).collect();
        inner_first.sort_by_key(|&row| std::cmp::Reverse(loops[row].depth));
        for (column, analysis) in analyses.iter().enumerate() {
            let absent = Verdict::default();
            let verdicts = loops
                .iter()
                .map(|each| each.verdict(analysis.name).unwrap_or(&absent));
            let mut kinds: Vec<Kind> = verdicts.map(|verdict| self.kind(verdict)).collect();
            for &row in &inner_first {
                // A nest is perfect only if all below it is, though a blocker of its own hides that.
                // For other analyses, needs are fewer than blockers where one of those is relayed.
                let relays = |&parent: &usize| {
                    analysis.name == "perfect"
                        || !kinds[parent].blockers.is_subset(&kinds[parent].needs)
                };
                if let Some(parent) = parents[row].filter(relays) {
                    let inner = kinds[row].needs.clone();
                    kinds[parent].needs.extend(inner);
                }
            }
            let numbers = kinds.into_iter().map(|kind| self.kinds.number(kind));
            self.loops.kinds[column].extend(numbers);
        }
    }

    fn kind(&mut self, verdict: &Verdict) -> Kind {
        let blocks = |class: &str| matches!(class, "illegal" | "unsupported");
        let mut kind = Kind {
            outcome: verdict.outcome,
            blockers: BTreeSet::new(),
            needs: BTreeSet::new(),
        };
        for reason in &verdict.reasons {
            if blocks(verdict.outcome) && blocks(&reason.class) {
                let code = self.code(reason);
                kind.blockers.insert(code);
                (kind.needs).extend((!RELAYED.contains(&&*reason.code)).then_some(code));
            }
        }
        kind
    }
}
