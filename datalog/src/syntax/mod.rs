//! From text to a syntax tree, following includes.

pub(crate) mod ast;
mod body;
mod cursor;
mod declaration;
mod item;
mod lexer;

use crate::error::{Error, Fault};
use crate::source::{Source, Span};
use ast::Item;
use std::io;

/// Bounds the chain of includes, which a symbolic link could make endless.
const MAX_INCLUDE_DEPTH: usize = 64;

struct Loading<'a> {
    loader: &'a dyn Fn(&str) -> io::Result<String>,
    sources: Vec<Source>,
    faults: Vec<Fault>,
}

/// `prelude` is the name and text of a file to read first.
pub(crate) fn load(
    prelude: Option<(&str, &str)>,
    entry: &str,
    loader: &dyn Fn(&str) -> io::Result<String>,
) -> Result<(Vec<Source>, Vec<Item>), Error> {
    let text = loader(entry).map_err(|cause| Error::unreadable(entry, &cause))?;
    let mut loading = Loading {
        loader,
        sources: Vec::new(),
        faults: Vec::new(),
    };
    let mut items = prelude.map_or_else(Vec::new, |(name, text)| {
        loading.add(name, text.to_owned(), 0)
    });
    items.extend(loading.add(entry, text, 0));
    if loading.faults.is_empty() {
        Ok((loading.sources, items))
    } else {
        Err(Error::new(loading.faults, &loading.sources))
    }
}

impl Loading<'_> {
    fn add(&mut self, name: &str, text: String, depth: usize) -> Vec<Item> {
        let source = Source::new(name, text);
        let items = item::parse(self.sources.len() as u32, &source.text, &mut self.faults);
        self.sources.push(source);
        self.with_includes(name, items, depth)
    }

    fn with_includes(&mut self, name: &str, written: Vec<Item>, depth: usize) -> Vec<Item> {
        let mut items = Vec::with_capacity(written.len());
        for item in written {
            match item {
                Item::Include(_, span) if depth >= MAX_INCLUDE_DEPTH => {
                    self.faults
                        .push(Fault::new(span, "includes are nested too deeply"));
                }
                Item::Include(path, span) => {
                    items.extend(self.include(name, &path, span, depth + 1))
                }
                Item::Component(mut component) => {
                    component.items = self.with_includes(name, component.items, depth + 1);
                    items.push(Item::Component(component));
                }
                item => items.push(item),
            }
        }
        items
    }

    fn include(&mut self, from: &str, path: &str, span: Span, depth: usize) -> Vec<Item> {
        let folder = from
            .rfind('/')
            .filter(|_| !path.starts_with('/'))
            .map_or("", |at| &from[..=at]);
        let mut cause = io::Error::from(io::ErrorKind::NotFound);
        for name in [normalise(&format!("{folder}{path}")), normalise(path)] {
            if self
                .sources
                .iter()
                .any(|source| normalise(&source.name) == name)
            {
                return Vec::new();
            }
            match (self.loader)(&name) {
                Ok(text) => return self.add(&name, text, depth),
                Err(error) => cause = error,
            }
            if cause.kind() != io::ErrorKind::NotFound {
                break;
            }
        }
        self.faults
            .push(Fault::new(span, format!("cannot read {path}: {cause}")));
        Vec::new()
    }
}

/// Removes `.` and `x/..`, so that one file has one name.
fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            (".", _) => {}
            ("..", Some(&last)) if last != ".." && !str::is_empty(last) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
