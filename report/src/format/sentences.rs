//! What the text and SARIF reports say about a rewrite or a SCoP.

use super::changes::{before, ends};
use super::{counted, listed};
use crate::model::{Array, Conflict, Loop, Mention, Scop};

const NAMES_IN_A_LIST: usize = 3;

fn names(mentions: &[Mention]) -> String {
    listed(
        mentions.iter().map(|mention| &*mention.name),
        NAMES_IN_A_LIST,
    )
}

/// The trip count, unless it is longer than `longest`.
pub(super) fn iterations(facts: &Loop, longest: usize) -> Option<String> {
    match facts.trip_count.as_deref() {
        Some("1") => Some("1 iteration".to_owned()),
        Some(count) => (count.len() <= longest).then(|| format!("{count} iterations")),
        None => Some("no exact count".to_owned()),
    }
}

/// What a legal rewrite would do.
pub fn plan(facts: &Loop, rewrite: &str) -> String {
    let Loop {
        version,
        predicate,
        peel,
        ..
    } = facts;
    match rewrite {
        "version" => {
            let place = version
                .before
                .as_ref()
                .map_or("before the loop".into(), before);
            format!("{} {place}", counted(version.checks, "overlap check"))
        }
        "predicate" => {
            let lines = predicate
                .checks
                .iter()
                .filter_map(|check| check.location.as_ref());
            let lines: Vec<String> = lines.map(|at| at.short()).collect();
            let places = listed(lines.iter().map(String::as_str), NAMES_IN_A_LIST);
            let at = if places.is_empty() { "" } else { " at " };
            format!(
                "one test before the loop replaces {}{at}{places}",
                counted(predicate.checks.len(), "check")
            )
        }
        _ => format!(
            "taking off {} settles {}",
            ends(peel.first, peel.last),
            names(&peel.tests)
        ),
    }
}

/// Completes a sentence that starts with the writer.
pub(super) fn overwrites(conflict: &Conflict) -> String {
    let are_places = conflict
        .others
        .iter()
        .all(|other| other.name.starts_with('`'));
    let verb = if are_places { "overwrite" } else { "overlap" };
    format!("may {verb} {}", names(&conflict.others))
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
pub(super) fn model(scop: &Scop, most: usize) -> String {
    let parameters = listed(scop.parameters.iter().map(|each| each.name.as_str()), most);
    let shapes: Vec<String> = scop.arrays.iter().map(shape).collect();
    let arrays = listed(shapes.iter().map(String::as_str), most);
    let mut parts = vec![counted(scop.loops.len(), "loop")];
    parts.extend((!parameters.is_empty()).then(|| format!("parameters {parameters}")));
    parts.extend((!arrays.is_empty()).then(|| format!("arrays {arrays}")));
    parts.join("; ")
}
