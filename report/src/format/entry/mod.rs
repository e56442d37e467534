//! One loop's entry in the text report: the parts that its brief and its full form share.

mod brief;
mod full;

use super::entries::{Entry, Instance};
use super::style::{BAD, FAINT, GOOD, MARGIN, NOTABLE, STRONG, loop_place};
use super::{sentences, snippet};
use crate::model::{Declared, Location, Loop, Reason, Verdict};
use anstyle::Style;
use loopfacts_names::{Sources, listed, printable};
use rustc_hash::FxHashSet;
use std::io::{self, Write};

pub(super) struct Writer<'a> {
    out: &'a mut dyn Write,
    sources: &'a Sources,
    entry: &'a Entry<'a>,
    analyses: &'a [Declared],
    /// The copy that speaks for all.
    facts: &'a Loop,
    margin: usize,
}

/// The reasons, with those that settle the outcome first.
fn gravest(verdict: &Verdict) -> Vec<&Reason> {
    let mut reasons = Vec::from_iter(&verdict.reasons);
    reasons.sort_by_key(|reason| &*reason.class != verdict.outcome);
    reasons
}

impl<'a> Writer<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        sources: &'a Sources,
        entry: &'a Entry<'a>,
        analyses: &'a [Declared],
    ) -> Self {
        let facts = entry.0[0].facts;
        let line = facts.location.as_ref().map_or(0, |at| at.line);
        // Leaves room for a quoted line that is further down.
        let margin = line.saturating_add(50).ilog10() as usize + 1;
        Self {
            out,
            sources,
            entry,
            analyses,
            facts,
            margin,
        }
    }

    fn note(&mut self, style: Style, label: &str, text: &str) -> io::Result<()> {
        let (margin, label, text) = (self.margin, printable(label), printable(text));
        writeln!(
            self.out,
            "{:margin$} {MARGIN}={MARGIN:#} {style}{label}:{style:#} {text}",
            ""
        )
    }

    fn title(&mut self, longest_count: usize) -> io::Result<()> {
        let Instance {
            module,
            function,
            facts,
        } = self.entry.0[0];
        let mut place = loop_place(facts.location.as_ref(), &facts.header);
        if facts.location.is_none() {
            place = format!("{} {place}", module.path.display());
        }
        let functions = self
            .entry
            .0
            .iter()
            .map(|copy| copy.function.demangled.as_str());
        let mut about = vec![match self.entry.0.len() {
            1 => format!("in {}", function.demangled),
            copies => format!("{copies} copies in {}", listed(functions, 2)),
        }];
        if let Some((own, total)) = (self.entry.sum(|facts| facts.time_share))
            .zip(self.entry.sum(|facts| facts.total_time_share))
        {
            let inner = if total > own {
                format!(" ({} with its inner loops)", sentences::percent(total))
            } else {
                String::new()
            };
            about.push(format!("{} of samples{inner}", sentences::percent(own)));
        }
        about.push(
            sentences::iterations(facts, longest_count)
                .unwrap_or("counted before it starts".into()),
        );
        let is_vectorised = |copy: &Loop| copy.vectorise.observed.flatten().is_some();
        let share = if is_vectorised(facts) {
            self.share(is_vectorised)
        } else {
            String::new()
        };
        about.extend(
            sentences::vectorisation(facts)
                .map(|words| words + &share)
                .or((facts.nest.depth > 1).then(|| "outer loop".into())),
        );
        writeln!(
            self.out,
            "{STRONG}{}{STRONG:#}  {}",
            printable(&place),
            printable(&about.join(", "))
        )
    }

    /// Quotes the loop's first line, and `at` with the message under it. A message that cannot be
    /// placed so gets a line of its own, under `label`.
    fn point_at(&mut self, at: Option<&Location>, message: &str, label: &str) -> io::Result<()> {
        let start = self.facts.location.as_ref();
        let near = at.filter(|at| start.is_some_and(|start| start.path == at.path));
        if let Some(start) = start.filter(|start| near.is_none_or(|at| at.line != start.line)) {
            snippet::quote(self.out, self.sources, start, self.margin, None)?;
        }
        match near {
            Some(at) if snippet::quote(self.out, self.sources, at, self.margin, Some(message))? => {
                Ok(())
            }
            _ if message.is_empty() => Ok(()),
            _ => self.note(
                NOTABLE,
                label,
                &format!(
                    "{message}{}",
                    at.map_or(String::new(), |at| format!(" ({at})"))
                ),
            ),
        }
    }

    fn strides(&mut self, most: usize) -> io::Result<()> {
        let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
        for stride in (self.facts.strides.iter()).filter(|_| self.facts.nest.depth <= 1) {
            let bytes = match stride.bytes.as_deref() {
                Some("0") if most != usize::MAX => continue,
                Some(bytes) if sentences::is_unnamed(bytes) => "fixed at run time",
                bytes => bytes.unwrap_or("irregular"),
            };
            let name = stride.access.name.trim_start_matches("the store to ");
            match groups.iter_mut().find(|group| group.0 == bytes) {
                Some(group) => group.1.push(name),
                None => groups.push((bytes, vec![name])),
            }
        }
        let told = (groups.into_iter().take(most))
            .map(|(bytes, names)| format!("{bytes} for {}", listed(names, most)));
        match Vec::from_iter(told).join("; ") {
            none if none.is_empty() => Ok(()),
            strides => self.note(FAINT, "strides in bytes", &strides),
        }
    }

    fn after_rewrite(&mut self) -> io::Result<()> {
        match self.facts.vectorise.observed_after_rewrite {
            Some(observed) => self.note(
                if observed.is_some() { GOOD } else { FAINT },
                "once rewritten",
                &sentences::vectors(observed),
            ),
            None => Ok(()),
        }
    }

    /// Nothing if all copies agree.
    fn share(&self, holds: impl Fn(&Loop) -> bool) -> String {
        let copies = &self.entry.0;
        match copies.iter().filter(|copy| holds(copy.facts)).count() {
            all if all == copies.len() => String::new(),
            some => format!(" in {some} of {} copies", copies.len()),
        }
    }

    fn verdict(
        &mut self,
        analysis: &Declared,
        verdict: &Verdict,
        most_reasons: usize,
    ) -> io::Result<()> {
        let style = match verdict.outcome {
            "pays" => GOOD,
            "illegal" => BAD,
            "nothing-to-do" => FAINT,
            _ => NOTABLE,
        };
        let share = self.share(|copy| {
            copy.verdict(analysis.name)
                .is_some_and(|each| each.outcome == verdict.outcome)
        });
        let summary = verdict
            .summary
            .as_ref()
            .map_or(String::new(), |summary| format!("; {summary}"));
        self.note(
            style,
            analysis.name,
            &format!("{}{share}{summary}", sentences::outcome(analysis, verdict)),
        )?;
        let mut helped = FxHashSet::default();
        for reason in gravest(verdict).into_iter().take(most_reasons) {
            self.note(
                style,
                &format!("  [{}]", reason.code),
                &format!("{}{}", reason.message, self.places(reason)),
            )?;
            if let Some(help) = reason.help.as_deref().filter(|&help| helped.insert(help)) {
                self.note(STRONG, "  help", help)?;
            }
        }
        Ok(())
    }

    /// Without its file, if that is the loop's.
    fn place(&self, at: &Location) -> String {
        match &self.facts.location {
            Some(start) if start.file != at.file => at.to_string(),
            _ => at.short(),
        }
    }

    /// The positions of a reason's two ends, where its message does not give them.
    fn places(&self, reason: &Reason) -> String {
        let own = reason.location.iter().filter(|_| !reason.of_whole_loop);
        let mut places = Vec::from_iter(own.chain(&reason.other_location).map(|at| self.place(at)));
        places.retain(|place| !reason.message.contains(&format!("at {place}")));
        places.dedup();
        if places.is_empty() {
            String::new()
        } else {
            format!(" ({})", places.join(", "))
        }
    }
}
