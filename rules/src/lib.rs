//! The rule sets of loopfacts. `main.dl` is their entry point, and [`RuleSet`] runs them.

mod engine;

pub use engine::{Engine, RuleSet};
