//! Says things in the terms of the source: what a value or loop is called, where it stands, and
//! which files may be quoted.

mod distinct;
mod expression;
mod index;
mod language;
mod location;
mod namer;
mod places;
mod sources;
mod symbols;
mod text;
mod wording;

pub use distinct::DistinctNames;
pub use index::{Position, local};
pub use language::{Language, suffix};
pub use location::{Location, LoopName, Mention};
pub use namer::Namer;
pub use sources::{Sources, is_header};
pub use symbols::{demangle, hides_function, is_internal};
pub use text::Text;
pub use wording::{counted, listed, printable, printable_lines, skip_warning};
