//! The polyhedral model of each SCoP.

mod build;
mod domains;
mod isl;
mod model;
mod records;
mod schedule;

pub(super) use model::Scops;
pub use records::*;
