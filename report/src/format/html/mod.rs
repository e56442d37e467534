//! One offline page: charts, a table of loops, and their annotated source.
//!
//! The page is `assets/`, with JSON in script elements. An index has a few numbers for each loop and
//! is parsed on load. Reasons and source lines are in small compressed parts, read when a loop
//! is opened.

mod details;
mod excerpts;
mod index;
mod records;

pub use records::{Function, Loop, Verdict};

use super::printable;
use crate::model::Report;
use base64::prelude::{BASE64_STANDARD, Engine};
use details::Details;
use excerpts::Excerpts;
use index::Index;
use loopfacts_engine::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const FRAME: &str = include_str!("assets/page.html");
const STYLE: &str = include_str!("assets/style.css");
const SCRIPTS: [&str; 6] = [
    include_str!("assets/data.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/table.js"),
    include_str!("assets/source.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/main.js"),
];

/// A page that is being written. Give it each module, and after a module its functions.
pub struct Page<'a> {
    out: &'a mut dyn Write,
    index: Index,
    details: Details,
    excerpts: Excerpts,
}

impl<'a> Page<'a> {
    pub fn start(out: &'a mut dyn Write, title: &str) -> io::Result<Self> {
        out.write_all(FRAME.replacen("/* style.css */", STYLE, 1).as_bytes())?;
        Ok(Self {
            out,
            index: Index::new(title),
            details: Details::default(),
            excerpts: Excerpts::default(),
        })
    }

    pub fn module(&mut self, project: &str, path: &str) {
        self.index.module(project, path);
    }

    pub fn failure(&mut self, error: &Error) {
        self.index.failures.push(match error {
            Error::File { path, cause } => message(&path.to_string_lossy(), cause),
            other => message("", &other.to_string()),
        });
    }

    /// Such as that a function was skipped.
    pub fn warning(&mut self, path: &str, text: &str) {
        self.index.warnings.push(message(path, text));
    }

    pub fn function(&mut self, function: &Function) -> io::Result<()> {
        self.index.function(function, &mut self.excerpts);
        for each in &function.loops {
            self.details.add(each, &mut self.index, &mut self.excerpts);
            if self.details.is_full() {
                self.details.flush(self.out)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.details.flush(self.out)?;
        self.index.files = self.excerpts.write(self.out)?;
        // With no `<` in it, no text can end the element or start a comment.
        let index = serde_json::to_string(&self.index)?.replace('<', "\\u003c");
        writeln!(
            self.out,
            "<script type=\"application/json\" id=\"index\">{index}</script>"
        )?;
        let script = SCRIPTS.join("\n");
        writeln!(
            self.out,
            "<script type=\"module\">\n{script}</script>\n</body>\n</html>"
        )
    }
}

pub fn html(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let paths = report.modules.iter().map(|module| &*module.path);
    let root = common_folder(paths);
    let title = match &report.modules[..] {
        [only] => &only.path,
        _ => &root,
    };
    let mut page = Page::start(
        out,
        &title.file_name().unwrap_or_default().to_string_lossy(),
    )?;
    for module in &report.modules {
        let below = module.path.strip_prefix(&root).unwrap_or(&module.path);
        let project = (below.iter().find(|&part| part != "/")).unwrap_or(below.as_os_str());
        page.module(&project.to_string_lossy(), &module.path.to_string_lossy());
        for warning in &module.warnings {
            page.warning(&module.path.to_string_lossy(), warning);
        }
        for function in &module.functions {
            page.function(&function.into())?;
        }
    }
    for error in &report.errors {
        page.failure(error);
    }
    page.finish()
}

fn message(path: &str, text: &str) -> [String; 2] {
    let lines: Vec<_> = text.lines().map(printable).collect();
    [printable(path).into(), lines.join("\n")]
}

/// The deepest folder that holds all the files. Each name in it is a project.
fn common_folder<'a>(files: impl Iterator<Item = &'a Path>) -> PathBuf {
    let folders = files.filter_map(Path::parent).map(Path::to_owned);
    let shared = |a: PathBuf, b: PathBuf| {
        let pairs = a.iter().zip(&b).take_while(|(a, b)| a == b);
        pairs.map(|(part, _)| part).collect()
    };
    folders.reduce(shared).unwrap_or_default()
}

/// Writes the value as JSON, compressed, for the page to unpack when it needs it.
fn pack(out: &mut dyn Write, id: &str, value: &impl serde::Serialize) -> io::Result<()> {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&serde_json::to_vec(value)?, 4);
    let text = BASE64_STANDARD.encode(packed);
    writeln!(
        out,
        "<script type=\"text/plain\" id=\"{id}\">{text}</script>"
    )
}

/// Gives each distinct item a number. Serialised, it is the list of them.
#[derive(serde::Serialize)]
#[serde(transparent)]
struct Numbered<T> {
    items: Vec<T>,
    #[serde(skip)]
    numbers: rustc_hash::FxHashMap<T, usize>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        let (items, numbers) = Default::default();
        Self { items, numbers }
    }
}

impl<T: Clone + Eq + std::hash::Hash> Numbered<T> {
    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

impl Numbered<String> {
    fn text(&mut self, text: &str) -> usize {
        let text = printable(text);
        match self.numbers.get(&*text) {
            Some(&known) => known,
            None => self.number(text.into_owned()),
        }
    }
}
