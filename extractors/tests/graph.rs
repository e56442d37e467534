//! The fast graph algorithms against their textbook definitions, on seeded random graphs.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use loopfacts_extractors::graph::{Cfg, DominatorTree, LoopForest, RegionTree, Structure};
use loopfacts_facts::{FactsBuilder, Relation};

mod textbook {
    // The macro generates code that is not ours to tidy.
    #![allow(clippy::all)]

    crepe::crepe! {
        @input pub struct Start(pub u32);
        @input pub struct Edge(pub u32, pub u32);
        @output pub struct Dominates(pub u32, pub u32);
        @output pub struct InLoop(pub u32, pub u32);
        @output pub struct Irreducible(pub u32, pub u32);
        @output pub struct Closed(pub u32, pub u32);

        struct Reachable(u32);
        Reachable(block) <- Start(block);
        Reachable(to) <- Reachable(from), Edge(from, to);

        // `a` dominates `b` when no path from the start reaches `b` and avoids `a`.
        struct Avoids(u32, u32);
        Avoids(a, start) <- Reachable(a), Start(start), (a != start);
        Avoids(a, to) <- Avoids(a, from), Edge(from, to), (a != to);
        Dominates(a, b) <- Reachable(a), Reachable(b), !Avoids(a, b);

        // A loop is its header, and what reaches a back edge without passing the header.
        InLoop(header, header) <- Edge(latch, header), Dominates(header, latch);
        InLoop(header, latch) <- Edge(latch, header), Dominates(header, latch);
        InLoop(header, from) <- InLoop(header, to), (to != header), Edge(from, to), Reachable(from);

        // An edge on a cycle that has no back edge.
        struct Forward(u32, u32);
        Forward(from, to) <- Edge(from, to), Reachable(from), !Dominates(to, from);
        struct Leads(u32, u32);
        Leads(from, to) <- Forward(from, to);
        Leads(from, to) <- Leads(from, via), Forward(via, to);
        Irreducible(from, to) <- Forward(from, to), Leads(to, from);

        // The blocks between an entry and an exit are closed when no edge leaves them but for the
        // exit, and none enters them but at the entry.
        struct After(u32, u32, u32);
        After(entry, exit, block) <- Dominates(entry, exit), Dominates(exit, block);
        struct Inside(u32, u32, u32);
        Inside(entry, exit, block) <- Reachable(exit), Dominates(entry, block), !After(entry, exit, block);
        struct Open(u32, u32);
        Open(entry, exit) <- Inside(entry, exit, from), Edge(from, to), (to != exit), !Inside(entry, exit, to);
        Open(entry, exit) <- Inside(entry, exit, to), (to != entry), Edge(from, to), Reachable(from), !Inside(entry, exit, from);
        Closed(entry, exit) <- Reachable(entry), Reachable(exit), (entry != exit), !Open(entry, exit);
    }

    pub type Pairs = std::collections::BTreeSet<(u32, u32)>;

    pub struct Answers {
        pub dominates: Pairs,
        pub in_loop: Pairs,
        pub irreducible: Pairs,
        pub closed: Pairs,
    }

    pub fn solve(start: u32, edges: impl Iterator<Item = (u32, u32)>) -> Answers {
        let mut program = Crepe::new();
        program.extend([Start(start)]);
        program.extend(edges.map(|(from, to)| Edge(from, to)));
        let (dominates, in_loop, irreducible, closed) = program.run();
        Answers {
            dominates: dominates.iter().map(|row| (row.0, row.1)).collect(),
            in_loop: in_loop.iter().map(|row| (row.0, row.1)).collect(),
            irreducible: irreducible.iter().map(|row| (row.0, row.1)).collect(),
            closed: closed.iter().map(|row| (row.0, row.1)).collect(),
        }
    }
}

use textbook::{Pairs, solve};

/// Mostly chains with short jumps, which makes nests and regions likely. Dead blocks, endless
/// cycles, parallel edges and irreducible flow all occur.
fn graphs() -> impl Iterator<Item = Cfg> {
    (0..400).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let blocks = random.u32(1..12);
        let mut edges = Vec::new();
        for from in 0..blocks {
            if from + 1 < blocks && random.u8(..10) > 0 {
                edges.push((from, from + 1));
            }
            while random.u8(..10) < 3 {
                let near = from.saturating_sub(2)..blocks.min(from + 4);
                let targets = if random.bool() { near } else { 0..blocks };
                edges.push((from, random.u32(targets)));
            }
        }
        Cfg::new(blocks as usize, &edges)
    })
}

fn blocks(cfg: &Cfg) -> std::ops::Range<u32> {
    0..cfg.block_count() as u32
}

/// The pairs of the tree by its intervals, which must agree with its parents.
fn ancestry(cfg: &Cfg, tree: &DominatorTree) -> Pairs {
    let pairs = blocks(cfg).flat_map(|a| blocks(cfg).map(move |b| (a, b)));
    let by_interval: Pairs = pairs.filter(|&(a, b)| tree.dominates(a, b)).collect();
    let above = |b| std::iter::successors(Some(b), |&a| tree.parent(a)).map(move |a| (a, b));
    assert_eq!(
        by_interval,
        tree.preorder().iter().copied().flat_map(above).collect()
    );
    by_interval
}

#[test]
fn dominators_and_loops() {
    let mut nested = 0;
    for cfg in graphs() {
        let (expected, tree) = (solve(0, cfg.edges()), DominatorTree::dominators(&cfg));
        assert_eq!(ancestry(&cfg, &tree), expected.dominates, "{cfg:?}");
        let forest = LoopForest::new(&cfg, &tree);
        let members = blocks(&cfg).flat_map(|block| forest.around(block).map(move |h| (h, block)));
        assert_eq!(members.collect::<Pairs>(), expected.in_loop, "{cfg:?}");
        assert_eq!(
            cfg.has_cycle(),
            !expected.in_loop.is_empty() || !expected.irreducible.is_empty()
        );
        nested += forest
            .headers()
            .iter()
            .filter_map(|&header| forest.parent(header))
            .count();
    }
    assert!(nested > 50, "{nested}");
}

#[test]
fn post_dominators() {
    let mut endless = 0;
    for cfg in graphs() {
        // An exit follows each block with no successor, and a root of each cycle that is never left.
        let (tree, exit) = (
            DominatorTree::post_dominators(&cfg),
            cfg.block_count() as u32,
        );
        let reach = |from| {
            solve(from, cfg.edges())
                .dominates
                .into_iter()
                .map(|pair| pair.1)
        };
        let reach: Vec<BTreeSet<u32>> = blocks(&cfg).map(|from| reach(from).collect()).collect();
        let mut roots = BTreeMap::new();
        for block in blocks(&cfg).filter(|&block| tree.parent(block).is_none()) {
            let reached = &reach[block as usize];
            if reached
                .iter()
                .all(|&other| reach[other as usize].contains(&block))
            {
                assert_eq!(roots.insert(reached, block), None, "{cfg:?}");
                endless += cfg.successors(block).len().min(1);
            }
        }
        let edges = cfg.edges().chain(roots.values().map(|&root| (root, exit)));
        let mut expected = solve(exit, edges.map(|(from, to)| (to, from))).dominates;
        expected.retain(|&(above, _)| above != exit);
        assert_eq!(ancestry(&cfg, &tree), expected, "{cfg:?}");
        assert!(blocks(&cfg).all(|block| tree.contains(block)));
    }
    assert!(endless > 20, "{endless}");
}

#[test]
fn irreducible_edges_break_every_irreducible_cycle_and_no_other() {
    let mut irreducible = 0;
    for cfg in graphs() {
        let (structure, mut facts) = (Structure::new(cfg.clone()), FactsBuilder::default());
        structure.emit(&mut facts, |_| false);
        let nodes: BTreeMap<i64, u32> =
            structure.blocks().map(|(id, n)| (id.0.into(), n)).collect();
        let facts = facts.finish();
        let found: Pairs = facts
            .rows(Relation::IrreducibleEdge)
            .map(|row| (nodes[&row[0]], nodes[&row[1]]))
            .collect();
        let expected = solve(0, cfg.edges());
        let back = |&(from, to): &(u32, u32)| expected.dominates.contains(&(to, from));
        let rest: Vec<_> = cfg
            .edges()
            .filter(|edge| !found.contains(edge) && !back(edge))
            .collect();
        assert!(found.is_subset(&expected.irreducible), "{cfg:?}");
        assert!(!Cfg::new(cfg.block_count(), &rest).has_cycle(), "{cfg:?}");
        irreducible += found.len().min(1);
    }
    assert!(irreducible > 10, "{irreducible}");
}

#[test]
fn regions() {
    let mut total = 0;
    for cfg in graphs() {
        let (tree, post) = (
            DominatorTree::dominators(&cfg),
            DominatorTree::post_dominators(&cfg),
        );
        let mut all = solve(0, cfg.edges()).closed;
        all.retain(|&(entry, exit)| post.dominates(exit, entry));
        // A canonical region is neither two regions in a row, nor one block with one edge.
        let is_sequence = |entry, exit| {
            let between = |via| tree.dominates(entry, via) && all.contains(&(via, exit));
            blocks(&cfg).any(|via| all.contains(&(entry, via)) && between(via))
        };
        let is_canonical = |&(a, b): &(u32, u32)| !is_sequence(a, b) && cfg.successors(a) != [b];
        let expected: Pairs = all.iter().copied().filter(is_canonical).collect();

        let found = RegionTree::new(&cfg, &tree, &post);
        let regions = found.regions();
        let pairs = regions
            .iter()
            .filter_map(|region| Some((region.entry, region.exit?)));
        assert_eq!(pairs.collect::<Pairs>(), expected, "{cfg:?}");
        for &block in tree.preorder() {
            let holds = |&index: &u32| {
                let region = regions[index as usize];
                let is_past =
                    |exit| tree.dominates(region.entry, exit) && tree.dominates(exit, block);
                tree.dominates(region.entry, block) && !region.exit.is_some_and(is_past)
            };
            let around =
                std::iter::successors(found.innermost(block), |&r| regions[r as usize].parent);
            let holders: HashSet<u32> = (0..regions.len() as u32).filter(holds).collect();
            assert_eq!(
                around.collect::<HashSet<_>>(),
                holders,
                "{block} in {cfg:?}"
            );
        }
        total += expected.len();
    }
    assert!(total > 300, "{total}");
}

/// Recursion would overflow the stack here, and anything quadratic would not end.
#[test]
fn a_very_deep_nest() {
    const DEPTH: u32 = 50_000;
    let forward = (0..=2 * DEPTH).map(|block| (block, block + 1));
    let back = (1..=DEPTH).map(|header| (2 * DEPTH + 1 - header, header));
    let edges: Vec<_> = forward.chain(back).collect();
    let structure = Structure::new(Cfg::new(2 * DEPTH as usize + 2, &edges));
    assert_eq!(structure.forest().around(DEPTH).count(), DEPTH as usize);
}
