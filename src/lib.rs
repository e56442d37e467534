//! A loop analyser and optimiser whose analyses are Datalog rules.
//!
//! An [`Analyzer`] reads LLVM IR, or sources that it compiles, and gives a typed [`report`] on every
//! loop or rewrites the loops that gain from it. [`Analyzer::load`] keeps the [`Facts`] of modules, to
//! answer Datalog queries; `examples/query.rs` shows how.
//!
//! ```no_run
//! loopfacts::serve_if_worker();
//! let analyzer = loopfacts::Analyzer::new(loopfacts::Options::default())?;
//! for module in analyzer.analyze(&["kernel.c"]).modules {
//!     for function in &module.functions {
//!         let counted = function.loops.iter().filter(|each| each.trip_count.is_some());
//!         println!("{}: {} counted loops", function.name, counted.count());
//!     }
//! }
//! # Ok::<(), loopfacts::Error>(())
//! ```

mod analyzer;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use analyzer::{Analyzer, serve_if_worker};
pub use loopfacts_engine::{
    AnswerChange, Change, Error, Facts, Finding, Level, Limits, Options, Rewritten, Table, Value,
};
pub use loopfacts_report::changes::VerdictChange;
pub use loopfacts_report::model as report;
pub use loopfacts_workspace::{Update, Workspace};

/// Stores of many modules. Its interface may change in any release.
#[cfg(feature = "corpus")]
pub use loopfacts_corpus as corpus;
/// The language server. Its interface may change in any release.
#[cfg(feature = "editor")]
pub use loopfacts_editor as editor;
