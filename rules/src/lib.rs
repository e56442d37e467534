//! The rule sets of loopfacts. `main.dl` is their entry point.
//!
//! [`RuleSet::analyse`] runs them on a batch of functions and gives an [`Analysis`], from which
//! come the rows of any relation and the steps of each rewrite.

mod analysis;
mod batch;
mod boundary;
mod copies;
mod declared;
mod engine;
mod functors;
mod plans;
pub mod rows;
mod sizes;

pub use analysis::{Analysis, Sendable};
pub use batch::Settings;
pub use declared::{Declared, lasting};
pub use engine::{Engine, LoadError, RuleSet};
pub use functors::Arithmetic;
pub use plans::{PLAN_RELATIONS, UncomputablePlan};
pub use sizes::of as size;
