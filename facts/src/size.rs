//! The measures by which a function can be too large to analyse.

use serde::{Deserialize, Serialize};

/// How large a function is, or may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// In reachable blocks.
    pub instructions: usize,
    /// Those that are reachable.
    pub blocks: usize,
    /// At any depth.
    pub loops: usize,
    /// Of its deepest loop.
    pub depth: usize,
}

impl Size {
    /// Takes each measure by its name in the rules.
    pub fn from_fn(measure: impl Fn(&'static str) -> usize) -> Self {
        Self {
            instructions: measure("instructions"),
            blocks: measure("blocks"),
            loops: measure("loops"),
            depth: measure("depth"),
        }
    }

    /// Each measure with its name in the rules.
    pub fn measures(self) -> [(&'static str, usize); 4] {
        [
            ("instructions", self.instructions),
            ("blocks", self.blocks),
            ("loops", self.loops),
            ("depth", self.depth),
        ]
    }

    /// Whether any measure is past its limit.
    pub fn exceeds(self, limits: Self) -> bool {
        let mut pairs = self.measures().into_iter().zip(limits.measures());
        pairs.any(|((_, size), (_, limit))| size > limit)
    }
}
