//! What the analyses say about each loop. Serialised, it is the output of `analyze --format json`.
//!
//! Blocks have their names in the IR, and a loop has that of its header. Formulas and phrases use
//! names from the source where there is debug information.

/// Declares plain data that may gain fields. A saved report may lack some.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        $item
    )*};
}

mod build;
mod records;
mod rewrites;
mod scop;
mod structure;
mod subject;
mod verdicts;
mod whole;

#[doc(hidden)]
pub use build::{Detail, functions};
pub use loopfacts_engine::{Finding, Level};
pub use loopfacts_names::{Location, LoopName, Mention};
pub use loopfacts_rules::Declared;
pub use records::*;
pub use scop::{Access, Array, Assumption, Parameter, Scalar, Scop, Statement};
pub(crate) use whole::check_names;
pub use whole::{Module, Report, SCHEMA, warnings};
