//! The ids of one function's blocks, loops and values.

use loopfacts_facts::{Block, Loop, Value};
use loopfacts_llvm_api as llvm;
use rustc_hash::FxHashMap;

use crate::graph::{Cfg, Structure};

/// A function's blocks in layout order, which are the nodes of its graph.
pub struct Layout<'m> {
    pub blocks: Vec<llvm::Block<'m>>,
    pub nodes: FxHashMap<llvm::Block<'m>, u32>,
    pub cfg: Cfg,
}

impl<'m> Layout<'m> {
    pub fn of(function: llvm::Function<'m>) -> Self {
        let blocks: Vec<_> = function.blocks().collect();
        let nodes: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut edges = Vec::with_capacity(2 * blocks.len());
        for (from, block) in (0..).zip(&blocks) {
            edges.extend(block.successors().map(|to| (from, nodes[&to])));
        }
        Self {
            cfg: Cfg::new(blocks.len(), &edges),
            blocks,
            nodes,
        }
    }
}

/// A function's blocks, with the structure that they form.
pub(super) struct Shape<'m> {
    pub blocks: Vec<llvm::Block<'m>>,
    nodes: FxHashMap<llvm::Block<'m>, u32>,
    pub structure: Structure,
}

impl<'m> Shape<'m> {
    pub fn of(function: llvm::Function<'m>) -> Self {
        let Layout { blocks, nodes, cfg } = Layout::of(function);
        Self {
            blocks,
            nodes,
            structure: Structure::new(cfg),
        }
    }

    /// `None` for an unreachable block.
    pub fn id(&self, block: llvm::Block<'m>) -> Option<Block> {
        self.structure.block(self.nodes[&block])
    }

    pub fn reachable(&self) -> impl Iterator<Item = (Block, llvm::Block<'m>)> {
        self.structure
            .blocks()
            .map(|(id, node)| (id, self.blocks[node as usize]))
    }
}

/// What the ids in a function's facts stand for.
pub struct Numbering<'m> {
    blocks: FxHashMap<Block, llvm::Block<'m>>,
    headers: FxHashMap<Loop, llvm::Block<'m>>,
    values: FxHashMap<Value, llvm::Value<'m>>,
}

impl<'m> Numbering<'m> {
    pub(super) fn new(shape: &Shape<'m>, ids: FxHashMap<llvm::Value<'m>, Value>) -> Self {
        let headers = shape
            .structure
            .loops()
            .map(|(id, node)| (id, shape.blocks[node as usize]));
        Self {
            blocks: shape.reachable().collect(),
            headers: headers.collect(),
            values: ids.into_iter().map(|(value, id)| (id, value)).collect(),
        }
    }

    pub fn block(&self, id: Block) -> Option<llvm::Block<'m>> {
        self.blocks.get(&id).copied()
    }

    pub fn header(&self, id: Loop) -> Option<llvm::Block<'m>> {
        self.headers.get(&id).copied()
    }

    pub fn value(&self, id: Value) -> Option<llvm::Value<'m>> {
        self.values.get(&id).copied()
    }
}
