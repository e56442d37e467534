//! The function's graph before any step, which lets a step read just the part around its loop.

use loopfacts_extractors::graph::{Cfg, DominatorTree, LoopForest};
use loopfacts_extractors::llvm::Layout;
use loopfacts_llvm_api::{Block, Function};
use rustc_hash::FxHashMap;

pub(super) struct Survey<'m> {
    layout: Layout<'m>,
    dominators: DominatorTree,
    forest: LoopForest,
}

impl<'m> Survey<'m> {
    pub fn of(function: Function<'m>) -> Self {
        let layout = Layout::of(function);
        let dominators = DominatorTree::dominators(&layout.cfg);
        Self {
            forest: LoopForest::new(&layout.cfg, &dominators),
            dominators,
            layout,
        }
    }

    /// From here on, each copy counts as the block that it was made from.
    pub fn add(&mut self, copies: impl Iterator<Item = (Block<'m>, Block<'m>)>) {
        for (original, copy) in copies {
            let node = self.layout.nodes.get(&original).copied();
            self.layout.nodes.extend(node.map(|node| (copy, node)));
        }
    }

    /// The graph as it is now, of what `header` leads to without passing a surveyed block outside
    /// its loop. That is the loop, and perhaps new blocks after it. The header is node 0.
    pub fn around(&self, header: Block<'m>) -> Layout<'m> {
        let position = |block: &Block<'m>| self.layout.nodes.get(block).copied();
        let is_near = |block: &Block<'m>| {
            position(block).is_none_or(|node| {
                (self.forest.around(node)).any(|around| Some(around) == position(&header))
            })
        };
        let (mut blocks, mut nodes) = (vec![header], FxHashMap::from_iter([(header, 0)]));
        let mut edges = Vec::new();
        for from in 0.. {
            let Some(block) = blocks.get(from as usize) else {
                break;
            };
            for target in block.successors().filter(is_near) {
                let to = *nodes.entry(target).or_insert_with(|| {
                    blocks.push(target);
                    blocks.len() as u32 - 1
                });
                edges.push((from, to));
            }
        }
        Layout {
            cfg: Cfg::new(blocks.len(), &edges),
            blocks,
            nodes,
        }
    }

    /// Steps add only reachable blocks.
    pub fn is_reachable(&self, block: Block<'m>) -> bool {
        (self.layout.nodes.get(&block)).is_none_or(|&node| self.dominators.contains(node))
    }

    pub fn dominator(&self, block: Block<'m>) -> Option<Block<'m>> {
        let node = self.dominators.parent(*self.layout.nodes.get(&block)?)?;
        Some(self.layout.blocks[node as usize])
    }

    /// Orders blocks as they were laid out, with new ones last.
    pub fn place(&self, block: Block<'m>) -> u32 {
        self.layout.nodes.get(&block).copied().unwrap_or(u32::MAX)
    }
}
