//! Hand-made plans on small modules, whose results are verified, compiled and run.

mod harness;
mod recipes;
mod split;
mod version;
mod widen;
