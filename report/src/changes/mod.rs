//! How the verdicts on loops differ between two reports.

mod pairing;

use crate::model;
use pairing::pairs;
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

/// A verdict that differs, or a loop that came or went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VerdictChange {
    pub function: String,
    /// The loop's [`id`](model::Loop::id).
    pub id: String,
    /// `FILE:LINE:COLUMN`, in the newer report if the loop is in it.
    pub place: Option<String>,
    /// "loop", "trip_count", "perfect", "scop", "overlaps", "version", "predicate" or "peel".
    pub analysis: &'static str,
    pub before: String,
    pub after: String,
    /// Something that held no longer does, more pointers may overlap, or a rewrite that is
    /// still needed has become impossible.
    pub regression: bool,
    /// The first reason for the new verdict, if it has one.
    pub reason: Option<String>,
}

/// As much of a function's JSON report as a comparison needs.
#[derive(Clone, Deserialize)]
pub struct Outline {
    name: String,
    demangled: String,
    #[serde(default)]
    internal: bool,
    location: Option<Location>,
    #[serde(skip)]
    module: Option<String>,
    skipped: Option<String>,
    loops: Vec<Loop>,
}

#[derive(Clone, Deserialize)]
struct Loop {
    id: String,
    depth: i64,
    location: Option<Location>,
    trip_count: Option<String>,
    perfect: bool,
    nest: Verdict,
    alias_sets: Vec<AliasSet>,
    overlaps: Option<i64>,
    scop: Verdict,
    version: Verdict,
    predicate: Verdict,
    peel: Verdict,
}

#[derive(Clone, Deserialize)]
struct AliasSet {
    kind: String,
    writes: bool,
    accesses: Vec<String>,
}

#[derive(Clone, Deserialize)]
struct Location {
    file: String,
    line: u32,
    column: u32,
}

#[derive(Clone, Deserialize)]
struct Verdict {
    /// A nest has none.
    #[serde(default)]
    legal: bool,
    outcome: String,
    reasons: Vec<Reason>,
}

#[derive(Clone, Deserialize)]
struct Reason {
    message: String,
}

const YES: &str = "yes";
const NO: &str = "no";
const NO_COUNT: &str = "not exact";
const BLOCKED: &str = "blocked";

impl Outline {
    /// By way of JSON, so that a saved report and a fresh one are read alike.
    pub fn of(function: &model::Function) -> Self {
        let json = serde_json::to_vec(function).expect("a report is plain data");
        serde_json::from_slice(&json).expect("an outline is part of a report")
    }

    pub fn in_module(self, path: &std::path::Path) -> Self {
        Self {
            module: Some(path.to_string_lossy().into_owned()),
            ..self
        }
    }

    /// What a static function's name is local to.
    fn file(&self) -> &str {
        let source = self.location.as_ref().map(|at| &at.file);
        self.module.as_ref().or(source).map_or("", String::as_str)
    }
}

impl Loop {
    /// Each analysis, with its verdict in a word and its reasons.
    fn verdicts(&self) -> [(&'static str, &str, &[Reason]); 6] {
        let yes_or_no = |holds| if holds { YES } else { NO };
        fn rewrite<'a>(
            name: &'static str,
            verdict: &'a Verdict,
        ) -> (&'static str, &'a str, &'a [Reason]) {
            let word = match &*verdict.outcome {
                "pays" => "pays",
                "unprofitable" => "does not pay",
                "nothing-to-do" => "nothing to do",
                _ => BLOCKED,
            };
            (name, word, &verdict.reasons)
        }
        // A formula may name a value by its position, which moves with the lines.
        let count = match self.trip_count.as_deref() {
            Some(number) if number.bytes().all(|byte| byte.is_ascii_digit()) => number,
            Some(_) => "exact",
            None => NO_COUNT,
        };
        [
            ("trip_count", count, &[]),
            ("perfect", yes_or_no(self.perfect), &self.nest.reasons),
            ("scop", yes_or_no(self.scop.legal), &self.scop.reasons),
            rewrite("version", &self.version),
            rewrite("predicate", &self.predicate),
            rewrite("peel", &self.peel),
        ]
    }

    fn change(
        &self,
        function: &str,
        analysis: &'static str,
        before: &str,
        after: &str,
    ) -> VerdictChange {
        VerdictChange {
            function: function.to_owned(),
            id: self.id.clone(),
            place: self
                .location
                .as_ref()
                .map(|at| format!("{}:{}:{}", at.file, at.line, at.column)),
            analysis,
            before: before.to_owned(),
            after: after.to_owned(),
            regression: [NO, NO_COUNT, BLOCKED].contains(&after),
            reason: None,
        }
    }
}

/// Whether more or less of the loop's memory may overlap than before.
fn aliasing(before: &Loop, after: &Loop) -> Ordering {
    // Not every report and loop has a count of overlaps.
    let ambiguous_accesses = |each: &Loop| -> usize {
        let sets = each.alias_sets.iter();
        let ambiguous = sets.filter(|set| set.writes && set.kind == "may");
        ambiguous.map(|set| set.accesses.len()).sum()
    };
    match (before.overlaps, after.overlaps) {
        (Some(before), Some(after)) => after.cmp(&before),
        _ => ambiguous_accesses(after).cmp(&ambiguous_accesses(before)),
    }
}

fn compare_loops(function: &str, before: &Loop, after: &Loop, changes: &mut Vec<VerdictChange>) {
    let (aliasing, overlaps) = (aliasing(before, after), before.overlaps.zip(after.overlaps));
    for ((_, was, _), (analysis, is, reasons)) in
        before.verdicts().into_iter().zip(after.verdicts())
    {
        if was == is {
            continue;
        }
        let mut change = after.change(function, analysis, was, is);
        // A SCoP's reasons say why it does not pay, and not why it is one.
        let reason = reasons.first().filter(|_| is != YES);
        change.reason = reason.map(|reason| reason.message.clone());
        // Versioning only wins back what aliasing loses, so less need of it is a gain.
        match aliasing {
            Ordering::Less if analysis == "version" => change.regression = false,
            Ordering::Greater if analysis == "version" => change.regression |= overlaps.is_none(),
            _ => {}
        }
        changes.push(change);
    }
    if let Some((was, is)) = overlaps.filter(|(was, is)| was != is) {
        changes.push(VerdictChange {
            regression: is > was,
            ..after.change(function, "overlaps", &was.to_string(), &is.to_string())
        });
    }
}

/// The loops of a function are matched by id, and else in order at each depth. Nothing is known of
/// a function that either side skipped.
pub fn compare(old: &[&Outline], new: &[&Outline]) -> Vec<VerdictChange> {
    let mut changes = Vec::new();
    for (before, after) in pairing::functions(old, new) {
        if (before.iter().chain(&after)).any(|each| each.skipped.is_some()) {
            continue;
        }
        let name = after.or(before).map_or("", |function| &function.demangled);
        let [before, after] = [before, after]
            .map(|function| Vec::from_iter(function.iter().flat_map(|each| &each.loops)));
        let by_id = |each: &Loop, _| Some(each.id.clone());
        let by_depth = |each: &Loop, _| Some(each.depth.to_string());
        for pair in pairs(&before, &after, &[&by_id, &by_depth]) {
            match pair {
                (Some(before), Some(after)) => compare_loops(name, before, after, &mut changes),
                (Some(gone), None) => changes.push(gone.change(name, "loop", "present", "absent")),
                (None, came) => {
                    changes.extend(came.map(|came| came.change(name, "loop", "absent", "present")))
                }
            }
        }
    }
    changes
}
