//! The iterations in which each block of a SCoP runs.
//!
//! The SCoP, and the body of each loop in it, is a level: an acyclic graph once its inner loops are
//! single nodes. A block's domain joins what it takes to reach it at each level around it.

use super::Model;
use super::isl::{Notation, is_identifier_part};
use loopfacts_datalog::Cell;
use loopfacts_facts::Relation;
use std::collections::BTreeMap;

/// A condition that would pass either limit gives way to a weaker one, and is marked inexact.
const MOST_PIECES: usize = 64;
const MOST_BYTES: usize = 4096;

/// Where control goes when it leaves a level, or goes round again. Later than every block.
const END: Cell = Cell::MAX;

#[derive(Clone)]
pub(super) struct Condition {
    /// All of these hold.
    pub parts: Vec<String>,
    pub exact: bool,
    /// A bound on the number of convex pieces.
    pieces: usize,
}

impl Condition {
    const ALWAYS: Self = Self {
        parts: Vec::new(),
        exact: true,
        pieces: 1,
    };
    const POSSIBLY: Self = Self {
        parts: Vec::new(),
        exact: false,
        pieces: 1,
    };

    fn new(text: String, pieces: usize) -> Self {
        match pieces <= MOST_PIECES && text.len() <= MOST_BYTES {
            true => Self {
                parts: vec![text],
                exact: true,
                pieces,
            },
            false => Self::POSSIBLY,
        }
    }

    fn and(&self, other: &Self) -> Self {
        let parts = [&self.parts[..], &other.parts[..]].concat();
        let pieces = self.pieces * other.pieces;
        match pieces <= MOST_PIECES && parts.iter().map(String::len).sum::<usize>() <= MOST_BYTES {
            true => Self {
                parts,
                exact: self.exact && other.exact,
                pieces,
            },
            false => Self {
                exact: false,
                ..self.clone()
            },
        }
    }

    fn any(mut choices: Vec<Self>) -> Self {
        if choices.len() <= 1 {
            return choices.pop().unwrap_or(Self::new("1 <= 0".into(), 1));
        }
        let exact = choices.iter().all(|choice| choice.exact);
        let is_shared = |&(position, part): &(usize, &String)| {
            choices
                .iter()
                .all(|choice| choice.parts.get(position) == Some(part))
        };
        let shared = choices[0]
            .parts
            .iter()
            .enumerate()
            .take_while(is_shared)
            .count();
        let fewest = choices
            .iter()
            .map(|choice| choice.pieces)
            .min()
            .unwrap_or(1);
        let common = Self {
            parts: choices[0].parts[..shared].to_vec(),
            exact,
            pieces: fewest,
        };
        if choices.iter().any(|choice| choice.parts.len() == shared) {
            return common;
        }
        let rests: Vec<String> = choices
            .iter()
            .map(|choice| choice.parts[shared..].join(" and "))
            .collect();
        let pieces = choices
            .iter()
            .map(|choice| choice.pieces)
            .sum::<usize>()
            .div_ceil(fewest);
        common.and(&Self::new(format!("({})", rests.join(" or ")), pieces))
    }
}

struct Builder<'a, 'm> {
    model: Model<'m>,
    notation: &'a mut Notation<'m>,
    /// The loops around each block of the SCoP.
    nests: BTreeMap<Cell, Vec<Cell>>,
    /// The blocks of each loop, and under `None` those of the whole SCoP.
    members: BTreeMap<Option<Cell>, Vec<Cell>>,
}

/// What it takes, within one pass through a level, to reach each node and to go round again.
struct Level {
    reach: BTreeMap<Cell, Condition>,
    repeat: Condition,
}

/// By block, in order.
pub(super) fn of_blocks<'m>(
    model: Model<'m>,
    notation: &mut Notation<'m>,
) -> Vec<(Cell, Condition)> {
    let blocks = model.rows.scop_block.all([model.scop]).into_iter();
    let nests: BTreeMap<_, _> = blocks
        .map(|block| (block, model.loops_around(block)))
        .collect();
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for (&block, nest) in &nests {
        for level in nest.iter().copied().map(Some).chain([None]) {
            members.entry(level).or_default().push(block);
        }
    }
    let (mut builder, mut domains) = (
        Builder {
            model,
            notation,
            nests,
            members,
        },
        Vec::new(),
    );
    builder.descend(&[], Condition::ALWAYS, &mut domains);
    domains.sort_by_key(|(block, _)| *block);
    domains
}

impl Builder<'_, '_> {
    /// Adds the domains of the blocks in the innermost loop of `nest`, which starts when `entered`.
    fn descend(&mut self, nest: &[Cell], entered: Condition, domains: &mut Vec<(Cell, Condition)>) {
        let level = self.level(nest);
        let running = match nest.last() {
            Some(&id) => entered.and(&self.bounds(id, &level.repeat)),
            None => entered,
        };
        for (node, reach) in level.reach {
            match self.nests[&node].get(..=nest.len()).map(<[Cell]>::to_vec) {
                Some(inner) => self.descend(&inner, running.and(&reach), domains),
                None => domains.push((node, running.and(&reach))),
            }
        }
    }

    fn header(&self, of: Cell) -> Option<Cell> {
        self.model.related(Relation::LoopHeader, of)
    }

    /// The node of the level that holds `block`: itself, or the header of an inner loop.
    fn node(&self, nest: &[Cell], block: Cell) -> Option<Cell> {
        let inner = self.nests.get(&block)?.strip_prefix(nest)?.first();
        let node = inner.map_or(Some(block), |&id| self.header(id));
        node.filter(|node| self.nests.contains_key(node))
    }

    /// The successors of a block, but for the error blocks that the SCoP assumes away.
    fn successors(&self, block: Cell) -> Vec<Cell> {
        let Model {
            rows,
            subject,
            scop,
            ..
        } = self.model;
        let edges = subject.names.index.rows(Relation::Edge, block);
        let targets = edges.map(|edge| subject.id(edge[1]));
        targets
            .filter(|&to| self.nests.contains_key(&to) || rows.scop.has([scop, to]))
            .collect()
    }

    fn level(&mut self, nest: &[Cell]) -> Level {
        let header = nest.last().and_then(|&id| self.header(id));
        // By node: the blocks that its edges lead to, and the nodes that those are.
        let mut graph = BTreeMap::<Cell, BTreeMap<Cell, Cell>>::new();
        for block in (self.members.remove(&nest.last().copied())).unwrap_or_default() {
            let Some(from) = self.node(nest, block) else {
                continue;
            };
            let edges = graph.entry(from).or_default();
            for target in self.successors(block) {
                match self.node(nest, target).filter(|_| Some(target) != header) {
                    Some(to) if to == from => None,
                    to => edges.insert(target, to.filter(|&to| to > from).unwrap_or(END)),
                };
            }
        }
        let post_dominators = post_dominators(&graph);
        let mut arrivals = BTreeMap::<Cell, Vec<Condition>>::new();
        let mut certain = BTreeMap::<Cell, Condition>::new();
        let (mut reach, mut repeats) = (BTreeMap::new(), Vec::new());
        let dominators = dominators(&graph);
        for (&node, edges) in &graph {
            let here = match (certain.remove(&node), arrivals.remove(&node)) {
                (Some(condition), _) => condition,
                (None, None) if reach.is_empty() => Condition::ALWAYS,
                (None, arrivals) => Condition::any(arrivals.unwrap_or_default()),
            };
            // A node that post-dominates its dominator runs exactly when that does.
            if dominators.get(&post_dominators[&node]) == Some(&node) {
                certain.insert(post_dominators[&node], here.clone());
            }
            for (&target, &to) in edges {
                let is_plain_block = self.nests[&node].len() == nest.len();
                let taken = match edges.len() {
                    1 => here.clone(),
                    _ if is_plain_block => here.and(&self.edge(node, target)),
                    _ => here.and(&Condition::POSSIBLY),
                };
                match Some(target) == header {
                    true => repeats.push(taken),
                    false => arrivals.entry(to).or_default().push(taken),
                }
            }
            reach.insert(node, here);
        }
        Level {
            reach,
            repeat: Condition::any(repeats),
        }
    }

    fn edge(&mut self, from: Cell, to: Cell) -> Condition {
        let Model { rows, scop, .. } = self.model;
        let cells = rows.scop_edge.all([scop, from, to]);
        if cells.is_empty() || rows.scop_approximated.has([scop, from]) {
            return Condition::POSSIBLY;
        }
        self.notation.enter(from);
        let table = self.model.subject.analysis.arithmetic.table();
        let mut ranked: Vec<_> = cells
            .into_iter()
            .map(|cell| (table.get(cell).map(|expr| table.rank(expr)), cell))
            .collect();
        drop(table);
        ranked.sort_unstable();
        let written = ranked
            .into_iter()
            .map(|(_, cell)| self.notation.condition(cell));
        Condition::any(
            written
                .map(|each| {
                    each.map_or(Condition::POSSIBLY, |(text, pieces)| {
                        Condition::new(text, pieces)
                    })
                })
                .collect(),
        )
    }

    /// The iterations of a loop. One with no count runs while all earlier ones went round again.
    fn bounds(&mut self, id: Cell, repeat: &Condition) -> Condition {
        let Model { rows, scop, .. } = self.model;
        let iterator = self.notation.iterator(id);
        self.header(id).map(|header| self.notation.enter(header));
        let count = rows.scop_backedge_count.get([scop, id]);
        if let Some(count) = count.and_then(|count| self.notation.value(count)) {
            return Condition::new(format!("0 <= {iterator} <= {count}"), 1);
        }
        let started = Condition {
            exact: repeat.exact,
            ..Condition::new(format!("0 <= {iterator}"), 1)
        };
        if repeat.parts.is_empty() {
            return started;
        }
        let earlier = self.notation.fresh(&format!("{iterator}_earlier"));
        let repeated = renamed(&repeat.parts.join(" and "), &iterator, &earlier);
        let text =
            format!("not (exists ({earlier} : 0 <= {earlier} < {iterator} and not ({repeated})))");
        started.and(&Condition::new(text, 2 * repeat.pieces))
    }
}

type Graph = BTreeMap<Cell, BTreeMap<Cell, Cell>>;

/// The nearest common ancestor in a tree whose parents lie the way that `is_deeper` does not.
fn meet(
    tree: &BTreeMap<Cell, Cell>,
    mut pair: [Cell; 2],
    is_deeper: fn(&Cell, &Cell) -> bool,
) -> Option<Cell> {
    while pair[0] != pair[1] {
        let deeper = usize::from(is_deeper(&pair[1], &pair[0]));
        pair[deeper] = *tree.get(&pair[deeper])?;
    }
    Some(pair[0])
}

/// Edges only ascend, so one pass in order finds each node's nearest dominator.
fn dominators(graph: &Graph) -> BTreeMap<Cell, Cell> {
    // The latest come first, so that the walk up from them never starts again.
    let mut sources = BTreeMap::<Cell, Vec<Cell>>::new();
    for (&from, edges) in graph.iter().rev() {
        (edges.values()).for_each(|&to| sources.entry(to).or_default().push(from));
    }
    let mut tree = BTreeMap::new();
    for (to, sources) in sources {
        let common = |a, b| meet(&tree, [a, b], Cell::gt).unwrap_or(Cell::MIN);
        tree.insert(to, sources.into_iter().reduce(common).unwrap_or(Cell::MIN));
    }
    tree
}

fn post_dominators(graph: &Graph) -> BTreeMap<Cell, Cell> {
    let mut tree = BTreeMap::new();
    for (&from, edges) in graph.iter().rev() {
        let common = edges
            .values()
            .copied()
            .reduce(|a, b| meet(&tree, [a, b], Cell::lt).unwrap_or(END));
        tree.insert(from, common.unwrap_or(END));
    }
    tree
}

fn renamed(text: &str, old: &str, new: &str) -> String {
    let words = text
        .split_inclusive(|c| !is_identifier_part(c))
        .map(|word| match word.strip_prefix(old) {
            Some(rest) if !rest.starts_with(is_identifier_part) => format!("{new}{rest}"),
            _ => word.to_owned(),
        });
    words.collect()
}
