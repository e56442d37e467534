//! The facts that follow from a control-flow graph alone.

use loopfacts_facts::{Block, FactsBuilder, Function, Loop, Region};

use super::cfg::NONE;
use super::{Cfg, DominatorTree, LoopForest, RegionTree};

/// A function's blocks, loops and regions, which take the ids from 1 to below [`Self::next_id`].
///
/// A `node` is a block's index in the [`Cfg`].
pub struct Structure {
    cfg: Cfg,
    order: Vec<u32>,
    rank: Vec<u32>,
    dominators: DominatorTree,
    post_dominators: DominatorTree,
    forest: LoopForest,
    /// In reverse post-order.
    headers: Vec<u32>,
    regions: RegionTree,
}

impl Structure {
    pub fn new(cfg: Cfg) -> Self {
        let order = cfg.reverse_postorder();
        let mut rank = vec![NONE; cfg.block_count()];
        for (position, &node) in (0..).zip(&order) {
            rank[node as usize] = position;
        }
        let dominators = DominatorTree::dominators(&cfg);
        let post_dominators = DominatorTree::post_dominators(&cfg);
        let forest = LoopForest::new(&cfg, &dominators);
        let mut headers = forest.headers().to_vec();
        headers.sort_unstable_by_key(|&header| rank[header as usize]);
        let regions = RegionTree::new(&cfg, &dominators, &post_dominators);
        Self {
            cfg,
            order,
            rank,
            dominators,
            post_dominators,
            forest,
            headers,
            regions,
        }
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    pub fn forest(&self) -> &LoopForest {
        &self.forest
    }

    /// The first id that is free for values.
    pub fn next_id(&self) -> u32 {
        // The region of the whole function has no id, which makes up for the function's own.
        (self.order.len() + self.headers.len() + self.regions.regions().len()) as u32
    }

    /// The reachable blocks with their nodes, in ascending order of id.
    pub fn blocks(&self) -> impl Iterator<Item = (Block, u32)> {
        (1..).map(Block).zip(self.order.iter().copied())
    }

    /// The loops with their headers' nodes, in ascending order of id.
    pub fn loops(&self) -> impl Iterator<Item = (Loop, u32)> {
        (1 + self.order.len() as u32..)
            .map(Loop)
            .zip(self.headers.iter().copied())
    }

    /// `None` for an unreachable node.
    pub fn block(&self, node: u32) -> Option<Block> {
        self.dominators
            .contains(node)
            .then(|| self.reachable_block(node))
    }

    /// The sources of the back edges to `header`, once per edge.
    pub fn latches(&self, header: u32) -> impl Iterator<Item = u32> {
        let predecessors = self.cfg.predecessors(header).iter().copied();
        predecessors.filter(move |&node| self.dominators.dominates(header, node))
    }

    /// The block through which the loop is reached from outside.
    pub fn before(&self, header: u32) -> Option<u32> {
        self.dominators.parent(header)
    }

    fn reachable_block(&self, node: u32) -> Block {
        Block(1 + self.rank[node as usize])
    }

    /// Writes `function`, edges, dominance, loops and regions. `address_taken` says which nodes can
    /// be entered by other ways than the graph's edges.
    pub fn emit(&self, facts: &mut FactsBuilder, address_taken: impl Fn(u32) -> bool) {
        facts.function(Function::THIS, self.reachable_block(0));
        self.emit_edges(facts, address_taken);
        self.emit_dominance(facts);
        self.emit_loops(facts);
        self.emit_regions(facts);
    }

    fn emit_edges(&self, facts: &mut FactsBuilder, address_taken: impl Fn(u32) -> bool) {
        let mut last_source = vec![NONE; self.cfg.block_count()];
        for (block, node) in self.blocks() {
            let (predecessors, successors) =
                (self.cfg.predecessors(node), self.cfg.successors(node));
            let entering = predecessors
                .iter()
                .filter(|&&from| self.block(from).is_some())
                .count();
            facts.edge_counts(block, entering as i64, successors.len() as i64);
            if entering < predecessors.len() || address_taken(node) {
                facts.hidden_entry(block);
            }
            for &next in successors {
                if std::mem::replace(&mut last_source[next as usize], node) != node {
                    let target = self.reachable_block(next);
                    facts.edge(block, target);
                    if target <= block && !self.dominators.dominates(next, node) {
                        facts.irreducible_edge(block, target);
                    }
                }
            }
        }
    }

    fn emit_dominance(&self, facts: &mut FactsBuilder) {
        for (block, node) in self.blocks() {
            if let Some(above) = self.dominators.parent(node) {
                facts.immediate_dominator(block, self.reachable_block(above));
            }
            if let Some(above) = self.post_dominators.parent(node) {
                facts.immediate_post_dominator(block, self.reachable_block(above));
            }
            if let Some((first, last)) = self.dominators.interval(node) {
                facts.dominator_interval(block, first.into(), last.into());
            }
            if let Some((first, last)) = self.post_dominators.interval(node) {
                facts.post_dominator_interval(block, first.into(), last.into());
            }
        }
    }

    fn emit_loops(&self, facts: &mut FactsBuilder) {
        let mut loop_at = vec![Loop(0); self.cfg.block_count()];
        // A loop's parent comes before it.
        for (id, header) in self.loops() {
            loop_at[header as usize] = id;
            facts.natural_loop(id, Function::THIS);
            facts.loop_header(id, self.reachable_block(header));
            if let Some(parent) = self.forest.parent(header) {
                facts.loop_parent(id, loop_at[parent as usize]);
            }
        }
        for (block, node) in self.blocks() {
            if let Some(header) = self.forest.innermost(node) {
                facts.innermost_loop(block, loop_at[header as usize]);
            }
        }
    }

    fn emit_regions(&self, facts: &mut FactsBuilder) {
        let before_first = (self.order.len() + self.headers.len()) as u32;
        let id = |index: u32| (index != 0).then_some(Region(before_first + index));
        for (index, region) in (0..).zip(self.regions.regions()) {
            let (Some(this), Some(exit)) = (id(index), region.exit) else {
                continue;
            };
            facts.region(
                this,
                self.reachable_block(region.entry),
                self.reachable_block(exit),
            );
            if let Some(parent) = region.parent.and_then(id) {
                facts.region_parent(this, parent);
            }
        }
        for (block, node) in self.blocks() {
            if let Some(region) = self.regions.innermost(node).and_then(id) {
                facts.innermost_region(block, region);
            }
        }
    }
}
