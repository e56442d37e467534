//! Where in the source a thing is.

use super::Namer;
use super::index::Position;
use crate::report::Location;
use loopfacts_datalog::Cell;
use loopfacts_facts::Relation;
use std::path::Path;

/// Whether the file belongs to the standard library of C, C++ or Rust.
pub(crate) fn is_library(file: &str) -> bool {
    [
        "/rustc/",
        "/usr/include/",
        "/usr/lib/",
        "library/core/src/",
        "library/alloc/src/",
        "library/std/src/",
    ]
    .iter()
    .any(|start| file.starts_with(start))
        || file.contains("/rustlib/src/")
        || file.contains("/include/c++/")
}

impl<'a> Namer<'a> {
    /// Where it is written. For code inlined from a standard library, where the user called that.
    pub fn location(&self, id: Cell) -> Option<Location> {
        let id = self.index.cell(Relation::Block, id, 2).unwrap_or(id);
        // rustc gives a loop no position. The step of its iterator is on the line of the `for`.
        let step = self.counter(id).and_then(|counter| counter.iterator_step);
        self.written_at(step.unwrap_or(id)).or_else(|| {
            // Hoisting drops an instruction's position, and then that of a use is the nearest.
            let users = std::iter::successors(self.index.first_user(id), |&user| {
                self.index.first_user(user)
            });
            users.take(3).find_map(|user| self.written_at(user))
        })
    }

    fn written_at(&self, id: Cell) -> Option<Location> {
        let mut frames = self.index.positions(id).peekable();
        let innermost = *frames.peek()?;
        let own = frames.find(|at| !is_library(self.facts.symbol(at.file)));
        Some(self.locate(own.unwrap_or(innermost)))
    }

    /// The file of the standard library that an instruction was inlined from.
    pub(super) fn library_file(&self, id: Cell) -> Option<&'a str> {
        let mut frames = self.index.positions(id);
        let file = self.facts.symbol(frames.next()?.file);
        (is_library(file) && frames.next().is_some()).then_some(file)
    }

    fn locate(&self, at: Position) -> Location {
        let mut files = self.files.borrow_mut();
        let (file, path) = files.entry(at.file).or_insert_with(|| {
            let file = self.facts.symbol(at.file);
            let folder = self
                .index
                .text(Relation::SourceFolder, 0, 1)
                .unwrap_or_default();
            (file.into(), Path::new(folder).join(file).into())
        });
        Location {
            file: file.clone(),
            line: at.line as u32,
            column: at.column as u32,
            path: path.clone(),
            span: None,
        }
    }
}
