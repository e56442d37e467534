//! Where in the source a thing is.

use crate::index::Cell;
use crate::index::Position;
use crate::language::Language;
use crate::location::Location;
use crate::namer::Namer;
use loopfacts_facts::{Relation, is_library};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

    /// Whether the loop is a macro's, which gives all of its code one position.
    pub fn is_from_macro(&self, id: Cell) -> bool {
        let Some(own) = self.index.positions(id).next() else {
            return false;
        };
        let code = self.index.header_instructions(id);
        let mut placed = code.filter(|&each| self.index.positions(each).next().is_some());
        placed.all(|each| self.index.positions(each).any(|at| at == own))
    }

    /// Whether nobody wrote the loop: it drops, destroys or initialises the elements of something.
    pub fn is_compiler_made(&self, id: Cell) -> bool {
        let is_drop_glue = |at: Position| {
            self.facts.symbol(at.file).ends_with("core/src/ptr/mod.rs") && at.column == 1
        };
        let clang_headers = ["arraydestroy.", "arrayctor.", "arrayinit."];
        self.index.positions(id).any(is_drop_glue)
            || clang_headers
                .iter()
                .any(|name| self.ir(id).starts_with(name))
    }

    /// The language of the source that a thing is written in.
    pub fn language(&self, id: Cell) -> Option<Language> {
        let is_shader = |row: &[Cell]| self.facts.symbol(row[1]) == "shader";
        if self.facts.rows(Relation::FunctionProperty).any(is_shader) {
            return Some(Language::Glsl);
        }
        let file = self
            .index
            .positions(id)
            .next()
            .map(|at| self.facts.symbol(at.file));
        let by_symbol = || match self.facts.name() {
            name if rustc_demangle::try_demangle(name).is_ok() => Some(Language::Rust),
            name if name.starts_with("_Z") => Some(Language::Cpp),
            _ => file.map(|_| Language::C),
        };
        file.and_then(|file| Language::of(file.as_ref()))
            .or_else(by_symbol)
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

    pub fn locate(&self, at: Position) -> Location {
        let mut files = self.files.borrow_mut();
        let start = (files.entry(at.file)).or_insert_with(|| self.start_of(at.file));
        Location {
            line: at.line as u32,
            column: at.column as u32,
            ..start.clone()
        }
    }

    fn start_of(&self, file: Cell) -> Location {
        let name = self.facts.symbol(file);
        let recorded = |relation| {
            let mut rows = self.facts.rows(relation);
            let row = rows.find(|row| self.facts.symbol(row[1]) == name)?;
            Some(self.facts.symbol(row[2]))
        };
        let folder = self.index.text(Relation::SourceFolder, 0, 1);
        let path: Arc<Path> = (recorded(Relation::SourcePathBytes).and_then(path_from_hex))
            .unwrap_or_else(|| Path::new(folder.unwrap_or_default()).join(name))
            .into();
        let checksum = (recorded(Relation::SourceChecksum).map(Arc::from))
            .or_else(|| self.sources.present_checksum(&path));
        Location {
            file: name.into(),
            line: 1,
            column: 0,
            path,
            checksum,
            span: None,
        }
    }

    /// Of the files that locations were asked for in, those that are not as they were compiled.
    pub fn changed_files(&self) -> Vec<Arc<str>> {
        let files = self.files.borrow();
        let changed =
            (files.values()).filter(|at| self.sources.has_changed(&at.path, &at.checksum));
        changed.map(|at| at.file.clone()).collect()
    }
}

fn path_from_hex(digits: &str) -> Option<PathBuf> {
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..digits.len()).step_by(2).map(byte).collect();
    Some(OsString::from_vec(bytes?).into())
}
