//! The report for people: one entry for each source loop, likeliest gain first.

use super::entries::{Entry, Instance, ranked};
use super::summary::summary;
use super::{
    BAD, FAINT, GOOD, MARGIN, NOTABLE, STRONG, counted, listed, loop_place, printable, sentences,
    snippet,
};
use crate::model::{Loop, Reason, Report, Scop, Verdict};
use anstyle::Style;
use loopfacts_names::Sources;
use std::io::{self, Write};

/// Without `--full`, an analysis gives this many reasons, and a list this many items.
const SCOP_REASONS: usize = 2;
const LIST_ITEMS: usize = 6;
const LONGEST_COUNT: usize = 60;

pub fn text(out: &mut dyn Write, report: &Report, full: bool) -> io::Result<()> {
    let (entries, sources) = (ranked(report), Sources::default());
    let is_shown =
        |entry: &&Entry| full || !entry.0[0].is_in_library() || entry.0[0].facts.likely_gain > 0;
    let shown: Vec<&Entry> = entries.iter().filter(is_shown).collect();
    for entry in &shown {
        let line = entry.0[0].facts.location.as_ref().map_or(0, |at| at.line);
        // Leaves room for a quoted line that is further down.
        let margin = line.saturating_add(50).ilog10() as usize + 1;
        Writer {
            out,
            sources: &sources,
            entry,
            facts: entry.0[0].facts,
            margin,
            full,
            help: None,
        }
        .entry()?;
    }
    if let hidden @ 1.. = entries.len() - shown.len() {
        writeln!(
            out,
            "--full also shows {} of the standard library.",
            counted(hidden, "loop")
        )?;
    }
    if report.modules.is_empty() {
        Ok(())
    } else {
        summary(out, report, &entries)
    }
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    sources: &'a Sources,
    entry: &'a Entry<'a>,
    /// The copy that speaks for all.
    facts: &'a Loop,
    margin: usize,
    full: bool,
    /// Of the first reason shown that has any.
    help: Option<&'a str>,
}

impl<'a> Writer<'a> {
    fn entry(mut self) -> io::Result<()> {
        self.title()?;
        self.source()?;
        let mut rewrites = self.facts.rewrites();
        rewrites.sort_by_key(|(_, verdict)| !verdict.profitable);
        for (rewrite, verdict) in rewrites {
            self.rewrite(rewrite, verdict)?;
        }
        self.nest()?;
        self.scop()?;
        let idle = rewrites
            .iter()
            .filter(|(_, verdict)| verdict.outcome == "nothing-to-do");
        let idle: Vec<&str> = idle.map(|(rewrite, _)| *rewrite).collect();
        if !idle.is_empty() && !self.full {
            self.note(FAINT, "nothing to do", &idle.join(", "))?;
        }
        if let Some(help) = self.help {
            self.note(STRONG, "help", help)?;
        }
        writeln!(self.out)
    }

    fn note(&mut self, style: Style, label: &str, text: &str) -> io::Result<()> {
        let (margin, label, text) = (self.margin, printable(label), printable(text));
        writeln!(
            self.out,
            "{:margin$} {MARGIN}={MARGIN:#} {style}{label}:{style:#} {text}",
            ""
        )
    }

    fn title(&mut self) -> io::Result<()> {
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
        let mut about = match self.entry.0.len() {
            1 => format!("in {}", function.demangled),
            copies => format!("{copies} copies in {}", listed(functions, 2)),
        };
        about += &format!(", depth {}, ", facts.depth);
        let count =
            sentences::iterations(facts, if self.full { usize::MAX } else { LONGEST_COUNT });
        about += count.as_deref().unwrap_or("counted before it starts");
        writeln!(
            self.out,
            "{STRONG}{}{STRONG:#}  {}",
            printable(&place),
            printable(&about)
        )
    }

    /// The loop's first line, and the store that stands most in its way.
    fn source(&mut self) -> io::Result<()> {
        let start = self.facts.location.as_ref();
        let conflicts = self.facts.version.conflicts.iter();
        let conflict = conflicts.rev().max_by_key(|conflict| conflict.others.len());
        let writer = conflict.and_then(|conflict| conflict.writer.location.as_ref());
        let writer = writer.filter(|at| start.is_some_and(|start| start.path == at.path));
        if let Some(start) = start.filter(|start| writer.is_none_or(|at| at.line != start.line)) {
            snippet::quote(self.out, self.sources, start, self.margin, None)?;
        }
        let Some(conflict) = conflict else {
            return Ok(());
        };
        let effect = sentences::overwrites(conflict);
        let label = format!("this write {effect}");
        match writer {
            Some(at) if snippet::quote(self.out, self.sources, at, self.margin, Some(&label))? => {
                Ok(())
            }
            _ => self.note(
                NOTABLE,
                "conflict",
                &format!("{} {effect}", conflict.writer.name),
            ),
        }
    }

    fn rewrite(&mut self, rewrite: &str, verdict: &'a Verdict) -> io::Result<()> {
        let is_outer = verdict
            .reasons
            .iter()
            .any(|reason| &*reason.code == "not-innermost");
        let (style, words) = match verdict.outcome {
            "pays" => {
                let share = self.share(|copy| {
                    copy.rewrites()
                        .iter()
                        .any(|(name, each)| *name == rewrite && each.profitable)
                });
                let plan = sentences::plan(self.facts, rewrite);
                return self.note(GOOD, rewrite, &format!("pays{share}; {plan}"));
            }
            outcome if !self.full && (is_outer || outcome == "nothing-to-do") => return Ok(()),
            "nothing-to-do" => (FAINT, "has nothing to do"),
            "unprofitable" => (NOTABLE, "does not pay"),
            "illegal" => (BAD, "is illegal"),
            _ => (NOTABLE, "is not supported"),
        };
        self.reasons(
            style,
            &format!("{rewrite} {words}"),
            &verdict.reasons,
            verdict.outcome,
            1,
        )
    }

    /// Nothing if all copies agree.
    fn share(&self, holds: impl Fn(&Loop) -> bool) -> String {
        let copies = &self.entry.0;
        match copies.iter().filter(|copy| holds(copy.facts)).count() {
            all if all == copies.len() => String::new(),
            some => format!(" in {some} of {} copies", copies.len()),
        }
    }

    /// Gives one reason for each of the first `most` codes, starting with those of `class`.
    fn reasons(
        &mut self,
        style: Style,
        label: &str,
        reasons: &'a [Reason],
        class: &str,
        most: usize,
    ) -> io::Result<()> {
        let mut shown: Vec<&Reason> = reasons.iter().collect();
        shown.sort_by_key(|reason| {
            (
                &*reason.class != class,
                !reason.code.starts_with("bound"),
                reason.help.is_none(),
            )
        });
        if !self.full {
            let mut codes = rustc_hash::FxHashSet::default();
            shown.retain(|reason| codes.insert(&reason.code));
            shown.truncate(most);
        }
        let mut helped = rustc_hash::FxHashSet::default();
        for (position, reason) in shown.iter().enumerate() {
            let mut text = format!("{}{}", reason.message, self.places(reason));
            if position + 1 == shown.len() && shown.len() < reasons.len() {
                text += &format!("; and {} more", reasons.len() - shown.len());
            }
            self.note(style, &format!("{label} [{}]", reason.code), &text)?;
            match reason.help.as_deref() {
                Some(help) if self.full && helped.insert(help) => {
                    self.note(STRONG, "help", help)?
                }
                help if !self.full => self.help = self.help.or(help),
                _ => {}
            }
        }
        Ok(())
    }

    /// The positions of a reason's two ends, where its message does not give them.
    fn places(&self, reason: &Reason) -> String {
        let start = self.facts.location.as_ref();
        let own = reason.location.iter().filter(|_| !reason.of_whole_loop);
        let places = own
            .chain(&reason.other_location)
            .filter_map(|at| match start {
                Some(start) if start.file != at.file => Some(at.to_string()),
                _ => Some(at.short())
                    .filter(|short| !reason.message.contains(&format!("at {short}"))),
            });
        let mut places: Vec<String> = places.collect();
        places.dedup();
        if places.is_empty() {
            String::new()
        } else {
            format!(" ({})", places.join(", "))
        }
    }

    fn nest(&mut self) -> io::Result<()> {
        let Loop { nest, perfect, .. } = self.facts;
        match (nest.depth, perfect) {
            (..=1, _) => Ok(()),
            (depth, true) => self.note(GOOD, "perfect nest", &format!("{depth} loops deep")),
            (_, false) => {
                // Hardly anyone wants a perfect nest for its own sake, so other help comes first.
                let help = self.help;
                self.reasons(STRONG, "not a perfect nest", &nest.reasons, "illegal", 1)?;
                self.help = help;
                Ok(())
            }
        }
    }

    fn scop(&mut self) -> io::Result<()> {
        let (function, verdict) = (self.entry.0[0].function, &self.facts.scop);
        let Some(scop) = function
            .scops
            .iter()
            .find(|scop| Some(&scop.entry) == verdict.entry.as_ref())
        else {
            return self.reasons(
                STRONG,
                "not a SCoP",
                &verdict.verdict.reasons,
                "illegal",
                SCOP_REASONS,
            );
        };
        let share = self.share(|copy| copy.scop.verdict.legal);
        let first = function
            .loops
            .iter()
            .find(|each| Some(&each.header) == scop.loops.first());
        if let Some(first) = first.filter(|first| {
            first.location != self.facts.location
                || self.facts.location.is_none() && first.header != self.facts.header
        }) {
            let start = first
                .location
                .as_ref()
                .map_or(format!("%{}", first.header), |at| at.short());
            return self.note(
                GOOD,
                &format!("SCoP{share}"),
                &format!("part of the one at {start}"),
            );
        }
        let most = if self.full { usize::MAX } else { LIST_ITEMS };
        self.note(GOOD, &format!("SCoP{share}"), &sentences::model(scop, most))?;
        if scop.profitable || self.full {
            self.assumptions(scop)?;
        }
        self.reasons(
            NOTABLE,
            "SCoP does not pay",
            &verdict.verdict.reasons,
            "unprofitable",
            1,
        )?;
        if self.full { self.isl(scop) } else { Ok(()) }
    }

    fn assumptions(&mut self, scop: &Scop) -> io::Result<()> {
        let size = if self.full { 1 } else { usize::MAX };
        for kind in scop
            .assumptions
            .chunk_by(|a, b| a.kind == b.kind)
            .flat_map(|kind| kind.chunks(size))
        {
            let more = match kind.len() {
                1 => String::new(),
                count => format!("; and {} more like it", count - 1),
            };
            self.note(
                STRONG,
                "SCoP assumes",
                &format!("{}{more}", kind[0].message),
            )?;
        }
        Ok(())
    }

    fn isl(&mut self, scop: &Scop) -> io::Result<()> {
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
