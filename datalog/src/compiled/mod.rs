//! The fast engine: rules compiled at build time, the recursive ones with [Ascent](https://docs.rs/ascent).
//!
//! A build script writes the text from [`generate`] to a file. Included in a crate that depends on
//! `ascent` and on this crate's `compiled` feature, that text is a constant expression of the type
//! `Compiled`.

#[cfg(feature = "compiled")]
mod dense;
mod emit;
mod generate;
#[cfg(feature = "compiled")]
mod groups;
mod outline;
#[cfg(feature = "compiled")]
#[doc(hidden)]
pub mod provider;
#[cfg(feature = "compiled")]
mod restore;
#[cfg(feature = "compiled")]
#[doc(hidden)]
pub mod runtime;
mod split;
#[cfg(feature = "compiled")]
mod tuple;

pub use generate::generate;
#[cfg(feature = "compiled")]
pub use runtime::Compiled;

/// The most columns that a relation of a compiled program may have.
const MAX_ARITY: usize = 24;
