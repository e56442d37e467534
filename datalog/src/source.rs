//! Rule files and places in them.

use std::sync::{Arc, OnceLock};

/// One file of a program.
#[derive(Clone, Debug)]
pub struct Source {
    /// The name that the loader was asked for.
    pub name: Arc<str>,
    /// The text, without a byte-order mark.
    pub text: String,
    line_starts: OnceLock<Vec<u32>>,
}

/// A file and a line, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: Arc<str>,
    pub line: usize,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A range of bytes in one source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span {
            end: last.end,
            ..self
        }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(self, sources: &[Source]) -> &str {
        &sources[self.file as usize].text[self.range()]
    }

    pub fn location(self, sources: &[Source]) -> Location {
        let source = &sources[self.file as usize];
        Location {
            file: source.name.clone(),
            line: source.line_of(self.start) + 1,
        }
    }

    pub fn column(self, sources: &[Source]) -> usize {
        let source = &sources[self.file as usize];
        let line_start = source.line_starts()[source.line_of(self.start)] as usize;
        source.text[line_start..self.start as usize].chars().count() + 1
    }

    /// The `///` lines (if `doc`) or `//` lines directly above, without their markers.
    pub fn comment_above(self, sources: &[Source], doc: bool) -> String {
        let source = &sources[self.file as usize];
        let mut lines: Vec<&str> = source.text[..self.start as usize]
            .rsplit('\n')
            .enumerate()
            .take_while(|(index, line)| *index > 0 || line.trim().is_empty())
            .skip(1)
            .map_while(|(_, line)| {
                let line = line.trim().strip_prefix("//")?;
                if doc {
                    line.strip_prefix('/')
                } else {
                    (!line.starts_with('/')).then_some(line)
                }
            })
            .map(|line| line.strip_prefix(' ').unwrap_or(line))
            .collect();
        lines.reverse();
        lines.join("\n")
    }
}

impl Source {
    pub(crate) fn new(name: &str, mut text: String) -> Self {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Self {
            name: name.into(),
            text,
            line_starts: OnceLock::new(),
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }

    fn line_of(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }
}
