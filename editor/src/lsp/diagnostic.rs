//! Ranges and diagnostics, as the protocol has them.

use serde_json::{Value, json};
use std::ops::Range;

pub(super) const ERROR: u8 = 1;
pub(super) const WARNING: u8 = 2;
pub(super) const INFORMATION: u8 = 3;

/// Bytes of a line, which counts from 0, as the protocol has them: in UTF-16 units.
pub(super) fn range(text: &str, line: usize, bytes: Range<usize>) -> Value {
    range_in_line(text.lines().nth(line).unwrap_or_default(), line, bytes)
}

pub(super) fn range_in_line(content: &str, line: usize, bytes: Range<usize>) -> Value {
    let position = |byte| json!({"line": line, "character": content[..content.floor_char_boundary(byte)].encode_utf16().count()});
    json!({"start": position(bytes.start), "end": position(bytes.end)})
}

pub(super) fn diagnostic(range: Value, severity: u8, message: &str) -> Value {
    json!({"range": range, "severity": severity, "source": "loopfacts", "message": message})
}
