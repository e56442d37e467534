//! Writes reports for people and for tools.

mod changes;
mod csv;
pub(crate) mod editor;
mod entries;
pub(crate) mod html;
pub(crate) mod reference;
mod sarif;
pub(crate) mod sentences;
mod snippet;
mod summary;
pub(crate) mod table;
mod text;
mod updates;

pub(crate) use changes::changes;
pub(crate) use csv::csv;
pub(crate) use sarif::sarif;
pub(crate) use text::text;
pub(crate) use updates::{update, verdict_changes};

use crate::report::Location;
use anstyle::{AnsiColor, Style};
use std::borrow::Cow;
use std::io::{self, Write};

pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const MARGIN: Style = AnsiColor::Blue.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();

/// The value on one line.
pub(crate) fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    // Buffered again here so that the many small writes are not dynamic calls.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// The text with nothing in it that a terminal would act on.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    match text.contains(is_active) {
        true => text
            .replace('\t', " ")
            .replace(is_active, "\u{fffd}")
            .into(),
        false => text.into(),
    }
}

/// The same, but line breaks stay.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Such as "1 check" and "2 checks".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` distinct items as a list in a sentence, such as "a, b and 4 more".
pub(crate) fn listed<'a>(items: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let mut seen = rustc_hash::FxHashSet::default();
    let items: Vec<&str> = items
        .into_iter()
        .filter(|&item| seen.insert(item))
        .collect();
    match &items[..] {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [head @ .., last] if items.len() <= most => format!("{} and {last}", head.join(", ")),
        _ => format!(
            "{} and {} more",
            items[..most].join(", "),
            items.len() - most
        ),
    }
}

/// A loop's position, or else its header.
pub(crate) fn loop_place(location: Option<&Location>, header: &str) -> String {
    location.map_or_else(|| format!("%{header}"), Location::to_string)
}
