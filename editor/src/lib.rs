//! Follows edits: the language server, and what `loopfacts watch` needs.

pub mod lsp;
mod monitor;
mod updates;

pub use monitor::Monitor;
pub use updates::describe;
