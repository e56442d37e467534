//! Canonical single-entry single-exit regions, the same as LLVM's `RegionInfo` finds.
//!
//! LLVM tests a candidate with dominance frontiers, which can be quadratic in size. Counting the
//! edges that leave each dominator subtree answers the same question.

use super::cfg::{Adjacency, Cfg, NONE, find};
use super::dominators::DominatorTree;

/// Blocks that control enters only at `entry` and leaves only for `exit`, which is not one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub entry: u32,
    /// `None` for the whole function.
    pub exit: Option<u32>,
    pub parent: Option<u32>,
}

/// The regions of a function. Region 0 is the whole function, and parents precede children.
#[derive(Clone, Debug)]
pub struct RegionTree {
    regions: Vec<Region>,
    innermost: Vec<u32>,
}

impl RegionTree {
    pub fn new(cfg: &Cfg, dominators: &DominatorTree, post_dominators: &DominatorTree) -> Self {
        let exits = canonical_exits(cfg, dominators, post_dominators);
        let mut regions = vec![Region {
            entry: 0,
            exit: None,
            parent: None,
        }];
        let mut innermost = vec![NONE; cfg.block_count()];
        for &block in dominators.preorder() {
            let mut region = dominators
                .parent(block)
                .map_or(0, |above| innermost[above as usize]);
            while regions[region as usize].exit == Some(block) {
                region = regions[region as usize].parent.unwrap_or(0);
            }
            for &exit in exits.of(block).iter().rev() {
                regions.push(Region {
                    entry: block,
                    exit: Some(exit),
                    parent: Some(region),
                });
                region = regions.len() as u32 - 1;
            }
            innermost[block as usize] = region;
        }
        Self { regions, innermost }
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The smallest region that holds `block`, if the entry reaches it.
    pub fn innermost(&self, block: u32) -> Option<u32> {
        Some(self.innermost[block as usize]).filter(|&region| region != NONE)
    }
}

/// For each block, the exits of the canonical regions that start there, smallest region first.
fn canonical_exits(
    cfg: &Cfg,
    dominators: &DominatorTree,
    post_dominators: &DominatorTree,
) -> Adjacency {
    let boundaries = Boundaries::new(cfg, dominators);
    // The end of the longest run of regions that starts at each block. Stepping over runs is what
    // leaves out regions that are only a sequence of smaller ones.
    let mut run_end: Vec<u32> = (0..cfg.block_count() as u32).collect();
    let mut found = Vec::new();
    for &entry in dominators.preorder().iter().rev() {
        let mut last_exit = entry;
        let mut at = entry;
        while let Some(exit) = post_dominators.parent(run_end[at as usize]) {
            if boundaries.is_region(entry, exit) {
                last_exit = exit;
                if cfg.successors(entry) != [exit] {
                    found.push((entry, exit));
                }
            }
            if !dominators.dominates(entry, exit) || boundaries.leaks_before(entry, exit) {
                break;
            }
            at = exit;
        }
        run_end[entry as usize] = run_end[last_exit as usize];
    }
    Adjacency::new(cfg.block_count(), found.into_iter())
}

/// A summary of the edges that leave each subtree of the dominator tree.
struct Boundaries<'a> {
    dominators: &'a DominatorTree,
    depth: Vec<u32>,
    leaving: Vec<i64>,
    /// The greatest depth of a block that those edges lead to.
    deepest_target: Vec<u32>,
    /// The preorder numbers of each block's predecessors, ascending.
    predecessor_numbers: Adjacency,
}

impl<'a> Boundaries<'a> {
    fn new(cfg: &Cfg, dominators: &'a DominatorTree) -> Self {
        let blocks = cfg.block_count();
        let above = |block| dominators.parent(block).unwrap_or(block);
        let mut depth = vec![0; blocks];
        for &block in &dominators.preorder()[1..] {
            depth[block as usize] = depth[above(block) as usize] + 1;
        }
        let numbered_edges = (0..)
            .zip(dominators.preorder())
            .flat_map(|(number, &from)| cfg.successors(from).iter().map(move |&to| (to, number)));
        let predecessor_numbers = Adjacency::new(blocks, numbered_edges);

        let mut edges: Vec<_> = cfg
            .edges()
            .filter(|&(from, _)| dominators.contains(from))
            .collect();
        edges.sort_unstable_by_key(|&(_, to)| std::cmp::Reverse(depth[to as usize]));
        let mut leaving = vec![0; blocks];
        let mut deepest_target = vec![0; blocks];
        let mut unset: Vec<u32> = (0..blocks as u32).collect();
        for (from, to) in edges {
            // The edge leaves the subtrees on the way from its source up to this block.
            let common = if dominators.dominates(to, from) {
                to
            } else {
                above(to)
            };
            leaving[from as usize] += 1;
            leaving[common as usize] -= 1;
            let mut at = find(&mut unset, from);
            while depth[at as usize] > depth[common as usize] {
                deepest_target[at as usize] = depth[to as usize];
                unset[at as usize] = above(at);
                at = find(&mut unset, at);
            }
        }
        for &block in dominators.preorder()[1..].iter().rev() {
            leaving[above(block) as usize] += leaving[block as usize];
        }
        Self {
            dominators,
            depth,
            leaving,
            deepest_target,
            predecessor_numbers,
        }
    }

    fn edges_between(&self, subtree: u32, target: u32) -> i64 {
        let Some((first, last)) = self.dominators.interval(subtree) else {
            return 0;
        };
        let numbers = self.predecessor_numbers.of(target);
        (numbers.partition_point(|&n| n <= last) - numbers.partition_point(|&n| n < first)) as i64
    }

    /// The edges that leave the subtree of `exit`, other than for `entry`.
    fn leaving_after(&self, entry: u32, exit: u32) -> i64 {
        self.leaving[exit as usize] - self.edges_between(exit, entry)
    }

    /// Whether an edge must leave the subtree of `entry` from above `exit`, which it dominates. No
    /// later post-dominator can then end a region, and stopping keeps deep nests linear.
    fn leaks_before(&self, entry: u32, exit: u32) -> bool {
        self.leaving[entry as usize] > self.leaving_after(entry, exit)
    }

    /// `exit` must post-dominate `entry`.
    fn is_region(&self, entry: u32, exit: u32) -> bool {
        let leaving = self.leaving[entry as usize];
        if !self.dominators.dominates(entry, exit) {
            return leaving == self.edges_between(entry, exit);
        }
        let no_side_entrance = self.deepest_target[exit as usize] <= self.depth[entry as usize];
        no_side_entrance && leaving == self.leaving_after(entry, exit)
    }
}
