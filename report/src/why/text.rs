//! Draws derivations as trees.

use super::answer::{Answer, Explained, Explanation};
use super::steps::{Step, StepKind};
use crate::format::style::{BAD, FAINT, GOOD, MARGIN, NOTABLE, STRONG, loop_place};
use loopfacts_names::{Sources, listed, printable};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::io::{self, Write};

/// A short answer has this many trees for an analysis, each with about this many steps.
const TREES: usize = 3;
const STEPS: usize = 12;
/// And this many premises under one step.
const PREMISES: usize = 8;
const LONGEST_STEP: usize = 130;
const LONGEST_QUOTE: usize = 100;

/// How much of an answer to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// The verdicts, with their first reasons and help.
    Verdicts,
    /// Also the start of each derivation.
    Derivations,
    /// All of them, for every copy of the loop.
    Full,
}

impl Length {
    /// Naming an analysis asks for its derivation.
    pub fn asked(about: &[String], full: bool) -> Self {
        match (full, about.is_empty()) {
            (true, _) => Self::Full,
            (false, true) => Self::Verdicts,
            (false, false) => Self::Derivations,
        }
    }
}

pub fn text(out: &mut dyn Write, answer: &Answer, length: Length) -> io::Result<()> {
    let full = length == Length::Full;
    let (sources, mut seen, mut copies) = (Sources::default(), FxHashSet::default(), Vec::new());
    let mut is_cut = false;
    for each in &answer.findings {
        crate::format::finding(out, &each.finding)?;
        is_cut |= trees(out, (&each.steps, &each.roots), &sources, full)?;
    }
    for each in &answer.loops {
        match full || each.location.is_none() || seen.insert(&each.location) {
            true => is_cut |= explained(out, each, &sources, length)?,
            false => copies.push(format!("{}:{}", each.function, each.header)),
        }
    }
    if !copies.is_empty() {
        let copies = listed(copies.iter().map(String::as_str), 4);
        writeln!(out, "Other copies of the loop: {}.", printable(&copies))?;
    }
    if length == Length::Verdicts && !answer.loops.is_empty() {
        writeln!(out, "`--about NAME` shows how the rules reach a verdict.")?;
    }
    if is_cut {
        writeln!(out, "`...` marks what --full adds.")?;
    }
    Ok(())
}

/// Says whether anything was left out.
fn explained(
    out: &mut dyn Write,
    subject: &Explained,
    sources: &Sources,
    length: Length,
) -> io::Result<bool> {
    let full = length == Length::Full;
    let place = loop_place(subject.location.as_ref(), &subject.header);
    let about = format!(
        "in {}, header %{}, stage {}",
        subject.demangled, subject.header, subject.stage
    );
    writeln!(
        out,
        "{STRONG}{}{STRONG:#}  {}\n",
        printable(&place),
        printable(&about)
    )?;
    if length == Length::Verdicts {
        subject
            .analyses
            .iter()
            .try_for_each(|each| verdict(out, each, 1))?;
        return writeln!(out).map(|()| false);
    }
    let mut is_cut = false;
    for explanation in &subject.analyses {
        let most = if full { usize::MAX } else { TREES };
        verdict(out, explanation, most)?;
        is_cut |= trees(out, (&explanation.steps, &explanation.roots), sources, full)?;
    }
    Ok(is_cut)
}

/// Says whether anything was left out.
fn trees(
    out: &mut dyn Write,
    (steps, roots): (&[Step], &[usize]),
    sources: &Sources,
    full: bool,
) -> io::Result<bool> {
    let most = if full { usize::MAX } else { TREES };
    let mut tree = Tree {
        out,
        sources,
        steps,
        open: None,
        drawn: FxHashSet::default(),
        quoted: FxHashSet::default(),
        is_cut: roots.len() > most,
    };
    for &root in roots.iter().take(most) {
        tree.open = (!full).then(|| nearest(steps, root));
        writeln!(tree.out)?;
        tree.draw(root)?;
    }
    if let Some(more @ 1..) = roots.len().checked_sub(most) {
        writeln!(tree.out, "\n  ... and {more} more")?;
    }
    writeln!(tree.out).map(|()| tree.is_cut)
}

fn verdict(out: &mut dyn Write, explanation: &Explanation, most: usize) -> io::Result<()> {
    let style = match explanation.outcome {
        "yes" | "pays" => GOOD,
        "unprofitable" => NOTABLE,
        "nothing-to-do" => STRONG,
        _ => BAD,
    };
    writeln!(
        out,
        "{style}{}: {}{style:#}",
        explanation.about,
        printable(&explanation.words)
    )?;
    let mut helped = FxHashSet::default();
    for reason in explanation.reasons.iter().take(most.saturating_mul(2)) {
        writeln!(
            out,
            "  {}",
            printable(&format!("[{}] {}", reason.code, reason.message))
        )?;
        if let Some(help) = reason.help.as_deref().filter(|&help| helped.insert(help)) {
            writeln!(out, "    help: {}", printable(help))?;
        }
    }
    match explanation
        .reasons
        .len()
        .saturating_sub(most.saturating_mul(2))
    {
        0 => Ok(()),
        more => writeln!(out, "  ... and {more} more"),
    }
}

/// The steps nearest to `root` whose premises fit in a short tree.
fn nearest(steps: &[Step], root: usize) -> FxHashSet<usize> {
    let (mut open, mut queue, mut size) = (FxHashSet::default(), VecDeque::from([root]), 1);
    while let Some(step) = queue.pop_front() {
        let premises = &steps[step].premises;
        let premises = &premises[..premises.len().min(PREMISES)];
        if size + premises.len() <= STEPS && open.insert(step) {
            size += premises.len();
            // Rows about instructions lead towards the source, so they are opened first.
            let (located, others): (Vec<usize>, Vec<usize>) = premises
                .iter()
                .partition(|&&each| steps[each].location.is_some());
            located
                .into_iter()
                .rev()
                .for_each(|each| queue.push_front(each));
            queue.extend(others);
        }
    }
    open
}

struct Tree<'a> {
    out: &'a mut dyn Write,
    sources: &'a Sources,
    steps: &'a [Step],
    /// The steps whose premises are shown, if not all.
    open: Option<FxHashSet<usize>>,
    drawn: FxHashSet<usize>,
    quoted: FxHashSet<(&'a str, u32)>,
    is_cut: bool,
}

impl Tree<'_> {
    /// Not recursive, since a derivation can be as deep as its function is long.
    fn draw(&mut self, root: usize) -> io::Result<()> {
        let mut pending = vec![(Ok(root), "  ".to_owned(), "  ".to_owned())];
        while let Some((item, lead, indent)) = pending.pop() {
            let index = match item {
                Ok(index) => index,
                Err(more) => {
                    self.is_cut = true;
                    writeln!(self.out, "{MARGIN}{lead}{MARGIN:#}... and {more} more")?;
                    continue;
                }
            };
            let premises = self.line(index, &lead, &indent)?;
            let most = if self.open.is_some() {
                PREMISES
            } else {
                usize::MAX
            };
            let mut items: Vec<Result<usize, usize>> =
                premises.iter().take(most).copied().map(Ok).collect();
            items.extend((premises.len() > most).then(|| Err(premises.len() - most)));
            for (from_end, item) in items.into_iter().rev().enumerate() {
                let (branch, trunk) = if from_end == 0 {
                    ("└ ", "  ")
                } else {
                    ("├ ", "│ ")
                };
                pending.push((
                    item,
                    format!("{indent}{branch}"),
                    format!("{indent}{trunk}"),
                ));
            }
        }
        Ok(())
    }

    /// Writes one step, and gives the premises to draw under it.
    fn line(&mut self, index: usize, lead: &str, indent: &str) -> io::Result<Vec<usize>> {
        let step = &self.steps[index];
        let is_open = self.open.as_ref().is_none_or(|open| open.contains(&index));
        let (is_shown, mark) = match () {
            () if step.premises.is_empty() => (false, ""),
            () if self.drawn.contains(&index) => (false, " (as above)"),
            () if is_open => (self.drawn.insert(index), ""),
            () => (false, " ..."),
        };
        let prefix = match step.kind {
            StepKind::Absent => "no ",
            StepKind::Missing => "missing: ",
            StepKind::Failed => "a rule stops at ",
            _ => "",
        };
        let length = step.text.floor_char_boundary(if self.open.is_some() {
            LONGEST_STEP
        } else {
            usize::MAX
        });
        let mark = if length < step.text.len() && mark.is_empty() {
            " ..."
        } else {
            mark
        };
        self.is_cut |= mark == " ...";
        write!(
            self.out,
            "{MARGIN}{lead}{MARGIN:#}{prefix}{}{mark}",
            printable(&step.text[..length])
        )?;
        if let Some(rule) = &step.rule {
            write!(
                self.out,
                "  {FAINT}[{}:{}]{FAINT:#}",
                printable(&rule.file),
                rule.line
            )?;
        }
        writeln!(self.out)?;
        let trunk = if is_shown { "│" } else { " " };
        let comment = step.rule.as_ref().map(|rule| &rule.comment);
        if let Some(comment) =
            comment.filter(|comment| !comment.is_empty() && (is_shown || step.premises.is_empty()))
        {
            writeln!(
                self.out,
                "{MARGIN}{indent}{trunk}{MARGIN:#} {FAINT}// {}{FAINT:#}",
                printable(comment)
            )?;
        }
        if let Some(at) = step
            .location
            .as_ref()
            .filter(|at| self.quoted.insert((&at.file, at.line)))
        {
            let text = self.sources.text(at);
            let line = text
                .as_ref()
                .and_then(|text| text.line(at.line))
                .unwrap_or_default();
            let line = line.trim();
            let quote = format!(
                "{}:{} | {}",
                at.file,
                at.line,
                &line[..line.floor_char_boundary(LONGEST_QUOTE)]
            );
            writeln!(
                self.out,
                "{MARGIN}{indent}{trunk}{MARGIN:#} {NOTABLE}{}{NOTABLE:#}",
                printable(quote.trim_end_matches(" | "))
            )?;
        }
        Ok(if is_shown {
            step.premises.clone()
        } else {
            Vec::new()
        })
    }
}
