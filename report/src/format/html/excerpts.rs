//! The source lines that the page shows: those of loops and culprits, and no others.

use super::packing::pack;
use crate::model::Location;
use loopfacts_names::{Sources, Text, printable};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

/// Lines around a loop, and around a single line, which is often in the body of the loop meant.
const CONTEXT: [u32; 2] = [2, 7];
const LONGEST_LOOP: u32 = 120;
const LONGEST_LINE: usize = 400;
/// How many files stay in memory. The loops of a module come from few.
const OPEN_FILES: usize = 64;

#[derive(Default)]
pub(super) struct Excerpts {
    /// From 1, since 0 stands for no file.
    numbers: FxHashMap<(Arc<Path>, Option<Arc<str>>), usize>,
    files: Vec<File>,
    open: FxHashMap<usize, Option<Arc<Text>>>,
}

struct File {
    /// Any place in it.
    place: Location,
    lines: BTreeSet<u32>,
}

impl Excerpts {
    pub fn file(&mut self, at: &Location) -> usize {
        let version = (at.path.clone(), at.checksum.clone());
        *self.numbers.entry(version).or_insert_with(|| {
            self.files.push(File {
                place: at.clone(),
                lines: BTreeSet::new(),
            });
            self.files.len()
        })
    }

    /// Returns the number of the file.
    pub fn keep_line(&mut self, at: &Location) -> usize {
        let file = self.file(at);
        self.files[file - 1].lines.insert(at.line);
        file
    }

    /// Returns the last line of the loop that starts there.
    pub fn keep_loop(&mut self, at: &Location) -> u32 {
        let file = self.file(at);
        if self.open.len() >= OPEN_FILES && !self.open.contains_key(&file) {
            self.open.clear();
        }
        let text = self.open.entry(file).or_insert_with(|| read(at));
        let last = (text.as_ref()).map_or(at.line, |text| last_line(text, at.line));
        let end = last.min(at.line.saturating_add(LONGEST_LOOP));
        let context = CONTEXT[usize::from(last == at.line)];
        let shown = at.line.saturating_sub(context)..=end.saturating_add(context);
        self.files[file - 1].lines.extend(shown);
        last
    }

    /// Writes the lines of each file that can be read, and returns the names of all.
    pub fn write(self, out: &mut dyn Write) -> io::Result<Vec<String>> {
        let mut names = vec![String::new()];
        for file in self.files {
            if let Some(text) = read(&file.place) {
                // Each run is its first line's number, and the lines.
                let mut runs: Vec<(u32, Vec<String>)> = Vec::new();
                for number in file.lines {
                    let Some(line) = text.line(number).as_deref().map(shown) else {
                        continue;
                    };
                    match runs.last_mut() {
                        Some((first, lines)) if *first + lines.len() as u32 == number => {
                            lines.push(line)
                        }
                        _ => runs.push((number, vec![line])),
                    }
                }
                pack(out, &format!("source-{}", names.len()), &runs)?;
            }
            names.push(printable(&file.place.file).into());
        }
        Ok(names)
    }
}

fn read(at: &Location) -> Option<Arc<Text>> {
    Sources::default().text(at)
}

fn shown(line: &str) -> String {
    let end = line.floor_char_boundary(LONGEST_LINE);
    let parts: Vec<_> = line[..end].split('\t').map(printable).collect();
    parts.join("\t") + if end < line.len() { "…" } else { "" }
}

/// Debug information gives only a loop's start, so its end is found from the indentation.
fn last_line(text: &Text, first: u32) -> u32 {
    let indent = |line: &str| {
        let blanks = line.bytes().take_while(u8::is_ascii_whitespace);
        blanks.fold(0, |at, blank| {
            at + if blank == b'\t' { 8 - at % 8 } else { 1 }
        })
    };
    let Some(own) = text.line(first).as_deref().map(indent) else {
        return first;
    };
    let mut last = first;
    for number in first + 1.. {
        let Some(line) = text.line(number) else { break };
        let code = line.trim_start();
        let is_aside = code.is_empty() || code.starts_with('#') || code.ends_with(':');
        match indent(&line).cmp(&own) {
            _ if is_aside => {}
            std::cmp::Ordering::Greater => last = number,
            std::cmp::Ordering::Equal if code.starts_with(['{', ')']) => last = number,
            std::cmp::Ordering::Equal if code.starts_with('}') => return number,
            _ => break,
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_ends_where_its_indentation_does() {
        let cases = [
            ("for (;;) {\n  a;\n\n#if X\nout:\n  b;\n}\nc;", 7),
            ("for (;;)\n{\n  a;\n}\nc;", 4),
            ("  for (;;)\n\ta;\n\n}", 2),
            ("  do {\n    a;\n  } while (b);\n  c;", 3),
            ("for (;;) a;\nb;", 1),
        ];
        for (code, last) in cases {
            let text = Text::new(code.into());
            assert_eq!(last_line(&text, 1), last, "{code}");
            assert_eq!(last_line(&text, u32::MAX), u32::MAX);
        }
    }
}
