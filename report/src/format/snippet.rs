//! Quotes source lines.

use super::style::{MARGIN, NOTABLE};
use crate::model::Location;
use loopfacts_names::Sources;
use loopfacts_names::printable;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

/// A longer line is cut to a window around the place meant.
const LONGEST_LINE: usize = 110;
const LEAD_IN: usize = 50;

/// Writes the line at `at` if it can be read, with `label` under the expression there.
pub(super) fn quote(
    out: &mut dyn Write,
    sources: &Sources,
    at: &Location,
    margin: usize,
    label: Option<&str>,
) -> io::Result<bool> {
    let text = sources.text(at);
    let Some(line) = text.as_ref().and_then(|text| text.line(at.line)) else {
        return Ok(false);
    };
    let point = text.as_ref().and_then(|text| text.offset(at)).unwrap_or(0);
    let (start, end) = at.span.map_or((point, point), |(start, end)| {
        (start as usize, end as usize)
    });
    let from = match line.len() > LONGEST_LINE {
        true => line.floor_char_boundary(start.saturating_sub(LEAD_IN)),
        false => 0,
    };
    let to = line.floor_char_boundary(from + LONGEST_LINE);
    let part = |from, to| printable(line.get(from..to).unwrap_or_default());
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let (head, tail) = (dots(from > 0), dots(to < line.len()));
    writeln!(
        out,
        "{MARGIN}{:>margin$} |{MARGIN:#} {head}{}{tail}",
        at.line,
        part(from, to)
    )?;
    if let Some(label) = label {
        let indent = head.len() + part(from, start).width();
        let carets = "^".repeat(part(start, end.min(to)).width().max(1));
        let marked = format!("{carets} {}", printable(label));
        writeln!(
            out,
            "{MARGIN}{:margin$} |{MARGIN:#} {:indent$}{NOTABLE}{}{NOTABLE:#}",
            "",
            "",
            marked.trim_end()
        )?;
    }
    Ok(true)
}
