//! How text for a terminal is coloured.

use crate::model::Location;
use anstyle::{AnsiColor, Style};

pub const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const MARGIN: Style = AnsiColor::Blue.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();

/// A loop's position, or else its header.
pub(crate) fn loop_place(location: Option<&Location>, header: &str) -> String {
    location.map_or_else(|| format!("%{header}"), Location::to_string)
}
