//! The default entry: what keeps a loop slow, and what to do.

use super::{Writer, gravest};
use crate::format::sentences;
use crate::format::style::{FAINT, NOTABLE, STRONG};
use crate::model::Reason;
use loopfacts_names::{Language, listed};
use std::io;

const LONGEST_COUNT: usize = 60;
const NAMES_IN_BRIEF: usize = 3;

impl<'a> Writer<'a> {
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
}
