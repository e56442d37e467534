//! The report for people: one entry for each source loop, the costliest first.

use super::entries::{Entry, ranked};
use super::entry::Writer;
use super::summary::summary;
use crate::model::Report;
use loopfacts_names::{Sources, counted};
use std::io::{self, Write};

/// Without `--top` or `--full`.
const ENTRIES: usize = 20;

pub fn text(
    out: &mut dyn Write,
    report: &Report,
    full: bool,
    top: Option<usize>,
) -> io::Result<()> {
    let (entries, sources) = (ranked(report), Sources::default());
    let is_listed = |entry: &&Entry| match entry.sum(|facts| facts.time_share) {
        _ if full => true,
        Some(share) => share > 0.0,
        None => entry.0[0].is_users() || entry.0[0].facts.likely_gain > 0,
    };
    let listed = Vec::from_iter(entries.iter().filter(is_listed));
    let most = top.unwrap_or(if full { usize::MAX } else { ENTRIES });
    for entry in listed.iter().take(most) {
        let mut writer = Writer::new(out, &sources, entry, &report.analyses);
        if full {
            writer.in_full()
        } else {
            writer.in_brief()
        }?;
        writeln!(out)?;
    }
    if let more @ 1.. = listed.len().saturating_sub(most) {
        writeln!(
            out,
            "--top {} shows the other {}.",
            listed.len(),
            counted(more, "loop")
        )?;
    }
    if let hidden @ 1.. = entries.len() - listed.len() {
        let whose = match entries[0].0[0].facts.time_share {
            Some(_) => "with no samples",
            None => "of the standard library or the compiler",
        };
        writeln!(
            out,
            "--full also shows {} {whose}.",
            counted(hidden, "loop")
        )?;
    }
    if report.modules.is_empty() {
        return Ok(());
    }
    summary(out, report, &entries)?;
    (report.findings.iter()).try_for_each(|all| super::findings::findings(out, all, &sources))
}
