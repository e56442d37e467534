//! One offline page: charts, a table of loops, and their annotated source.
//!
//! The page is `assets/`, with JSON in script elements. An index has a few numbers for each loop and
//! is parsed on load. Reasons and source lines are in small compressed parts, read when a loop
//! is opened.

mod details;
mod excerpts;
mod index;
mod packing;

use crate::model::{Declared, Function, Report};
use details::Details;
use excerpts::Excerpts;
use index::Index;
use loopfacts_engine::Error;
use loopfacts_names::printable;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const FRAME: &str = include_str!("assets/page.html");
const STYLE: &str = include_str!("assets/style.css");
const SCRIPTS: [&str; 7] = [
    include_str!("assets/data.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/table.js"),
    include_str!("assets/source.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/address.js"),
    include_str!("assets/main.js"),
];

/// A page that is being written. Give it each module, and after a module its functions.
pub struct Page<'a> {
    out: &'a mut dyn Write,
    analyses: &'a [Declared],
    index: Index,
    details: Details,
    excerpts: Excerpts,
}

impl<'a> Page<'a> {
    pub fn start(
        out: &'a mut dyn Write,
        title: &str,
        analyses: &'a [Declared],
    ) -> io::Result<Self> {
        out.write_all(FRAME.replacen("/* style.css */", STYLE, 1).as_bytes())?;
        Ok(Self {
            out,
            analyses,
            index: Index::new(title, analyses),
            details: Details::default(),
            excerpts: Excerpts::default(),
        })
    }

    pub fn module(&mut self, project: &str, path: &str) {
        self.index.module(project, path);
    }

    pub fn failure(&mut self, error: &Error) {
        self.index.failures.push(match error {
            Error::File { path, cause, .. } => message(&path.to_string_lossy(), cause),
            other => message("", &other.to_string()),
        });
    }

    /// Such as that a function was skipped.
    pub fn warning(&mut self, path: &str, text: &str) {
        self.index.warnings.push(message(path, text));
    }

    /// A duplicate has the code of a function that came before, in this module or another.
    pub fn function(&mut self, function: &Function, is_duplicate: bool) -> io::Result<()> {
        self.index
            .function(function, is_duplicate, self.analyses, &mut self.excerpts);
        let scops =
            rustc_hash::FxHashMap::from_iter(function.scops.iter().map(|scop| (&scop.entry, scop)));
        for each in &function.loops {
            let scop = each
                .scop
                .entry
                .as_ref()
                .and_then(|entry| scops.get(entry).copied());
            let last_line = self.details.add(
                (each, scop),
                self.analyses,
                &mut self.index,
                &mut self.excerpts,
            );
            self.index.end_loop(last_line);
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
        &report.analyses,
    )?;
    for module in &report.modules {
        let below = module.path.strip_prefix(&root).unwrap_or(&module.path);
        let project = (below.iter().find(|&part| part != "/")).unwrap_or(below.as_os_str());
        page.module(&project.to_string_lossy(), &module.path.to_string_lossy());
        for warning in &module.warnings {
            page.warning(&module.path.to_string_lossy(), warning);
        }
        for function in &module.functions {
            page.function(function, false)?;
        }
    }
    for error in &report.errors {
        page.failure(error);
    }
    let mut findings = Vec::from_iter(report.findings.iter().flatten());
    findings.sort_by_key(|each| std::cmp::Reverse(each.level));
    for each in findings {
        let text = format!("{}[{}]: {}", each.level.name(), each.code, each.message);
        let place = format!("{} {}", each.place(), each.function);
        page.index.findings.push(message(place.trim_end(), &text));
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
