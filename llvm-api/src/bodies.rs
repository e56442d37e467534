//! Finds the functions' bodies in a module's bytes, so that libLLVM can be spared those that have not changed.

use crate::bitstream::{END_BLOCK, Entries, Entry, UNABBREVIATED};
use std::ops::Range;

/// A module's bytes, in two parts.
pub struct Bodies {
    bytes: Vec<u8>,
    /// All else that a function's meaning can rest on.
    frame: Vec<u8>,
    /// In the order of the defined functions. In bitcode, each has the width of its entries.
    bodies: Vec<(Range<usize>, Option<usize>)>,
}

impl Bodies {
    /// It finds those that LLVM's writers made. Compare their number with libLLVM's.
    pub fn of(bytes: Vec<u8>) -> Option<Self> {
        let mut found = Self {
            bytes: Vec::new(),
            frame: Vec::new(),
            bodies: Vec::new(),
        };
        match crate::is_bitcode(&bytes) {
            true => found.split_bitcode(&bytes)?,
            false => found.split_text(&bytes),
        }
        Some(Self { bytes, ..found })
    }

    pub fn count(&self) -> usize {
        self.bodies.len()
    }

    fn split_text(&mut self, bytes: &[u8]) {
        let (mut at, mut start) = (0, None);
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let text = line.trim_ascii_end();
            match start {
                Some(start) if text == b"}" => self.bodies.push((start..at, None)),
                Some(_) => {}
                None => self.frame.extend(line),
            }
            at += line.len();
            let opens = text.starts_with(b"define ") && text.ends_with(b"{");
            start = start.filter(|_| text != b"}").or(opens.then_some(at));
        }
        self.frame
            .extend(start.map_or(&[][..], |start| &bytes[start..]));
    }

    fn split_bitcode(&mut self, bytes: &[u8]) -> Option<()> {
        const MODULE: u64 = 8;
        const FUNCTION: u64 = 12;
        // These follow from the rest, and change with each body: the offsets of bodies, the
        // summaries for ThinLTO and for full LTO, the linker's symbols, and the module's hash.
        const DERIVED_BLOCKS: [u64; 4] = [14, 20, 24, 25];
        const DERIVED_RECORDS: [u64; 2] = [13, 17];

        let mut open = vec![Entries::of_file(bytes)?];
        while let Some(entries) = open.last_mut() {
            match entries.entry() {
                Some(Entry::Block(block)) if block.id == MODULE => {
                    let inside = entries.inside(&block);
                    open.push(inside);
                }
                Some(Entry::Block(block)) => match (block.id, bytes.get(block.contents.clone())?) {
                    (FUNCTION, _) => self.bodies.push((block.contents, Some(block.width))),
                    (id, _) if DERIVED_BLOCKS.contains(&id) => {}
                    (_, contents) => self.frame.extend(contents),
                },
                Some(Entry::Record(values)) if DERIVED_RECORDS.contains(values.first()?) => {}
                Some(Entry::Record(values)) => {
                    (self.frame).extend(values.iter().flat_map(|value| value.to_le_bytes()))
                }
                None if open.len() > 1 => return None,
                Some(Entry::End) | None => drop(open.pop()),
            }
        }
        Some(())
    }

    /// If only bodies differ from `earlier`: which are the same, and the module with `unreachable` in their place.
    pub fn without_unchanged(&self, earlier: &Self) -> Option<(Vec<bool>, Vec<u8>)> {
        if self.frame != earlier.frame || self.count() != earlier.count() {
            return None;
        }
        let (mut same, mut module, mut done) = (Vec::new(), Vec::new(), 0);
        for ((range, width), (old_range, old_width)) in self.bodies.iter().zip(&earlier.bodies) {
            let body = &self.bytes[range.clone()];
            let is_same = *body == earlier.bytes[old_range.clone()] && width == old_width;
            module.extend(&self.bytes[done..range.start]);
            match width {
                _ if !is_same => module.extend(body),
                None => module.extend(b"unreachable\n"),
                // A body keeps its size, since others are found by their offsets.
                Some(width) => {
                    module.extend(&empty_body(*width)?.to_le_bytes());
                    module.extend(body.get(8..)?);
                }
            }
            same.push(is_same);
            done = range.end;
        }
        module.extend(&self.bytes[done..]);
        Some((same, module))
    }
}

/// One basic block, which holds `unreachable`.
fn empty_body(width: usize) -> Option<u64> {
    const DECLARE_BLOCKS: u64 = 1;
    const UNREACHABLE: u64 = 15;
    let declaration = [(UNABBREVIATED, width), (DECLARE_BLOCKS, 6), (1, 6), (1, 6)];
    let rest = [
        (UNABBREVIATED, width),
        (UNREACHABLE, 6),
        (0, 6),
        (END_BLOCK, width),
    ];
    let fields = declaration.into_iter().chain(rest);
    (width <= 8).then(|| fields.rfold(0, |later, (value, bits)| later << bits | value))
}
