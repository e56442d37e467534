//! What an analysis says to a loop, and why. Nothing here knows one analysis from another.

use super::records::{Note, Reason, Verdict};
use super::subject::{Subject, filled};
use loopfacts_datalog::Cell;
use loopfacts_names::{Language, Mention, listed};
use loopfacts_rules::rows::{self, Blocker};
use loopfacts_rules::{lasting, tables};

const NAMES_IN_A_LIST: usize = 3;

tables! {
    pub(super) Verdicts {
        outcome, accepted, pays, blocker, blocker_other, blocker_detail, reason, language_help, reason_priority,
        verdict_summary, verdict_note, verdict_note_other,
    }
}

fn names(mentions: &[Mention]) -> String {
    listed(
        mentions.iter().map(|mention| &*mention.name),
        NAMES_IN_A_LIST,
    )
}

impl Verdicts<'_> {
    pub fn verdict(
        &self,
        subject: &Subject,
        id: Cell,
        analysis: &str,
        language: Option<Language>,
    ) -> Verdict {
        let outcome = self
            .outcome
            .of([id])
            .iter()
            .find(|row| row.analysis == analysis);
        let mut blockers = Vec::from_iter(
            self.blocker
                .of([id])
                .iter()
                .filter(|row| row.analysis == analysis),
        );
        let priority = |code| {
            let all = self.reason_priority.all();
            let at = all.partition_point(|row| row.code < code);
            (all.get(at).filter(|row| row.code == code)).map_or(0, |row| row.priority)
        };
        blockers.sort_by_cached_key(|row| {
            (
                std::cmp::Reverse(priority(row.reason)),
                row.culprit,
                row.reason,
            )
        });
        let mut reasons = Vec::from_iter(
            blockers
                .into_iter()
                .map(|row| self.reason(subject, row, language)),
        );
        reasons.dedup_by(|a, b| a.message == b.message && a.location == b.location);
        let mut noted = Vec::from_iter(
            self.verdict_note
                .of([id])
                .iter()
                .filter(|row| row.analysis == analysis),
        );
        noted.sort_by_key(|row| row.thing);
        let summary = self
            .verdict_summary
            .of([id])
            .iter()
            .find(|row| row.analysis == analysis);
        let things = || subject.mentions(noted.iter().map(|row| row.thing));
        Verdict {
            legal: self
                .accepted
                .of([id])
                .iter()
                .any(|row| row.analysis == analysis),
            profitable: self
                .pays
                .of([id])
                .iter()
                .any(|row| row.analysis == analysis),
            outcome: lasting(outcome.map_or("unsupported", |row| row.word)),
            reasons,
            summary: summary.map(|row| summarise(subject, row, &things())),
            notes: noted.iter().map(|row| self.note(subject, row)).collect(),
        }
    }

    fn note(&self, subject: &Subject, note: &rows::VerdictNote) -> Note {
        let others = self.verdict_note_other.of([note.r#loop]).iter();
        let others = others.filter(|row| (row.analysis, row.thing) == (note.analysis, note.thing));
        let (culprit, others) = (
            subject.names.mention(note.thing),
            subject.mentions(others.map(|row| row.other)),
        );
        let message = filled(note.message, |name| match name {
            "culprit" => Some(culprit.name.to_string()),
            "other" => Some(names(&others)),
            _ => None,
        });
        Note {
            message,
            location: culprit.location,
            others,
        }
    }

    fn reason(&self, subject: &Subject, blocker: &Blocker, language: Option<Language>) -> Reason {
        let &Blocker {
            r#loop: id,
            analysis,
            reason: code,
            culprit,
        } = blocker;
        let (all, key) = (self.reason.all(), (analysis, code, culprit));
        // Edited rules may block with a code that they do not describe.
        let wording = all
            .binary_search_by_key(&code, |row| row.code)
            .map(|at| &all[at]);
        let (class, template, help) = wording
            .map_or(("unsupported", "blocked by {culprit}", ""), |row| {
                (row.class, row.message, row.help)
            });
        let mut own_help = self.language_help.all().iter();
        let own_help = own_help
            .find(|row| row.code == code && Some(row.language) == language.map(Language::name));
        let mention = |thing| match subject.names.mention(thing) {
            itself if thing == id => Mention::new("the loop", itself.location),
            other => other,
        };
        let others = self.blocker_other.of([id]);
        let other = others
            .binary_search_by_key(&key, |row| (row.analysis, row.reason, row.culprit))
            .ok();
        let other = other
            .map(|at| others[at].other)
            .filter(|&other| other != culprit)
            .map(mention);
        let (of_whole_loop, culprit) = (culprit == id, mention(culprit));
        let mut details = self.blocker_detail.of([id]).iter();
        let detail = details.find(|row| (row.analysis, row.reason) == (analysis, code));
        let message = filled(template, |name| match name {
            "culprit" => Some(culprit.name.to_string()),
            "other" => Some(other.as_ref().unwrap_or(&culprit).name.to_string()),
            "detail" => detail.map(|row| row.detail.to_owned()),
            _ => None,
        });
        let other_location = other.and_then(|other| other.location);
        let location = culprit.location.or_else(|| other_location.clone());
        Reason {
            code: code.into(),
            class: class.into(),
            message,
            location: location.or_else(|| subject.names.location(id)),
            other_location,
            help: Some(own_help.map_or(help, |row| row.help))
                .filter(|help| !help.is_empty())
                .map(Into::into),
            of_whole_loop,
        }
    }
}

fn summarise(subject: &Subject, summary: &rows::VerdictSummary, things: &[Mention]) -> String {
    filled(summary.message, |name| match name {
        "line" => Some(subject.names.loop_name(summary.thing).start()),
        "names" => Some(names(things)),
        "places" => {
            let places = Vec::from_iter(
                things
                    .iter()
                    .filter_map(|each| Some(each.location.as_ref()?.short())),
            );
            let at = if places.is_empty() { "" } else { " at " };
            Some(format!(
                "{at}{}",
                listed(places.iter().map(String::as_str), NAMES_IN_A_LIST)
            ))
        }
        _ => None,
    })
}
