//! Near-linear algorithms on a plain control-flow graph. None recurses, so no input is too deep.
//!
//! [`Structure`] runs them all and writes the facts that follow from the graph alone.

mod cfg;
mod dominators;
mod loops;
mod regions;
mod size;
mod structure;

pub use cfg::Cfg;
pub use dominators::DominatorTree;
pub use loops::LoopForest;
pub use regions::{Region, RegionTree};
pub use size::size;
pub use structure::Structure;
