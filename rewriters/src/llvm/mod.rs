//! Rewrites LLVM IR.

mod arithmetic;
mod copy;
mod counters;
mod cpu;
mod editor;
mod find;
mod iterations;
mod marks;
mod nest;
mod observe;
mod plans;
mod recipe;
mod reorder;
mod rounding;
mod runs;
mod scopes;
mod split;
mod survey;
mod version;
mod widen;

pub use observe::{Observation, Optimiser, observe};
pub use plans::{Error, Options, rewrite};
