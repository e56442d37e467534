//! What an editor shows for a loop.

use super::sentences;
use crate::model::{Loop, Reason};

const LONGEST_HINT_COUNT: usize = 24;
const REASONS_PER_ANALYSIS: usize = 4;

/// Each rewrite that pays, as a sentence.
pub fn gains(facts: &Loop) -> Vec<String> {
    let paying = facts
        .rewrites()
        .into_iter()
        .filter(|(_, verdict)| verdict.profitable);
    paying
        .map(|(rewrite, _)| format!("{rewrite} pays: {}", sentences::plan(facts, rewrite)))
        .collect()
}

/// A few words for the end of the loop's first line.
pub fn hint(facts: &Loop) -> String {
    let count = sentences::iterations(facts, LONGEST_HINT_COUNT);
    let mut parts = vec![count.unwrap_or("counted".to_owned())];
    parts.extend(
        (facts.perfect_depth > 1).then(|| format!("perfect nest of {}", facts.perfect_depth)),
    );
    parts.extend(facts.scop.verdict.legal.then(|| "SCoP".to_owned()));
    let paying = facts
        .rewrites()
        .into_iter()
        .filter(|(_, verdict)| verdict.profitable);
    parts.extend(paying.map(|(rewrite, _)| format!("{rewrite} pays")));
    parts.join(", ")
}

/// The loop's entry, as plain text: names from the source must not be read as markup.
pub fn hover(function: &str, facts: &Loop) -> String {
    let count = sentences::iterations(facts, usize::MAX).unwrap_or_default();
    let mut lines = vec![format!(
        "Loop in {function}, depth {}, {count}",
        facts.depth
    )];
    let mut section = |title: String, reasons: &[Reason]| {
        lines.push(title);
        for reason in reasons.iter().take(REASONS_PER_ANALYSIS) {
            lines.push(format!("  [{}] {}", reason.code, reason.message));
            lines.extend(reason.help.iter().map(|help| format!("    help: {help}")));
        }
        lines.extend(
            (reasons.len() > REASONS_PER_ANALYSIS)
                .then(|| format!("  and {} more", reasons.len() - REASONS_PER_ANALYSIS)),
        );
    };
    for (rewrite, verdict) in facts.rewrites() {
        match verdict.outcome {
            "pays" => section(
                format!("{rewrite}: pays; {}", sentences::plan(facts, rewrite)),
                &[],
            ),
            "nothing-to-do" => section(format!("{rewrite}: nothing to do"), &[]),
            outcome => section(format!("{rewrite}: {outcome}"), &verdict.reasons),
        }
    }
    let yes_or_no = |holds| if holds { "yes" } else { "no" };
    if facts.nest.depth > 1 {
        section(
            format!("perfect nest: {}", yes_or_no(facts.perfect)),
            &facts.nest.reasons,
        );
    }
    section(
        format!("SCoP: {}", yes_or_no(facts.scop.verdict.legal)),
        &facts.scop.verdict.reasons,
    );
    lines.join("\n")
}
