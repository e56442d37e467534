//! Changed verdicts and query results, for people.

use super::{BAD, GOOD, NOTABLE, STRONG, counted, printable};
use crate::{AnswerChange, Update, VerdictChange};
use std::io::{self, Write};

pub(crate) fn verdict_changes(out: &mut dyn Write, changes: &[VerdictChange]) -> io::Result<()> {
    for group in changes.chunk_by(|a, b| (&a.function, &a.id) == (&b.function, &b.id)) {
        let VerdictChange {
            function,
            id,
            place,
            ..
        } = &group[0];
        writeln!(
            out,
            "{STRONG}{}{STRONG:#}  in {}",
            printable(place.as_ref().unwrap_or(id)),
            printable(function)
        )?;
        for VerdictChange {
            analysis,
            before,
            after,
            regression,
            reason,
            ..
        } in group
        {
            let (style, note) = if *regression {
                (BAD, " (regression)")
            } else {
                (NOTABLE, "")
            };
            let reason = reason
                .as_deref()
                .map_or(String::new(), |reason| format!(": {}", printable(reason)));
            match (*analysis, &**after) {
                ("loop", "present") => writeln!(out, "  new loop")?,
                ("loop", _) => writeln!(out, "  loop removed")?,
                _ => writeln!(
                    out,
                    "  {analysis}: {before} -> {style}{after}{note}{style:#}{reason}"
                )?,
            }
        }
    }
    Ok(())
}

/// The first update holds every loop as a new one, so it is only counted.
pub(crate) fn update(out: &mut dyn Write, update: &Update, is_first: bool) -> io::Result<()> {
    let found = match (is_first, update.changes.len()) {
        (true, loops) => format!("watching {}", counted(loops, "loop")),
        (false, 0) => "no verdict changed".to_owned(),
        (false, changes) => counted(changes, "change"),
    };
    writeln!(
        out,
        "{STRONG}analysed {}, reused {}:{STRONG:#} {found}",
        counted(update.analysed, "function"),
        update.reused
    )?;
    if !is_first {
        verdict_changes(out, &update.changes)?;
    }
    for AnswerChange {
        relation,
        added,
        removed,
        ..
    } in &update.queries
    {
        for (style, sign, rows) in [(BAD, '-', removed), (GOOD, '+', added)] {
            for row in rows {
                let cells = Vec::from_iter(row.iter().map(ToString::to_string)).join(", ");
                writeln!(
                    out,
                    "{style}{sign}{style:#} {relation}({})",
                    printable(&cells)
                )?;
            }
        }
    }
    Ok(())
}
