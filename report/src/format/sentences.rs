//! Phrases about a loop that several formats share.

use crate::model::{Array, Declared, Loop, Scop, Vectors, Verdict};
use loopfacts_names::{Language, counted, listed};

/// Whether the formula has a value for which the source has no name.
pub(crate) fn is_unnamed(formula: &str) -> bool {
    formula.contains('@')
}

/// The trip count, unless it is longer than `longest` or is not in the source's terms.
pub(crate) fn iterations(facts: &Loop, longest: usize) -> Option<String> {
    match facts.trip_count.as_deref() {
        Some("1") => Some("1 iteration".to_owned()),
        Some(count) => {
            (count.len() <= longest && !is_unnamed(count)).then(|| format!("{count} iterations"))
        }
        None => Some("no exact count".to_owned()),
    }
}

/// Such as "38%" and "0.4%".
pub(crate) fn percent(share: f64) -> String {
    let digits = usize::from(share < 0.1);
    format!("{:.digits$}%", 100.0 * share)
}

pub(crate) fn vectors(observed: Option<Vectors>) -> String {
    match observed {
        Some(Vectors {
            width,
            interleave: 1,
        }) => format!("vectorised ({width} lanes)"),
        Some(Vectors { width, interleave }) => format!("vectorised ({width} lanes × {interleave})"),
        None => "scalar".into(),
    }
}

/// What the optimiser did, or else what the rules allow. Nothing for an outer loop, or in a shader.
pub(crate) fn vectorisation(facts: &Loop) -> Option<String> {
    let verdict = &facts.vectorise.verdict;
    let has = |code| verdict.reasons.iter().any(|reason| &*reason.code == code);
    match facts.vectorise.observed {
        Some(Some(observed)) => Some(vectors(Some(observed))),
        _ if facts.nest.depth > 1 || facts.language == Some(Language::Glsl) => None,
        _ if has("loop-replaced") => Some("optimised away".into()),
        _ if has("uses-vectors") => Some("written with vectors".into()),
        Some(None) => Some(vectors(None)),
        None if verdict.legal => Some("vectorisable".into()),
        None => {
            matches!(verdict.outcome, "illegal" | "unsupported").then(|| "not vectorisable".into())
        }
    }
}

/// An outcome in words.
pub(crate) fn outcome(analysis: &Declared, verdict: &Verdict) -> &'static str {
    match (verdict.outcome, analysis.is_rewrite) {
        ("pays", true) => "pays",
        ("pays", false) => "yes",
        ("unprofitable", true) => "does not pay",
        ("unprofitable", false) => "yes, but it does not pay",
        ("nothing-to-do", _) => "nothing to do",
        ("illegal", true) => "illegal",
        (_, true) => "not supported",
        (_, false) => "no",
    }
}

/// The outcome, and what a yes consists of.
pub(crate) fn verdict(analysis: &Declared, verdict: &Verdict) -> String {
    match &verdict.summary {
        Some(summary) if verdict.profitable => format!("{}; {summary}", outcome(analysis, verdict)),
        _ => outcome(analysis, verdict).to_owned(),
    }
}

/// Of a rewrite that pays.
pub(crate) fn gain(analysis: &Declared, verdict: &Verdict) -> String {
    let summary = verdict
        .summary
        .as_ref()
        .map_or(String::new(), |summary| format!(": {summary}"));
    format!("{} pays{summary}", analysis.name)
}

/// Such as `A[*][n]`.
fn shape(array: &Array) -> String {
    let sizes = array
        .sizes
        .iter()
        .map(|size| format!("[{}]", size.as_deref().unwrap_or("*")));
    format!("{}{}", array.name, sizes.collect::<String>())
}

/// Its parameters and arrays.
pub(crate) fn model(scop: &Scop, most: usize) -> String {
    let parameters = listed(scop.parameters.iter().map(|each| each.name.as_str()), most);
    let shapes: Vec<String> = scop.arrays.iter().map(shape).collect();
    let arrays = listed(shapes.iter().map(String::as_str), most);
    let mut parts = vec![counted(scop.loops.len(), "loop")];
    parts.extend((!parameters.is_empty()).then(|| format!("parameters {parameters}")));
    parts.extend((!arrays.is_empty()).then(|| format!("arrays {arrays}")));
    parts.join("; ")
}
