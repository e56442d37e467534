//! What the built-in rewrites would do to a loop, as numbers and lists for programs to read.

use super::records::{Conflict, Loop};
use super::subject::Subject;
use loopfacts_datalog::Cell;
use loopfacts_rules::tables;

tables! {
    pub(super) Rewrites { overlap_check, version_root, ruled_out, freed_access, replaced_check, can_peel, peeled_choice }
}

impl Rewrites<'_> {
    pub fn fill(
        &self,
        subject: &Subject,
        id: Cell,
        Loop {
            version,
            predicate,
            peel,
            ..
        }: &mut Loop,
    ) {
        let conflict = |writer| {
            let mut others = self.ruled_out.column([id, writer], |row| row.other);
            others.sort_by_key(|&other| !self.freed_access.has([id, other]));
            Conflict {
                writer: subject.names.mention(writer),
                others: subject.mentions(others),
            }
        };
        if version.verdict.legal {
            version.checks = self.overlap_check.of([id]).len();
            version.before = self
                .version_root
                .get([id])
                .map(|row| subject.names.loop_name(row.root));
            version.conflicts = Vec::from_iter(
                self.ruled_out
                    .column([id], |row| row.writer)
                    .into_iter()
                    .map(conflict),
            );
        }
        predicate.checks = subject.mentions(self.replaced_check.column([id], |row| row.check));
        (peel.first, peel.last) = self
            .can_peel
            .get([id])
            .map_or((0, 0), |row| (row.first, row.last));
        peel.tests = subject.mentions(self.peeled_choice.column([id], |row| row.test));
    }
}
