//! The reasons and remarks of each loop, in parts that the page parses on demand.

use super::excerpts::Excerpts;
use super::index::{Index, LOOPS_IN_A_PART};
use super::packing::{Numbered, pack};
use crate::format::sentences;
use crate::model::{Declared, Location, Loop, Note as Remark, Scop, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use std::io::{self, Write};

/// An interpreter's main loop has thousands of reasons with one code.
const NOTES_OF_ONE_CODE: usize = 6;
const NAMES_IN_A_MODEL: usize = 8;

#[derive(Default, Serialize)]
pub(super) struct Details {
    #[serde(skip)]
    parts: usize,
    texts: Numbered<String>,
    explanations: Numbered<Explanation>,
    /// The loop's explanation for each analysis.
    loops: Vec<Vec<usize>>,
}

/// A summary, the notes, and how many more were left out.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Explanation(usize, Vec<Note>, usize);

/// A code, which a remark lacks, a message, and the file, line and column of each place.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Note(Option<usize>, usize, Vec<(usize, u32, u32)>);

impl Details {
    /// Takes a loop with its SCoP, and returns its last line.
    pub fn add(
        &mut self,
        (facts, scop): (&Loop, Option<&Scop>),
        analyses: &[Declared],
        index: &mut Index,
        excerpts: &mut Excerpts,
    ) -> u32 {
        let explanations = analyses.iter().map(|analysis| {
            let mut verdict = facts.verdict(analysis.name).cloned().unwrap_or_default();
            let remark = |message, location: &Option<Location>| Remark {
                message,
                location: location.clone(),
                others: Vec::new(),
            };
            match (analysis.name, scop) {
                ("scop", Some(scop)) => {
                    verdict.summary = Some(sentences::model(scop, NAMES_IN_A_MODEL));
                    let assumed = scop.assumptions.iter().map(|each| {
                        remark(format!("assumes that {}", each.message), &each.location)
                    });
                    verdict.notes.extend(assumed);
                }
                ("vectorise", _) => {
                    let after = (facts.vectorise.observed_after_rewrite)
                        .map(|after| format!("; once rewritten, {}", sentences::vectors(after)));
                    verdict.summary =
                        sentences::vectorisation(facts).map(|now| now + &after.unwrap_or_default());
                }
                _ => {}
            }
            let explanation = self.explain(facts, &verdict, index, excerpts);
            self.explanations.number(explanation)
        });
        let explanations = explanations.collect();
        self.loops.push(explanations);
        (facts.location.as_ref()).map_or(0, |at| excerpts.keep_loop(at))
    }

    fn explain(
        &mut self,
        facts: &Loop,
        verdict: &Verdict,
        index: &mut Index,
        excerpts: &mut Excerpts,
    ) -> Explanation {
        let reasons = verdict.reasons.iter().map(|reason| {
            let ends = [reason.location.as_ref(), reason.other_location.as_ref()];
            (Some(index.code(reason)), &*reason.message, ends)
        });
        let remarks = (verdict.notes.iter())
            .map(|each| (None, &*each.message, [each.location.as_ref(), None]));
        let (mut notes, mut seen) = (Vec::new(), FxHashMap::<_, usize>::default());
        let position = |at: &Location| (at.path.clone(), at.line, at.column);
        let start = facts.location.as_ref().map(position);
        let mut said = FxHashSet::default();
        for (code, message, ends) in reasons.chain(remarks).filter(|&each| said.insert(each)) {
            let count = seen.entry(code).or_default();
            *count += 1;
            if *count <= NOTES_OF_ONE_CODE {
                let mut places: Vec<&Location> = ends.into_iter().flatten().collect();
                places.dedup_by_key(|at| position(at));
                // What is said of the whole loop is then the same for many loops.
                if places.len() == 1 && Some(position(places[0])) == start {
                    places.clear();
                }
                let places = places
                    .into_iter()
                    .map(|at| (excerpts.keep_line(at), at.line, at.column));
                notes.push(Note(code, self.texts.text(message), places.collect()));
            }
        }
        let more = seen.values().sum::<usize>() - notes.len();
        Explanation(
            self.texts
                .text(verdict.summary.as_deref().unwrap_or_default()),
            notes,
            more,
        )
    }

    pub fn is_full(&self) -> bool {
        self.loops.len() == LOOPS_IN_A_PART
    }

    pub fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        pack(out, &format!("details-{}", self.parts), self)?;
        *self = Self {
            parts: self.parts + 1,
            ..Self::default()
        };
        Ok(())
    }
}
