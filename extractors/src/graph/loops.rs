//! The natural loop forest.

use super::cfg::{Cfg, NONE, find};
use super::dominators::DominatorTree;

/// Natural loops, each named by its header. All back edges to one header make one loop, as in
/// LLVM's `LoopInfo`.
#[derive(Clone, Debug)]
pub struct LoopForest {
    headers: Vec<u32>,
    innermost: Vec<u32>,
    parent: Vec<u32>,
}

impl LoopForest {
    pub fn new(cfg: &Cfg, dominators: &DominatorTree) -> Self {
        let mut headers = Vec::new();
        let mut innermost = vec![NONE; cfg.block_count()];
        let mut parent = vec![NONE; cfg.block_count()];
        // Inner loops come first, and each is then collapsed into its header.
        let mut collapsed: Vec<u32> = (0..cfg.block_count() as u32).collect();
        let mut pending: Vec<u32> = Vec::new();
        for &header in dominators.preorder().iter().rev() {
            let predecessors = cfg.predecessors(header).iter();
            pending.extend(predecessors.filter(|&&latch| dominators.dominates(header, latch)));
            if pending.is_empty() {
                continue;
            }
            headers.push(header);
            innermost[header as usize] = header;
            while let Some(block) = pending.pop() {
                let block = find(&mut collapsed, block);
                if block == header || !dominators.contains(block) {
                    continue;
                }
                collapsed[block as usize] = header;
                let is_inner_header = innermost[block as usize] == block;
                let owner = if is_inner_header {
                    &mut parent
                } else {
                    &mut innermost
                };
                owner[block as usize] = header;
                pending.extend(cfg.predecessors(block));
            }
        }
        headers.reverse();
        Self {
            headers,
            innermost,
            parent,
        }
    }

    /// Every loop, each before those inside it.
    pub fn headers(&self) -> &[u32] {
        &self.headers
    }

    pub fn parent(&self, header: u32) -> Option<u32> {
        Some(self.parent[header as usize]).filter(|&parent| parent != NONE)
    }

    pub fn innermost(&self, block: u32) -> Option<u32> {
        Some(self.innermost[block as usize]).filter(|&header| header != NONE)
    }

    /// The loops that hold `block`, from the innermost outwards.
    pub fn around(&self, block: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.innermost(block), |&header| self.parent(header))
    }
}
