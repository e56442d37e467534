//! What the rules found, for people and for tools: the typed report, its formats, the derivation of
//! a verdict, and how two reports differ.

mod analyze;
pub mod changes;
pub mod format;
pub mod model;
pub mod why;

pub use analyze::analyze;
