//! How the verdicts on loops differ between two reports.

use crate::report;
use serde::{Deserialize, Serialize};

/// A verdict that differs, or a loop that came or went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VerdictChange {
    pub function: String,
    /// The loop's [`id`](report::Loop::id).
    pub id: String,
    /// `FILE:LINE:COLUMN`, in the newer report if the loop is in it.
    pub place: Option<String>,
    /// "loop", "trip_count", "perfect", "scop", "version", "predicate" or "peel".
    pub analysis: &'static str,
    pub before: String,
    pub after: String,
    /// Something that held no longer does, or a rewrite has become impossible.
    pub regression: bool,
    /// The first reason for the new verdict, if it has one.
    pub reason: Option<String>,
}

/// As much of a function's JSON report as a comparison needs.
#[derive(Clone, Deserialize)]
pub(crate) struct Outline {
    name: String,
    demangled: String,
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
    scop: Verdict,
    version: Verdict,
    predicate: Verdict,
    peel: Verdict,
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
    pub fn of(function: &report::Function) -> Self {
        let json = serde_json::to_vec(function).expect("a report is plain data");
        serde_json::from_slice(&json).expect("an outline is part of a report")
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

/// Pairs each of `new` with the first free one of `old` that has the same key, trying the keys in
/// turn. Those of `old` that are left come last.
fn pairs<'a, T>(
    old: &[&'a T],
    new: &[&'a T],
    keys: &[fn(&T) -> String],
) -> Vec<(Option<&'a T>, Option<&'a T>)> {
    let mut left: Vec<Option<&T>> = old.iter().copied().map(Some).collect();
    let mut paired: Vec<_> = new.iter().map(|&each| (None, Some(each))).collect();
    for key in keys {
        let mut free = rustc_hash::FxHashMap::<String, Vec<usize>>::default();
        for (at, each) in left.iter().enumerate().rev() {
            each.inspect(|each| free.entry(key(each)).or_default().push(at));
        }
        for ((partner, _), each) in paired
            .iter_mut()
            .zip(new)
            .filter(|((partner, _), _)| partner.is_none())
        {
            *partner = free
                .get_mut(&key(each))
                .and_then(Vec::pop)
                .and_then(|at| left[at].take());
        }
    }
    paired.extend(left.into_iter().flatten().map(|each| (Some(each), None)));
    paired
}

/// Functions are matched by name. Their loops are matched by id, and else in order at each depth.
/// Nothing is known of a function that either side skipped.
pub(crate) fn compare(old: &[&Outline], new: &[&Outline]) -> Vec<VerdictChange> {
    let mut changes = Vec::new();
    // Overloads share a demangled name, and a Rust symbol changes with its crate's hash.
    let keys: [fn(&Outline) -> String; 2] =
        [|each| each.name.clone(), |each| each.demangled.clone()];
    for (before, after) in pairs(old, new, &keys) {
        if before
            .iter()
            .chain(&after)
            .any(|each| each.skipped.is_some())
        {
            continue;
        }
        let name = after.or(before).map_or("", |function| &function.demangled);
        let [before, after] = [before, after]
            .map(|function| Vec::from_iter(function.iter().flat_map(|each| &each.loops)));
        for pair in pairs(
            &before,
            &after,
            &[|each| each.id.clone(), |each| each.depth.to_string()],
        ) {
            match pair {
                (Some(before), Some(after)) => {
                    for ((_, was, _), (analysis, is, reasons)) in
                        before.verdicts().into_iter().zip(after.verdicts())
                    {
                        // A SCoP's reasons say why it does not pay, and not why it is one.
                        let reason = reasons.first().filter(|_| is != YES);
                        let reason = reason.map(|reason| reason.message.clone());
                        changes.extend((was != is).then(|| VerdictChange {
                            reason,
                            ..after.change(name, analysis, was, is)
                        }));
                    }
                }
                (Some(gone), None) => changes.push(gone.change(name, "loop", "present", "absent")),
                (None, came) => {
                    changes.extend(came.map(|came| came.change(name, "loop", "absent", "present")))
                }
            }
        }
    }
    changes
}
