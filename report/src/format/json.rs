//! JSON.

use std::io::{self, Write};

/// The value on one line.
pub fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    // Buffered again here so that the many small writes are not dynamic calls.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// The same. Not being generic, it is compiled here, where a release build optimises most.
pub fn json_report(out: &mut dyn Write, report: &crate::model::Report) -> io::Result<()> {
    json(out, report)
}
