//! A directed graph over dense indices, and its depth-first orders.

/// Stands for "no node" in the dense tables of this module's algorithms.
pub(super) const NONE: u32 = u32::MAX;

/// For each node, a list of nodes, stored in one allocation.
#[derive(Clone, Debug)]
pub(super) struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Adjacency {
    /// Each list keeps the order in which `edges` names its members.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        for (from, _) in edges.clone() {
            starts[from as usize + 1] += 1;
        }
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut next = starts.clone();
        let mut targets = vec![0; starts[nodes] as usize];
        for (from, to) in edges {
            targets[next[from as usize] as usize] = to;
            next[from as usize] += 1;
        }
        Self { starts, targets }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// Walks depth first from `root`, taking each list in order.
    pub fn search(&self, root: u32) -> Search {
        let mut search = Search {
            preorder: vec![root],
            postorder: Vec::new(),
            number: vec![NONE; self.nodes()],
            parent: vec![NONE; self.nodes()],
        };
        search.number[root as usize] = 0;
        let mut stack = vec![(root, self.of(root).iter())];
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&&next| search.number[next as usize] == NONE) {
                Some(&next) => {
                    search.number[next as usize] = search.preorder.len() as u32;
                    search.parent[next as usize] = *node;
                    search.preorder.push(next);
                    stack.push((next, self.of(next).iter()));
                }
                None => {
                    search.postorder.push(*node);
                    stack.pop();
                }
            }
        }
        search
    }

    /// Marks all that `root` reaches through unmarked nodes.
    pub fn flood(&self, root: u32, marked: &mut [bool]) {
        let mut stack = vec![root];
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut marked[node as usize], true) {
                stack.extend(self.of(node));
            }
        }
    }
}

/// The result of a depth-first search.
pub(super) struct Search {
    pub preorder: Vec<u32>,
    pub postorder: Vec<u32>,
    /// Each node's position in `preorder`, or `NONE`.
    pub number: Vec<u32>,
    pub parent: Vec<u32>,
}

/// A control-flow graph. Blocks are numbered from 0, the entry; edges may repeat.
#[derive(Clone, Debug)]
pub struct Cfg {
    pub(super) successors: Adjacency,
    pub(super) predecessors: Adjacency,
}

impl Cfg {
    /// A block's successors keep the order they have in `edges`.
    ///
    /// # Panics
    /// If there is no block, or an edge names one that does not exist.
    pub fn new(blocks: usize, edges: &[(u32, u32)]) -> Self {
        assert!(blocks > 0, "a control-flow graph has an entry");
        Self {
            successors: Adjacency::new(blocks, edges.iter().copied()),
            predecessors: Adjacency::new(blocks, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    pub fn block_count(&self) -> usize {
        self.successors.nodes()
    }

    pub fn successors(&self, block: u32) -> &[u32] {
        self.successors.of(block)
    }

    pub fn predecessors(&self, block: u32) -> &[u32] {
        self.predecessors.of(block)
    }

    pub fn edges(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.block_count() as u32)
            .flat_map(|from| self.successors(from).iter().map(move |&to| (from, to)))
    }

    /// The blocks that the entry reaches, each before its successors except along cycles.
    pub fn reverse_postorder(&self) -> Vec<u32> {
        let mut order = self.successors.search(0).postorder;
        order.reverse();
        order
    }

    /// Whether the entry reaches a cycle, natural or not.
    pub fn has_cycle(&self) -> bool {
        let mut rank = vec![NONE; self.block_count()];
        for (position, block) in self.reverse_postorder().into_iter().enumerate() {
            rank[block as usize] = position as u32;
        }
        self.edges().any(|(from, to)| {
            rank[from as usize] != NONE && rank[to as usize] <= rank[from as usize]
        })
    }
}

/// The representative of `node` in a union-find forest whose roots link to themselves.
pub(super) fn find(link: &mut [u32], mut node: u32) -> u32 {
    while link[node as usize] != node {
        link[node as usize] = link[link[node as usize] as usize];
        node = link[node as usize];
    }
    node
}
