//! What users' lints found, for people.

use super::snippet::quote;
use super::style::{BAD, NOTABLE, STRONG};
use crate::model::{Finding, Level};
use loopfacts_names::{Sources, counted, printable};
use std::io::{self, Write};

/// On one line, as a compiler would put it.
pub fn finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let style = match finding.level {
        Level::Error => BAD,
        Level::Warning => NOTABLE,
        Level::Note => STRONG,
    };
    let function = match &*finding.function {
        "" => String::new(),
        name => format!(" (in {name})"),
    };
    writeln!(
        out,
        "{STRONG}{}:{STRONG:#} {style}{}[{}]:{style:#} {}{}",
        printable(&finding.place()),
        finding.level.name(),
        printable(&finding.code),
        printable(&finding.message),
        printable(&function),
    )
}

/// Each with its line of source, and then how many there are.
pub(super) fn findings(
    out: &mut dyn Write,
    findings: &[Finding],
    sources: &Sources,
) -> io::Result<()> {
    for each in findings {
        writeln!(out)?;
        finding(out, each)?;
        if let Some(at) = &each.location {
            quote(out, sources, at, at.line.to_string().len(), Some(""))?;
        }
    }
    let count = |level: Level| {
        let count = findings.iter().filter(|it| it.level == level).count();
        counted(count, level.name())
    };
    let counts = [Level::Error, Level::Warning, Level::Note].map(count);
    writeln!(
        out,
        "\nThe lints found {}, {} and {}.",
        counts[0], counts[1], counts[2]
    )
}
