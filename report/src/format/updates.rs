//! Changed verdicts, for people.

use super::style::{BAD, NOTABLE, STRONG};
use crate::changes::VerdictChange;
use loopfacts_names::printable;
use std::io::{self, Write};

pub fn verdict_changes(out: &mut dyn Write, changes: &[VerdictChange]) -> io::Result<()> {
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
