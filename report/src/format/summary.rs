//! The last lines of the text report.

use super::entries::{Entry, instances};
use super::{STRONG, counted, listed, printable};
use crate::model::{Loop, Report};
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
    let paying = count(&|facts| {
        facts
            .rewrites()
            .iter()
            .any(|(_, verdict)| verdict.profitable)
    });
    let copies = match instances(report).count() {
        all if all == entries.len() => String::new(),
        all => format!(" ({all} with copies)"),
    };
    writeln!(
        out,
        "{STRONG}{}{copies} in {files}:{STRONG:#} {} counted, {} in a SCoP, {paying} worth rewriting.",
        counted(entries.len(), "loop"),
        count(&|facts| facts.trip_count.is_some()),
        count(&|facts| facts.scop.verdict.legal),
    )?;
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
