//! What a refresh found, for people.

use loopfacts_engine::AnswerChange;
use loopfacts_names::{counted, printable};
use loopfacts_report::format::{BAD, GOOD, STRONG, finding, verdict_changes};
use loopfacts_workspace::Update;
use std::io::{self, Write};

/// The first update holds every loop as a new one, so it is only counted.
pub fn describe(out: &mut dyn Write, update: &Update, is_first: bool) -> io::Result<()> {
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
    for (style, sign, findings) in [
        (GOOD, '-', &update.gone_findings),
        (BAD, '+', &update.new_findings),
    ] {
        for each in findings {
            write!(out, "{style}{sign}{style:#} ")?;
            finding(out, each)?;
        }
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
