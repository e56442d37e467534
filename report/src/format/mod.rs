//! Writes reports for people and for tools.

mod changes;
mod csv;
pub mod editor;
mod entries;
pub mod html;
pub mod reference;
mod sarif;
pub mod sentences;
mod snippet;
mod summary;
pub mod table;
mod text;
mod updates;

pub use changes::changes;
pub use csv::csv;
pub use sarif::sarif;
pub use text::text;
pub use updates::verdict_changes;

use crate::model::Location;
use anstyle::{AnsiColor, Style};
use loopfacts_names::{counted, listed, printable};
use std::io::{self, Write};

pub const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const MARGIN: Style = AnsiColor::Blue.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();

/// The value on one line.
pub fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    // Buffered again here so that the many small writes are not dynamic calls.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// A loop's position, or else its header.
pub(crate) fn loop_place(location: Option<&Location>, header: &str) -> String {
    location.map_or_else(|| format!("%{header}"), Location::to_string)
}
