//! The entry of `--full`.

use super::Writer;
use crate::format::sentences;
use crate::format::style::{GOOD, STRONG};
use crate::model::{Loop, Scop};
use std::io;

impl Writer<'_> {
    /// Every verdict, with every reason.
    pub fn in_full(&mut self) -> io::Result<()> {
        let facts = self.facts;
        self.title(usize::MAX)?;
        self.point_at(None, "", "")?;
        self.strides(usize::MAX)?;
        for (analysis, verdict) in facts.verdicts(self.analyses) {
            self.verdict(analysis, verdict, usize::MAX)?;
            for note in &verdict.notes {
                self.note(STRONG, "  note", &note.message)?;
            }
            if analysis.name == "scop" {
                self.scop()?;
            }
        }
        self.after_rewrite()
    }

    /// The model, under the first loop of its SCoP.
    fn scop(&mut self) -> io::Result<()> {
        let (function, facts) = (self.entry.0[0].function, self.facts);
        let Some(scop) = function
            .scops
            .iter()
            .find(|scop| Some(&scop.entry) == facts.scop.entry.as_ref())
        else {
            return Ok(());
        };
        let first = function
            .loops
            .iter()
            .find(|each| Some(&each.header) == scop.loops.first());
        let is_other = |first: &&Loop| {
            first.location != facts.location
                || facts.location.is_none() && first.header != facts.header
        };
        match first.filter(is_other) {
            Some(first) => {
                let start =
                    (first.location.as_ref()).map_or(format!("%{}", first.header), |at| at.short());
                self.note(GOOD, "SCoP", &format!("part of the one at {start}"))
            }
            None => self.model(scop),
        }
    }

    fn model(&mut self, scop: &Scop) -> io::Result<()> {
        self.note(GOOD, "SCoP", &sentences::model(scop, usize::MAX))?;
        for assumption in &scop.assumptions {
            self.note(STRONG, "SCoP assumes", &assumption.message)?;
        }
        for parameter in scop.parameters.iter().filter(|each| each.id != each.name) {
            self.note(
                STRONG,
                "parameter",
                &format!("{} is {}", parameter.id, parameter.name),
            )?;
        }
        for statement in scop
            .statements
            .iter()
            .filter(|each| !each.accesses.is_empty())
        {
            let label = if statement.exact {
                "domain"
            } else {
                "domain, at most"
            };
            self.note(STRONG, label, &statement.domain)?;
            for access in &statement.accesses {
                self.note(STRONG, &format!("  {}", access.mode), &access.relation)?;
            }
        }
        self.note(STRONG, "schedule", &scop.schedule)?;
        self.note(STRONG, "context", &scop.context)
    }
}
