//! A function's control flow, both as it runs and as it is declared.

use super::{Block, Draft, Function, Id, Operands, instruction};
use crate::graph::{Cfg, DominatorTree};
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

/// A node is a block's index in the function. Edges from unreachable blocks are left out, since
/// they exist only to complete a construct.
pub struct Flow {
    pub(super) cfg: Cfg,
    pub(super) dominators: DominatorTree,
    nodes: FxHashMap<Id, u32>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let nodes: FxHashMap<Id, u32> = function
            .blocks
            .iter()
            .map(|block| block.label)
            .zip(0..)
            .collect();
        let mut edges = Vec::new();
        for (from, block) in (0..).zip(&function.blocks) {
            edges.extend(block.successors().map(|to| (from, nodes[&to])));
        }
        let dominators = DominatorTree::dominators(&Cfg::new(function.blocks.len(), &edges));
        edges.retain(|&(from, _)| dominators.contains(from));
        let cfg = Cfg::new(function.blocks.len(), &edges);
        Self {
            cfg,
            dominators,
            nodes,
        }
    }

    pub(super) fn find(&self, label: Id) -> Option<u32> {
        self.nodes.get(&label).copied()
    }

    pub fn node(&self, label: Id) -> u32 {
        self.nodes[&label]
    }

    pub fn reaches(&self, node: u32) -> bool {
        self.dominators.contains(node)
    }

    pub fn dominates(&self, above: u32, below: u32) -> bool {
        self.dominators.dominates(above, below)
    }

    /// In ascending order, each once.
    pub fn predecessors(&self, node: u32) -> Vec<u32> {
        let mut predecessors = self.cfg.predecessors(node).to_vec();
        predecessors.dedup();
        predecessors
    }

    /// The sources of the back edges to `header`, and those of its other edges.
    pub fn latches_and_entries(&self, header: u32) -> (Vec<u32>, Vec<u32>) {
        self.predecessors(header)
            .into_iter()
            .partition(|&from| self.dominates(header, from))
    }

    /// The blocks from a loop's header up to its merge block, in ascending order. Beyond the natural
    /// loop, they hold the paths to each break and return. `None` unless the loop is structured.
    pub fn construct(&self, function: &Function, header: u32) -> Option<Vec<u32>> {
        let block = |node: u32| &function.blocks[node as usize];
        let merge = self.node(block(header).loop_merge()?.id(0));
        let (mut seen, mut nodes) = (FxHashSet::from_iter([header, merge]), vec![header]);
        let mut done = 0;
        while let Some(&node) = nodes.get(done) {
            let next = block(node).successors().chain(block(node).declared());
            nodes.extend(
                next.map(|label| self.node(label))
                    .filter(|&next| seen.insert(next)),
            );
            done += 1;
        }
        nodes.sort_unstable();
        let is_inside = |node: &u32| nodes.binary_search(node).is_ok();
        let [latch] = self.latches_and_entries(header).0[..] else {
            return None;
        };

        let is_structured = merge != header
            && (nodes.iter().copied().chain([merge]))
                .all(|node| node == header || self.cfg.predecessors(node).iter().all(is_inside))
            && is_inside(&latch)
            && block(latch).terminator.op() != Op::Switch
            && (latch == header || block(latch).merge.is_none())
            && self
                .cfg
                .successors(latch)
                .iter()
                .all(|&next| next == header || next == merge);
        is_structured.then_some(nodes)
    }
}

/// Removes the blocks that never run, or empties them where a construct needs them. Makes the phis
/// match the remaining edges, and puts the blocks in structured order.
pub fn remove_unreachable(function: &mut Function, draft: &mut Draft) {
    let flow = Flow::new(function);
    let mut stubs = FxHashMap::default();
    let mut edges = Vec::new();
    for (node, block) in (0..)
        .zip(&function.blocks)
        .filter(|(node, _)| flow.reaches(*node))
    {
        for (position, label) in block.declared().enumerate() {
            let is_continue_target = position == 1;
            edges.push((node, flow.node(label)));
            match flow.reaches(flow.node(label)) {
                true => {}
                false if is_continue_target => {
                    drop(stubs.insert(label, Block::jump(label, block.label)))
                }
                false => {
                    stubs.entry(label).or_insert(Block::ending(
                        label,
                        instruction(Op::Unreachable, 0, 0, &[]),
                    ));
                }
            }
        }
        edges.extend(
            flow.cfg
                .successors(node)
                .iter()
                .rev()
                .map(|&next| (node, next)),
        );
    }
    let order = Cfg::new(function.blocks.len(), &edges).reverse_postorder();
    let mut old: Vec<_> = function.blocks.drain(..).map(Some).collect();
    let kept = order
        .into_iter()
        .filter_map(|node| old[node as usize].take());
    function
        .blocks
        .extend(kept.map(|block| stubs.remove(&block.label).unwrap_or(block)));

    let mut sources: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for block in &function.blocks {
        block
            .successors()
            .for_each(|to| sources.entry(to).or_default().push(block.label));
    }
    for block in &mut function.blocks {
        let mut sources = sources.remove(&block.label).unwrap_or_default();
        sources.dedup();
        for phi in &mut block.phis {
            let mut operands = Vec::new();
            for &source in &sources {
                let input = phi
                    .inputs()
                    .find(|&(_, from)| from == source && flow.reaches(flow.node(from)));
                let value =
                    input.map_or_else(|| draft.undefined(phi.type_id()), |(value, _)| value);
                operands.extend([value, source]);
            }
            *phi = instruction(Op::Phi, phi.type_id(), phi.result(), &operands);
        }
    }
}
