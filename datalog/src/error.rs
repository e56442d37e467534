//! What can go wrong with a program's text, and with a run.

use crate::source::{Location, Source, Span};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::{fmt, time::Duration};

/// How many diagnostics an [`Error`] prints before it counts the rest.
const SHOWN: usize = 25;
/// Checking stops at about this many faults, since each costs a search and a pass over its file.
pub(crate) const MAX_FAULTS: usize = 200;

/// What was found wrong with a program. Displays each fault with its snippet.
#[derive(Clone)]
pub struct Error {
    pub diagnostics: Vec<Diagnostic>,
}

/// One fault in a program.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub help: Option<String>,
    /// The line is 0 when the file itself could not be read.
    pub location: Location,
    /// In characters, from 1.
    pub column: usize,
    rendered: String,
}

/// A fault whose place is not yet resolved.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fault {
    span: Span,
    message: String,
    help: Option<String>,
}

impl Fault {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            help: None,
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn unknown<'a>(
        span: Span,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let help = closest(name, known).map(|other| format!("did you mean `{other}`?"));
        Self {
            span,
            message: format!("unknown {what} `{name}`"),
            help,
        }
    }

    fn resolve(self, sources: &[Source]) -> Diagnostic {
        let source = &sources[self.span.file as usize];
        let snippet = Snippet::source(&source.text)
            .path(&*source.name)
            .annotation(AnnotationKind::Primary.span(self.span.range()));
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .element(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Diagnostic {
            rendered: Renderer::plain().render(&[group]),
            location: self.span.location(sources),
            column: self.span.column(sources),
            message: self.message,
            help: self.help,
        }
    }
}

pub(crate) fn closest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let lower = name.to_lowercase();
    known
        .map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other))
        .filter(|(distance, _)| *distance <= name.len().div_ceil(3))
        .min()
        .map(|(_, other)| other)
}

impl Error {
    /// Whether the text calls a functor that it does not declare.
    pub fn lacks_functor(&self) -> bool {
        (self.diagnostics.iter()).any(|it| it.message.starts_with("unknown functor "))
    }

    pub(crate) fn new(mut faults: Vec<Fault>, sources: &[Source]) -> Self {
        // Each branch of a disjunction reports the faults of the parts they share.
        faults.sort();
        faults.dedup();
        faults.truncate(MAX_FAULTS);
        Self {
            diagnostics: faults
                .into_iter()
                .map(|fault| fault.resolve(sources))
                .collect(),
        }
    }

    pub(crate) fn unreadable(file: &str, cause: &std::io::Error) -> Self {
        let message = format!("cannot read {file}: {cause}");
        let location = Location {
            file: file.into(),
            line: 0,
        };
        let rendered = format!("error: {message}");
        Self {
            diagnostics: vec![Diagnostic {
                message,
                help: None,
                location,
                column: 0,
                rendered,
            }],
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().take(SHOWN).enumerate() {
            write!(f, "{}{diagnostic}", if index > 0 { "\n\n" } else { "" })?;
        }
        match self.diagnostics.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more if self.diagnostics.len() == MAX_FAULTS => {
                write!(f, "\n\nand at least {more} more")
            }
            more => write!(f, "\n\nand {more} more"),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}\n")
    }
}

impl std::error::Error for Error {}

/// Why a run gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunError {
    /// The rules call a functor that the caller did not supply.
    MissingFunctor {
        name: String,
        declared: Location,
    },
    /// Differential dataflow cannot run what is written there.
    NotIncremental {
        what: &'static str,
        location: Location,
    },
    RowLimit(u64),
    TimeLimit(Duration),
    /// In bytes.
    MemoryLimit(u64),
    /// Why no thread could be started.
    NoThread(String),
    /// In a cluster, this text has the same hash as another.
    SymbolClash(String),
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingFunctor { name, declared } => {
                write!(
                    f,
                    "{declared}: the functor `{name}` is declared and used, but has no implementation"
                )
            }
            Self::NotIncremental { what, location } => write!(
                f,
                "{location}: {what} works only in a query that runs once, in one process"
            ),
            Self::SymbolClash(text) => write!(
                f,
                "a cluster cannot tell {text:?} from another text with its hash; use one process"
            ),
            Self::RowLimit(rows) => write!(f, "the rules were stopped at the limit of {rows} rows"),
            Self::MemoryLimit(bytes) => write!(
                f,
                "the rules were stopped at the memory limit of {} MiB",
                bytes >> 20
            ),
            Self::NoThread(cause) => write!(f, "cannot start a thread for the rules: {cause}"),
            Self::TimeLimit(time) => {
                write!(f, "the rules were stopped at the time limit of {time:?}")
            }
        }
    }
}

impl std::error::Error for RunError {}
