//! What an editor shows for a loop.

use super::sentences;
use crate::model::{Declared, Loop};

const LONGEST_HINT_COUNT: usize = 24;
const REASONS_PER_ANALYSIS: usize = 4;

/// Each rewrite that pays, as a sentence.
pub fn gains(facts: &Loop, analyses: &[Declared]) -> Vec<String> {
    (facts
        .gains(analyses)
        .map(|(analysis, verdict)| sentences::gain(analysis, verdict)))
    .collect()
}

/// A few words for the end of the loop's first line.
pub fn hint(facts: &Loop, analyses: &[Declared]) -> String {
    let count = sentences::iterations(facts, LONGEST_HINT_COUNT);
    let mut parts = vec![count.unwrap_or("counted".to_owned())];
    parts.extend(sentences::vectorisation(facts));
    let is_yes = |(analysis, verdict): &(&Declared, &crate::model::Verdict)| {
        !analysis.is_rewrite
            && analysis.name != "vectorise"
            && matches!(verdict.outcome, "pays" | "unprofitable")
    };
    parts.extend(
        facts
            .verdicts(analyses)
            .filter(is_yes)
            .map(
                |(analysis, _)| match analysis.heading.get(1..) == analysis.name.get(1..) {
                    true => analysis.name.to_owned(),
                    false => analysis.heading.to_owned(),
                },
            ),
    );
    parts.extend(
        facts
            .gains(analyses)
            .map(|(analysis, _)| format!("{} pays", analysis.name)),
    );
    parts.join(", ")
}

/// The loop's entry, as plain text: names from the source must not be read as markup.
pub fn hover(function: &str, facts: &Loop, analyses: &[Declared]) -> String {
    let count = sentences::iterations(facts, usize::MAX).unwrap_or("counted".to_owned());
    let mut lines = vec![format!(
        "Loop in {function}, depth {}, {count}",
        facts.depth
    )];
    for (analysis, verdict) in facts.verdicts(analyses) {
        lines.push(format!(
            "{}: {}",
            analysis.name,
            sentences::verdict(analysis, verdict)
        ));
        let reasons = if verdict.outcome == "nothing-to-do" {
            &[]
        } else {
            &verdict.reasons[..]
        };
        for reason in reasons.iter().take(REASONS_PER_ANALYSIS) {
            lines.push(format!("  [{}] {}", reason.code, reason.message));
            lines.extend(reason.help.iter().map(|help| format!("    help: {help}")));
        }
        if let more @ 1.. = reasons.len().saturating_sub(REASONS_PER_ANALYSIS) {
            lines.push(format!("  and {more} more"));
        }
    }
    lines.join("\n")
}
