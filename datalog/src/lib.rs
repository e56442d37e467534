//! Datalog in Soufflé's syntax, written once and run two ways.
//!
//! [`Program::load`] parses, checks and stratifies rule text, and lowers it to a small rule IR.
//! [`evaluate`] runs that IR on differential dataflow, [`compiled`] turns it into Ascent code at
//! build time, and [`proof`] explains the result. Rows are slices of [`Cell`]s in a
//! [`Database`], strings live in [`Symbols`], and [`Functors`] supplies the `@name(...)` calls.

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
mod ir;
mod load;
mod program;
pub mod proof;
mod source;
mod store;
mod strata;
mod symbols;
mod syntax;

pub use cell::{Cell, Kind};
pub use context::{Functors, NoFunctors};
pub use database::{Database, Table};
#[cfg(feature = "dataflow")]
pub use dataflow::{
    Cluster, Division, Limits, RowChange, Spread, Standing, evaluate, evaluate_on_thread,
};
pub use declaration::{Column, Directive, DirectiveKind, Functor, Relation};
pub use error::{Diagnostic, Error, RunError};
pub use ir::Rule;
pub use program::Program;
pub use source::{Location, Source};
pub use symbols::Symbols;
