//! Places the findings of users' lints in an open file.

use super::diagnostic::{ERROR, INFORMATION, WARNING, diagnostic, range};
use super::loops::{is_in, location};
use loopfacts_report::model::{Finding, Level};
use serde_json::Value;
use std::path::Path;

pub(super) struct Placed {
    /// From 0.
    pub line: usize,
    /// That line as it was analysed.
    pub content: String,
    pub diagnostic: Value,
}

/// One with no position stands on the first line.
pub(super) fn placed(findings: &[Finding], path: &Path, text: &str) -> Vec<Placed> {
    let place = |finding: &Finding| {
        let (line, span, message) = match &finding.location {
            Some(at) if is_in(at, path) => {
                let span = location(at, path, text)?["range"].take();
                (at.line as usize - 1, span, finding.message.clone())
            }
            Some(_) if !loopfacts_names::suffix(path).eq("ll") => return None,
            _ => (
                0,
                range(text, 0, 0..0),
                format!("in {}: {}", finding.function, finding.message),
            ),
        };
        let severity = match finding.level {
            Level::Error => ERROR,
            Level::Warning => WARNING,
            Level::Note => INFORMATION,
        };
        let mut diagnostic = diagnostic(span, severity, &message);
        diagnostic["code"] = finding.code.as_str().into();
        Some(Placed {
            line,
            content: text.lines().nth(line).unwrap_or_default().to_owned(),
            diagnostic,
        })
    };
    findings.iter().filter_map(place).collect()
}
