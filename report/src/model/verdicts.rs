//! What each analysis says to a loop, and why.

use super::build::Subject;
use super::{Conflict, Mention, Peeling, Predication, Reason, ScopVerdict, Verdict, Versioning};
use crate::rows::relations;
use loopfacts_datalog::Cell;
use loopfacts_rules::Analysis;
use rustc_hash::FxHashMap;
use std::sync::Arc;

relations! {
    VerdictRows {
        reason: 4,
        blocker: 4,
        blocker_other: 5,
        outcome: 3,
        legal: 2,
        profitable: 2,
        in_scop: 2,
        profitable_scop: 1,
        overlap_check: 3,
        version_root: 2,
        ruled_out: 3,
        freed_access: 2,
        removable_check: 4,
        widened_test: 5,
        can_peel: 3,
        peeled_choice: 5,
    }
}

const OUTCOMES: [&str; 5] = [
    "pays",
    "unprofitable",
    "nothing-to-do",
    "illegal",
    "unsupported",
];

pub(super) struct Verdicts {
    rows: VerdictRows,
    /// By code: the code, class, message and help.
    wording: FxHashMap<Cell, [Arc<str>; 4]>,
}

/// A message with its two ends named. Braces in the names stay as they are.
pub fn filled(template: &str, culprit: &str, other: &str) -> String {
    // A phrase needs commas where a name does not: "the bound, the load %4, may be written".
    let template = match culprit.starts_with("the ") && template.contains("the bound {culprit} ") {
        true => &template.replace("the bound {culprit} ", "the bound, {culprit}, "),
        false => template,
    };
    let mut message = String::with_capacity(template.len() + culprit.len() + other.len());
    let mut parts = template.split('{');
    message.extend(parts.next());
    for part in parts {
        message.extend(match part.split_once('}') {
            Some(("culprit", rest)) => [culprit, rest],
            Some(("other", rest)) => [other, rest],
            _ => ["{", part],
        });
    }
    message
}

impl Verdicts {
    pub const RELATIONS: &[&str] = VerdictRows::NAMES;

    pub fn read(analysis: &Analysis) -> Self {
        let rows = VerdictRows::read(analysis);
        let texts = |row: &[Cell; 4]| (row[0], row.map(|cell| analysis.text(cell).into()));
        let wording = rows.reason.of([]).iter().map(texts).collect();
        Self { rows, wording }
    }

    /// In the order of their culprits in the function.
    pub fn reasons(&self, subject: &Subject, id: Cell, analysis: &str) -> Vec<Reason> {
        let text = |cell| subject.analysis.text(cell);
        let blockers = self.rows.blocker.of([id]).iter();
        let mut blockers: Vec<_> = blockers.filter(|row| text(row[1]) == analysis).collect();
        blockers.sort_by_key(|row| (row[3], text(row[2])));
        let mut reasons: Vec<_> = blockers
            .into_iter()
            .map(|row| self.reason(subject, *row))
            .collect();
        reasons.dedup_by(|a, b| a.message == b.message && a.location == b.location);
        reasons
    }

    fn reason(&self, subject: &Subject, blocker: [Cell; 4]) -> Reason {
        let [id, _, code, culprit] = blocker;
        // Edited rules may block with a code that they do not describe.
        let [code, class, template, help] = self.wording.get(&code).cloned().unwrap_or_else(|| {
            [
                subject.analysis.text(code),
                "unsupported",
                "blocked by {culprit}",
                "",
            ]
            .map(Arc::from)
        });
        let mention = |thing| match subject.names.mention(thing) {
            itself if thing == id => Mention::new("the loop", itself.location),
            other => other,
        };
        let other = self
            .rows
            .blocker_other
            .get(blocker)
            .filter(|&other| other != culprit);
        let of_whole_loop = culprit == id;
        let (culprit, other) = (mention(culprit), other.map(mention));
        let message = filled(
            &template,
            &culprit.name,
            &other.as_ref().unwrap_or(&culprit).name,
        );
        let other_location = other.and_then(|other| other.location);
        let location = culprit.location.or_else(|| other_location.clone());
        Reason {
            code,
            class,
            message,
            location: location.or_else(|| subject.names.location(id)),
            other_location,
            help: Some(help).filter(|help| !help.is_empty()),
            of_whole_loop,
        }
    }

    pub fn outcome(&self, subject: &Subject, id: Cell, analysis: &str) -> &'static str {
        let text = |cell| subject.analysis.text(cell);
        let row = (self.rows.outcome.of([id]).iter()).find(|row| text(row[1]) == analysis);
        // Edited rules may give another word, or none.
        let known = |row: &[Cell; 3]| OUTCOMES.into_iter().find(|&word| word == text(row[2]));
        row.and_then(known).unwrap_or("unsupported")
    }

    fn verdict(&self, subject: &Subject, id: Cell, rewrite: &str) -> Verdict {
        let among = |rows: &[[Cell; 2]]| {
            rows.iter()
                .any(|row| subject.analysis.text(row[1]) == rewrite)
        };
        Verdict {
            legal: among(self.rows.legal.of([id])),
            profitable: among(self.rows.profitable.of([id])),
            outcome: self.outcome(subject, id, rewrite),
            reasons: self.reasons(subject, id, rewrite),
        }
    }

    pub fn scop(&self, subject: &Subject, id: Cell) -> ScopVerdict {
        let scop = self.rows.in_scop.get([id]);
        let verdict = Verdict {
            legal: scop.is_some(),
            profitable: scop.is_some_and(|scop| self.rows.profitable_scop.has([scop])),
            outcome: self.outcome(subject, id, "scop"),
            reasons: self.reasons(subject, id, "scop"),
        };
        ScopVerdict {
            verdict,
            entry: scop.map(|scop| subject.ir(scop)),
        }
    }

    pub fn versioning(&self, subject: &Subject, id: Cell) -> Versioning {
        let (rows, verdict) = (&self.rows, self.verdict(subject, id, "version"));
        if !verdict.legal {
            return Versioning {
                verdict,
                checks: 0,
                before: None,
                conflicts: Vec::new(),
            };
        }
        let conflict = |writer| {
            let mut others = rows.ruled_out.all([id, writer]);
            others.sort_by_key(|&other| !rows.freed_access.has([id, other]));
            Conflict {
                writer: subject.names.mention(writer),
                others: mentions(subject, others),
            }
        };
        let name = |root| subject.names.loop_name(root);
        Versioning {
            verdict,
            checks: rows.overlap_check.of([id]).len(),
            before: rows.version_root.get([id]).map(name),
            conflicts: rows.ruled_out.all([id]).into_iter().map(conflict).collect(),
        }
    }

    pub fn predication(&self, subject: &Subject, id: Cell) -> Predication {
        let verdict = self.verdict(subject, id, "predicate");
        let mut checks = self.rows.removable_check.all([id]);
        checks.extend(self.rows.widened_test.of([id]).iter().map(|row| row[2]));
        checks.sort_unstable();
        checks.dedup();
        checks.retain(|_| verdict.legal);
        Predication {
            verdict,
            checks: mentions(subject, checks),
        }
    }

    pub fn peeling(&self, subject: &Subject, id: Cell) -> Peeling {
        let verdict = self.verdict(subject, id, "peel");
        let [_, first, last] = self
            .rows
            .can_peel
            .of([id])
            .first()
            .copied()
            .unwrap_or_default();
        let mut tests = self.rows.peeled_choice.all([id]);
        tests.retain(|_| verdict.legal);
        Peeling {
            verdict,
            first,
            last,
            tests: mentions(subject, tests),
        }
    }
}

fn mentions(subject: &Subject, things: Vec<Cell>) -> Vec<Mention> {
    things
        .into_iter()
        .map(|thing| subject.names.mention(thing))
        .collect()
}
