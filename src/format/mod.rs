//! Writes reports for people and for tools.

mod changes;

pub(crate) use changes::changes;

use crate::report::Location;
use anstyle::{AnsiColor, Style};
use std::borrow::Cow;

pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();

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

/// Such as "1 check" and "2 checks".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A loop as `why` takes it: by its position, or else by its header.
fn loop_place(location: Option<&Location>, header: &str) -> String {
    location.map_or_else(|| format!("%{header}"), Location::to_string)
}
