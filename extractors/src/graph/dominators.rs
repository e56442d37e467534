//! Dominator and post-dominator trees, by Lengauer and Tarjan's algorithm.

use super::cfg::{Adjacency, Cfg, NONE};

/// A dominator or post-dominator tree, numbered so that an ancestor test is two comparisons.
#[derive(Clone, Debug)]
pub struct DominatorTree {
    parent: Vec<u32>,
    first: Vec<u32>,
    last: Vec<u32>,
    preorder: Vec<u32>,
}

impl DominatorTree {
    /// Blocks that the entry does not reach are not in the tree.
    pub fn dominators(cfg: &Cfg) -> Self {
        let parent = immediate_dominators(&cfg.successors, &cfg.predecessors, 0);
        Self::numbered(parent, 0, cfg.block_count())
    }

    /// Holds every block, as a forest. As in LLVM, the roots are the blocks without successors
    /// and one block of each cycle that nothing leaves.
    pub fn post_dominators(cfg: &Cfg) -> Self {
        let exit = cfg.block_count() as u32;
        let roots = post_dominator_roots(cfg);
        let edges = cfg.edges().chain(roots.iter().map(|&root| (root, exit)));
        let forward = Adjacency::new(exit as usize + 1, edges.clone());
        let backward = Adjacency::new(exit as usize + 1, edges.map(|(from, to)| (to, from)));
        let parent = immediate_dominators(&backward, &forward, exit);
        Self::numbered(parent, exit, cfg.block_count())
    }

    /// Nodes from `blocks` up are artificial, and are dropped once the tree is numbered.
    fn numbered(mut parent: Vec<u32>, root: u32, blocks: usize) -> Self {
        let edges = (0..).zip(&parent).filter(|(_, above)| **above != NONE);
        let children = Adjacency::new(parent.len(), edges.map(|(node, &above)| (above, node)));
        let search = children.search(root);
        let mut last = search.number.clone();
        for &node in search.preorder[1..].iter().rev() {
            let above = parent[node as usize] as usize;
            last[above] = last[above].max(last[node as usize]);
        }
        for above in parent.iter_mut().filter(|above| **above as usize >= blocks) {
            *above = NONE;
        }
        let mut preorder = search.preorder;
        preorder.retain(|&node| (node as usize) < blocks);
        Self {
            parent,
            first: search.number,
            last,
            preorder,
        }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: u32) -> Option<u32> {
        Some(self.parent[block as usize]).filter(|&parent| parent != NONE)
    }

    pub fn contains(&self, block: u32) -> bool {
        self.first[block as usize] != NONE
    }

    /// The block's own preorder number, and the greatest among the blocks it dominates.
    pub fn interval(&self, block: u32) -> Option<(u32, u32)> {
        self.contains(block)
            .then(|| (self.first[block as usize], self.last[block as usize]))
    }

    /// Reflexive, and false when either block is not in the tree.
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        self.interval(above)
            .is_some_and(|(first, last)| (first..=last).contains(&self.first[below as usize]))
    }

    /// The blocks of the tree, each before those it dominates.
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }
}

fn immediate_dominators(successors: &Adjacency, predecessors: &Adjacency, root: u32) -> Vec<u32> {
    let search = successors.search(root);
    let count = search.preorder.len();
    // From here to the last loop, a node is its preorder number.
    let mut forest = Forest {
        ancestor: vec![NONE; count],
        best: (0..count as u32).collect(),
        semi: (0..count as u32).collect(),
        path: Vec::new(),
    };
    let mut dominator = vec![0; count];
    let mut bucket = vec![NONE; count];
    let mut next_in_bucket = vec![NONE; count];
    for node in (1..count).rev() {
        let block = search.preorder[node];
        for &predecessor in predecessors.of(block) {
            let number = search.number[predecessor as usize];
            if number != NONE {
                let best = forest.evaluate(number);
                forest.semi[node] = forest.semi[node].min(forest.semi[best as usize]);
            }
        }
        next_in_bucket[node] =
            std::mem::replace(&mut bucket[forest.semi[node] as usize], node as u32);
        let parent = search.number[search.parent[block as usize] as usize];
        forest.ancestor[node] = parent;
        let mut waiting = std::mem::replace(&mut bucket[parent as usize], NONE);
        while waiting != NONE {
            let best = forest.evaluate(waiting);
            let deferred = forest.semi[best as usize] < forest.semi[waiting as usize];
            dominator[waiting as usize] = if deferred { best } else { parent };
            waiting = next_in_bucket[waiting as usize];
        }
    }
    let mut result = vec![NONE; successors.nodes()];
    for node in 1..count {
        if dominator[node] != forest.semi[node] {
            dominator[node] = dominator[dominator[node] as usize];
        }
        result[search.preorder[node] as usize] = search.preorder[dominator[node] as usize];
    }
    result
}

/// The part of the search tree handled so far, with compressed paths.
struct Forest {
    ancestor: Vec<u32>,
    best: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator on the path from `node` to below its root.
    fn evaluate(&mut self, node: u32) -> u32 {
        let mut at = node as usize;
        while self.ancestor[at] != NONE && self.ancestor[self.ancestor[at] as usize] != NONE {
            self.path.push(at);
            at = self.ancestor[at] as usize;
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestor[below] as usize;
            if self.semi[self.best[above] as usize] < self.semi[self.best[below] as usize] {
                self.best[below] = self.best[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.best[node as usize]
    }
}

/// Which block stands for an endless cycle is arbitrary. LLVM's choice is followed, because
/// regions depend on it.
fn post_dominator_roots(cfg: &Cfg) -> Vec<u32> {
    let blocks = 0..cfg.block_count() as u32;
    let mut roots: Vec<u32> = blocks
        .clone()
        .filter(|&block| cfg.successors(block).is_empty())
        .collect();
    let mut reaches_root = vec![false; cfg.block_count()];
    for &root in &roots {
        cfg.predecessors.flood(root, &mut reaches_root);
    }
    let mut reaches_kept_root = reaches_root.clone();
    let mut candidates = Vec::new();
    let mut seen_from = vec![NONE; cfg.block_count()];
    for start in blocks {
        if reaches_root[start as usize] {
            continue;
        }
        let mut furthest = start;
        let mut stack = vec![start];
        while let Some(block) = stack.pop() {
            if !reaches_root[block as usize] && seen_from[block as usize] != start {
                seen_from[block as usize] = start;
                furthest = block;
                let from = stack.len();
                stack.extend(cfg.successors(block));
                stack[from..].sort_unstable();
            }
        }
        candidates.push(furthest);
        cfg.predecessors.flood(furthest, &mut reaches_root);
    }
    // A candidate can only reach later ones, which make it redundant.
    for candidate in candidates.into_iter().rev() {
        if !reaches_kept_root[candidate as usize] {
            roots.push(candidate);
            cfg.predecessors.flood(candidate, &mut reaches_kept_root);
        }
    }
    roots
}
