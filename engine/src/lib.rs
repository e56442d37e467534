//! The way from inputs to rows: finding files, running compilers and workers, evaluating the rules in
//! batches, answering queries and having plans carried out. It knows nothing of reports.

mod batches;
pub mod error;
pub mod fact_files;
pub mod input;
mod named_plans;
mod observe;
mod opened;
pub mod options;
pub mod output;
pub mod paths;
mod pipeline;
pub mod query;
mod reading;
mod rereading;
mod rewrite;
pub mod store_names;

pub use batches::{Batch, Batches};
pub use error::Error;
pub use loopfacts_worker::Bodies;
pub use opened::Read;
pub use options::Options;
pub use pipeline::{Pipeline, check_choices, serve_if_worker};
pub use query::{AnswerChange, Facts, Finding, Level, Limits, Table, Value};
pub use reading::Purpose;
pub use rereading::Reread;
pub use rewrite::{Change, Rewritten};
