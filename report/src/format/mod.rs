//! Writes reports for people and for tools.

mod changes;
mod csv;
pub mod editor;
mod entries;
mod entry;
mod findings;
pub mod html;
mod json;
pub mod reference;
mod sarif;
pub(crate) mod sentences;
mod snippet;
pub mod style;
mod summary;
pub mod table;
mod text;
mod updates;

pub use changes::changes;
pub use csv::csv;
pub use findings::finding;
pub use sarif::sarif;
pub use text::text;
pub use updates::verdict_changes;

pub use json::{json, json_report};
pub use style::{BAD, GOOD, NOTABLE, STRONG};
