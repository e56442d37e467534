//! How the verdicts on loops differ between two reports.

mod outline;
mod pairing;

pub use outline::Outline;

use crate::model::{Declared, Loop, Verdict};
use pairing::pairs;
use serde::Serialize;
use std::cmp::Ordering;

/// A verdict that differs, or a loop that came or went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VerdictChange {
    pub function: String,
    /// The loop's [`id`](Loop::id).
    pub id: String,
    /// `FILE:LINE:COLUMN`, in the newer report if the loop is in it.
    pub place: Option<String>,
    /// The name of an analysis, or "loop", "trip_count", "overlaps" or "vectorised".
    pub analysis: &'static str,
    pub before: String,
    pub after: String,
    /// Something that held no longer does, more pointers may overlap, or a rewrite that is
    /// still needed has become impossible.
    pub regression: bool,
    /// The first reason for the new verdict, if it has one.
    pub reason: Option<String>,
}

const YES: &str = "yes";
const NO: &str = "no";
const NO_COUNT: &str = "not exact";
const BLOCKED: &str = "blocked";
const SCALAR: &str = "scalar";

fn word(facts: &Loop, analysis: &Declared, verdict: &Verdict) -> &'static str {
    match verdict.outcome {
        // A saved report may say that a nest is perfect in one field only.
        _ if !analysis.is_rewrite
            && (verdict.legal || analysis.name == "perfect" && facts.perfect) =>
        {
            YES
        }
        _ if !analysis.is_rewrite => NO,
        "pays" => "pays",
        "unprofitable" => "does not pay",
        "nothing-to-do" => "nothing to do",
        _ => BLOCKED,
    }
}

/// A formula may name a value by its position, which moves with the lines.
fn count(facts: &Loop) -> &str {
    match facts.trip_count.as_deref() {
        Some(number) if number.bytes().all(|byte| byte.is_ascii_digit()) => number,
        Some(_) => "exact",
        None => NO_COUNT,
    }
}

fn change(
    facts: &Loop,
    function: &str,
    analysis: &'static str,
    before: &str,
    after: &str,
) -> VerdictChange {
    VerdictChange {
        function: function.to_owned(),
        id: facts.id.clone(),
        place: (facts.location.as_ref()).map(|at| format!("{}:{}:{}", at.file, at.line, at.column)),
        analysis,
        before: before.to_owned(),
        after: after.to_owned(),
        regression: [NO, NO_COUNT, BLOCKED, SCALAR].contains(&after),
        reason: None,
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

fn compare_loops(
    function: &str,
    before: &Loop,
    after: &Loop,
    analyses: &[Declared],
) -> Vec<VerdictChange> {
    let change = |analysis, was: &str, is: &str| change(after, function, analysis, was, is);
    let first_reason =
        |verdict: &Verdict| verdict.reasons.first().map(|reason| reason.message.clone());
    let mut changes = vec![change("trip_count", count(before), count(after))];
    let lanes = |facts: &Loop| {
        Some(
            facts
                .vectorise
                .observed?
                .map_or(SCALAR.into(), |vectors| format!("{} lanes", vectors.width)),
        )
    };
    if let Some((was, is)) = lanes(before).zip(lanes(after)) {
        let reason = first_reason(&after.vectorise.verdict).filter(|_| is == SCALAR);
        changes.push(VerdictChange {
            reason,
            ..change("vectorised", &was, &is)
        });
    }
    let (aliasing, overlaps) = (aliasing(before, after), before.overlaps.zip(after.overlaps));
    for (analysis, verdict) in after.verdicts(analyses) {
        let Some(earlier) = before.verdict(analysis.name) else {
            continue;
        };
        let mut change = change(
            analysis.name,
            word(before, analysis, earlier),
            word(after, analysis, verdict),
        );
        // The reasons beside a yes say why it does not pay.
        change.reason = first_reason(verdict).filter(|_| change.after != YES);
        // Versioning only wins back what aliasing loses, so less need of it is a gain.
        match aliasing {
            Ordering::Less if analysis.name == "version" => change.regression = false,
            Ordering::Greater if analysis.name == "version" => {
                change.regression |= overlaps.is_none()
            }
            _ => {}
        }
        changes.push(change);
    }
    changes.extend(overlaps.map(|(was, is)| VerdictChange {
        regression: is > was,
        ..change("overlaps", &was.to_string(), &is.to_string())
    }));
    changes.retain(|change| change.before != change.after);
    changes
}

/// The loops of a function are matched by id, and else in order at each depth. Nothing is known of
/// a function that either side skipped.
pub fn compare(old: &[Outline], new: &[Outline], analyses: &[Declared]) -> Vec<VerdictChange> {
    let mut changes = Vec::new();
    for (before, after) in pairing::functions(&Vec::from_iter(old), &Vec::from_iter(new)) {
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
                (Some(before), Some(after)) => {
                    changes.extend(compare_loops(name, before, after, analyses))
                }
                (Some(gone), None) => changes.push(change(gone, name, "loop", "present", "absent")),
                (None, came) => {
                    changes.extend(came.map(|came| change(came, name, "loop", "absent", "present")))
                }
            }
        }
    }
    changes
}
