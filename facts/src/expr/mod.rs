//! Symbolic expressions over the mathematical integers.
//!
//! An expression is a polynomial whose atoms are IR values, loop iteration numbers, wrap-arounds,
//! quotients, minima and maxima. Nothing overflows unless a wrap-around says so, which lets signed
//! and unsigned values of any width meet in one formula.
//!
//! A condition is an expression too: it holds when it is at least 0. So `a < b` is `b - a - 1`,
//! "and" is the minimum and "or" is the maximum.
//!
//! Operations return `None` when a result would pass the size cap.

mod arithmetic;
mod bounds;
mod display;
mod ids;
mod interval;
mod recipe;
mod runs;
mod shape;
mod sign;
mod solve;
mod store;
mod substitute;
mod sum;

pub use display::Names;
pub use interval::Interval;
pub use recipe::RecipeBuilder;
pub use store::{Atom, Expr, Expressions, Set, Variable, Width};

#[cfg(test)]
mod tests;
