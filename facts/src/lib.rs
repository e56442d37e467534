//! What extractors, rules and rewriters exchange. Knows no IR.
//!
//! - [`SCHEMA`] declares the base relations, and [`FunctionFacts`] holds one function's rows.
//! - [`expr`] is the arithmetic that rules do on symbolic values.
//! - [`plan`] describes rewrites.

mod cells;
mod evaluate;
pub mod expr;
mod function_facts;
mod ids;
mod library;
pub mod plan;
mod relation;
mod size;

pub use function_facts::{FactsBuilder, FunctionFacts, IntoSymbol, Symbol};
pub use ids::{Block, Function, GlobalId, Loop, ModuleId, Region, Tag, Thing, Value};
pub use library::is_library;
pub use relation::{Column, Relation};

/// The declarations of the base relations, in Datalog.
pub const SCHEMA: &str = include_str!("../schema.dl");
pub use size::Size;
