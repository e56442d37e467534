//! Relations as files, in Soufflé's layout.
//!
//! `delimited` reads and writes one relation. `folder` is the stored form of the base facts, and
//! `validate` checks one before the rules see it.

pub mod delimited;
pub mod folder;
mod validate;
