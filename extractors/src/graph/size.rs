//! Measures a function before anything costly is done to it.

use loopfacts_facts::Size;

use super::{Cfg, DominatorTree, LoopForest};

/// `instructions` counts those of one node.
pub fn size(cfg: &Cfg, instructions: impl Fn(u32) -> usize) -> Size {
    let dominators = DominatorTree::dominators(cfg);
    let (reachable, forest) = (dominators.preorder(), LoopForest::new(cfg, &dominators));
    let mut depths = vec![0; cfg.block_count()];
    for &header in forest.headers() {
        depths[header as usize] = 1 + forest.parent(header).map_or(0, |at| depths[at as usize]);
    }
    Size {
        instructions: reachable.iter().map(|&node| instructions(node)).sum(),
        blocks: reachable.len(),
        loops: forest.headers().len(),
        depth: depths.into_iter().max().unwrap_or(0),
    }
}
