//! Datalog in Soufflé's syntax, written once and run three ways.
//!
//! [`Program::load`] parses, checks and stratifies rule text, and lowers it to a small rule IR.
//! [`evaluate`] interprets that IR, `Standing` and `Cluster` run it on differential dataflow,
//! [`compiled`] turns it into Ascent code at build time, and [`proof`] explains the result. Rows
//! are slices of [`Cell`]s in a [`Database`], strings live in [`Symbols`], and [`Functors`]
//! supplies the `@name(...)` calls.

mod builtin;
mod cell;
mod check;
pub mod compiled;
mod context;
mod database;
#[cfg(feature = "dataflow")]
mod dataflow;
mod declaration;
mod error;
mod interpreter;
mod ir;
mod limits;
mod load;
mod order;
mod profile;
mod program;
pub mod proof;
mod records;
mod source;
mod store;
mod strata;
mod symbols;
mod syntax;

pub use cell::{Cell, Kind};
pub use context::{Functors, NoFunctors};
pub use database::{Database, Table};
#[cfg(feature = "dataflow")]
pub use dataflow::{Cluster, Division, RowChange, Spread, Standing};
pub use declaration::{Column, Directive, DirectiveKind, Functor, Relation};
pub use error::{Diagnostic, Error, RunError};
pub use interpreter::{Settings, evaluate};
pub use ir::Rule;
pub use limits::Limits;
pub use profile::{JoinPlan, PlannedStep, Profile, RuleCost};
pub use program::Program;
pub use source::{Location, Source};
pub use symbols::Symbols;
