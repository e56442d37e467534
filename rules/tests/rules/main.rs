//! The built-in rules on real IR: fixtures with their answers, and generated code that is run.

mod aliasing;
mod boundary;
mod counts;
mod fixtures;
mod harness;
mod owners;
mod widening;
