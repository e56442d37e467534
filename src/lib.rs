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
mod batches;
mod changes;
#[doc(hidden)]
pub mod cli;
mod corpus;
mod error;
mod fact_files;
mod format;
mod input;
mod lsp;
mod names;
mod opened;
mod options;
mod output;
mod query;
pub mod report;
mod rewrite;
mod rows;
mod why;
mod workspace;
mod wrappers;

pub use analyzer::{Analyzer, serve_if_worker};
pub use changes::VerdictChange;
pub use error::Error;
pub use options::Options;
pub use query::{AnswerChange, Facts, Limits, Table, Value};
pub use rewrite::{Change, Rewritten};
pub use workspace::{Update, Workspace};
