//! One loop's entry in the text report.

use super::entries::{Entry, Instance};
use super::style::{BAD, FAINT, GOOD, MARGIN, NOTABLE, STRONG, loop_place};
use super::{sentences, snippet};
use crate::model::{Declared, Location, Loop, Reason, Scop, Verdict};
use anstyle::Style;
use loopfacts_names::{Language, Sources, listed, printable};
use rustc_hash::FxHashSet;
use std::io::{self, Write};

const LONGEST_COUNT: usize = 60;
const NAMES_IN_BRIEF: usize = 3;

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

    /// What keeps the loop slow, and the one thing to do about it.
    pub fn in_brief(&mut self) -> io::Result<()> {
        let (facts, analyses) = (self.facts, self.analyses);
        self.title(LONGEST_COUNT)?;
        let obstacles = self.obstacles();
        self.causes(&obstacles)?;
        self.strides(NAMES_IN_BRIEF)?;
        self.inner_loops()?;
        for (analysis, verdict) in facts.verdicts(analyses) {
            match (analysis.is_rewrite, verdict.outcome) {
                _ if analysis.is_detail || analysis.name == "vectorise" => {}
                (true, "pays") | (false, "pays" | "unprofitable" | "illegal" | "unsupported") => {
                    self.verdict(analysis, verdict, 1)?
                }
                _ => {}
            }
        }
        // The help is towards vectors, which an outer loop does not get.
        let mut helpful = obstacles.iter().filter(|_| facts.nest.depth <= 1);
        let in_source = helpful.find_map(|reason| reason.help.as_deref());
        let tool = facts.gains(analyses).next().map(|_| match facts.language {
            Some(Language::C) => "build with `loopfacts cc`",
            Some(Language::Cpp) => "build with `loopfacts c++`",
            Some(Language::Rust) => "build with `loopfacts cargo`",
            _ => "apply it with `loopfacts rewrite`",
        });
        self.after_rewrite()?;
        match Vec::from_iter(tool.into_iter().chain(in_source)).join(", or ") {
            none if none.is_empty() => Ok(()),
            help => self.note(STRONG, "help", &help),
        }
    }

    /// What keeps the loop from running in vectors. For an outer loop that takes much time itself,
    /// what keeps its iterations in their order.
    fn obstacles(&self) -> Vec<&'a Reason> {
        let facts = self.facts;
        let shares = facts.time_share.zip(facts.total_time_share);
        let verdict = match facts.nest.depth {
            // A shader's lanes are its invocations, whatever its loops do.
            _ if facts.language == Some(Language::Glsl) => None,
            _ if facts.vectorise.observed.flatten().is_some() => None,
            ..=1 => Some(&facts.vectorise.verdict),
            _ => (facts.verdict("parallel"))
                .filter(|_| shares.is_some_and(|(own, all)| 4.0 * own > all)),
        };
        verdict.map(gravest).unwrap_or_default()
    }

    fn causes(&mut self, obstacles: &[&Reason]) -> io::Result<()> {
        let notes = (self.facts.gains(self.analyses)).flat_map(|(_, verdict)| &verdict.notes);
        let first = obstacles.first().map(|reason| {
            let at = reason.location.as_ref().filter(|_| !reason.of_whole_loop);
            let other = (reason.other_location.as_ref())
                .filter(|other| at.is_none_or(|at| at.line != other.line))
                .map_or(String::new(), |other| format!(" ({})", self.place(other)));
            (at, format!("{}{other} [{}]", reason.message, reason.code))
        });
        match (notes.max_by_key(|note| note.others.len()), first) {
            // What a rewrite lifts is the root of whatever else it causes.
            (Some(note), first) => {
                self.point_at(note.location.as_ref(), &note.message, "cause")?;
                if let Some((_, message)) = first {
                    self.note(NOTABLE, "in the way", &message)?;
                }
            }
            (None, Some((at, message))) => self.point_at(at, &message, "in the way")?,
            (None, None) => self.point_at(None, "", "")?,
        }
        let codes = obstacles.iter().map(|reason| &*reason.code);
        match listed(codes.filter(|&code| code != &*obstacles[0].code), 4) {
            none if none.is_empty() => Ok(()),
            codes => self.note(FAINT, "also in the way", &codes),
        }
    }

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

    fn inner_loops(&mut self) -> io::Result<()> {
        let loops = self.entry.0[0].function.loops.iter();
        let inner = loops.filter(|each| each.parent.as_ref() == Some(&self.facts.header));
        let inner = Vec::from_iter(inner.map(|each| {
            let place =
                (each.location.as_ref()).map_or(format!("%{}", each.header), |at| self.place(at));
            let state = sentences::vectorisation(each).map(|words| format!(" is {words}"));
            place + &state.unwrap_or_default()
        }));
        match listed(inner.iter().map(String::as_str), NAMES_IN_BRIEF) {
            none if none.is_empty() => Ok(()),
            inner => self.note(FAINT, "inner loops", &inner),
        }
    }

    fn after_rewrite(&mut self) -> io::Result<()> {
        let is_reordered = (self.facts.verdict("reorder")).is_some_and(|each| each.profitable);
        match self.facts.vectorise.observed_after_rewrite {
            // Unrolled lanes share vectors, but not through the loop vectoriser.
            Some(None) if is_reordered => Ok(()),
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
