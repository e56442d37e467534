//! The last lines of the text report.

use super::entries::{Entry, instances};
use super::sentences;
use super::style::STRONG;
use crate::model::{Loop, Report};
use loopfacts_names::{counted, listed, printable};
use std::io::{self, Write};

pub(super) fn summary(out: &mut dyn Write, report: &Report, entries: &[Entry]) -> io::Result<()> {
    let functions = || report.modules.iter().flat_map(|module| &module.functions);
    let irreducible = functions().filter(|function| !function.irreducible.is_empty());
    let irreducible = listed(irreducible.map(|function| function.demangled.as_str()), 3);
    if !irreducible.is_empty() {
        writeln!(
            out,
            "Cycles with several entries are not loops; there are some in {}.",
            printable(&irreducible)
        )?;
    }
    let files = counted(report.modules.len(), "file");
    if entries.is_empty() {
        return writeln!(out, "No loops in {files}.");
    }
    let count = |holds: &dyn Fn(&Loop) -> bool| {
        entries
            .iter()
            .filter(|entry| holds(entry.0[0].facts))
            .count()
    };
    let paying = count(&|facts| facts.gains(&report.analyses).next().is_some());
    let vectorised = match instances(report).any(|each| each.facts.vectorise.observed.is_some()) {
        true => format!(
            "{} vectorised",
            count(&|facts| facts.vectorise.observed.flatten().is_some())
        ),
        false => format!(
            "{} vectorisable",
            count(&|facts| facts.vectorise.verdict.legal)
        ),
    };
    let copies = match instances(report).count() {
        all if all == entries.len() => String::new(),
        all => format!(" ({all} with copies)"),
    };
    writeln!(
        out,
        "{STRONG}{}{copies} in {files}:{STRONG:#} {} counted, {vectorised}, {paying} worth rewriting.",
        counted(entries.len(), "loop"),
        count(&|facts| facts.trip_count.is_some()),
    )?;
    match entries
        .iter()
        .map(|entry| entry.sum(|facts| facts.time_share))
        .sum()
    {
        Some(share) => writeln!(
            out,
            "They hold {} of the samples.",
            sentences::percent(share)
        )?,
        None if entries.len() > 1 => writeln!(
            out,
            "They are ranked by a guess at their cost; `--run COMMAND` measures it."
        )?,
        None => {}
    }
    let mut stages: Vec<&str> = functions()
        .map(|function| function.stage.as_str())
        .collect();
    stages.sort_unstable();
    writeln!(
        out,
        "Stage: {}. `loopfacts why INPUT FILE:LINE` explains a verdict.",
        listed(stages, 3)
    )?;
    if instances(report).all(|instance| instance.facts.location.is_none()) {
        writeln!(out, "Compile with -g to see source lines and names.")?;
    }
    Ok(())
}
