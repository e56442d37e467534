//! Writes out the iterations in which each block of a SCoP runs, which `scop/domains.dl` derives.

use super::isl::{Notation, is_identifier_part};
use super::model::Model;
use loopfacts_datalog::Cell;
use loopfacts_facts::Relation;
use rustc_hash::FxHashMap;

/// A condition that would pass either limit gives way to a weaker one, and is marked inexact.
const MOST_PIECES: usize = 64;
const MOST_BYTES: usize = 4096;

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
            return choices.pop().unwrap_or(Self::POSSIBLY);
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

struct Writer<'a, 'm> {
    model: Model<'m>,
    notation: &'a mut Notation<'m>,
    /// What it takes to reach each block and loop, in one pass through the loop around it.
    reach: FxHashMap<Cell, Condition>,
}

/// By block, in order.
pub(super) fn of_blocks<'m>(
    model: Model<'m>,
    notation: &mut Notation<'m>,
) -> Vec<(Cell, Condition)> {
    let blocks = model.rows.scop_block.column([model.scop], |row| row.block);
    let mut writer = Writer {
        model,
        notation,
        reach: FxHashMap::default(),
    };
    // Blocks are in reverse post-order, so whatever leads to a node comes before it.
    for &block in &blocks {
        let started = model
            .related(Relation::InnermostLoop, block)
            .filter(|&id| model.related(Relation::LoopHeader, id) == Some(block));
        for node in started.into_iter().chain([block]) {
            let arrivals = model.rows.scop_arrival.of([model.scop, node]).iter();
            let reach = writer.any(arrivals.map(|row| (row.from, row.target, row.when)));
            writer
                .reach
                .insert(node, reach.unwrap_or(Condition::ALWAYS));
        }
    }
    let mut running = FxHashMap::<Cell, Condition>::default();
    let mut domain = |node: Cell, around: Option<Cell>, writer: &mut Writer| {
        let own = writer
            .reach
            .get(&node)
            .cloned()
            .unwrap_or(Condition::POSSIBLY);
        let reached = around
            .and_then(|id| running.get(&id))
            .map_or_else(|| own.clone(), |outer| outer.and(&own));
        if model.has_loop(node) {
            running.insert(node, reached.and(&writer.bounds(node)));
        }
        reached
    };
    for &id in model.loops {
        domain(id, model.related(Relation::LoopParent, id), &mut writer);
    }
    let of_block = |block| {
        (
            block,
            domain(
                block,
                model.related(Relation::InnermostLoop, block),
                &mut writer,
            ),
        )
    };
    blocks.into_iter().map(of_block).collect()
}

impl Writer<'_, '_> {
    /// That one of these nodes runs and goes to its target. `None` if there is none.
    fn any<'t>(&mut self, ways: impl Iterator<Item = (Cell, Cell, &'t str)>) -> Option<Condition> {
        let taken = |(from, target, when)| {
            let here = self
                .reach
                .get(&from)
                .cloned()
                .unwrap_or(Condition::POSSIBLY);
            match when {
                "always" => here,
                "if" => here.and(&self.edge(from, target)),
                _ => here.and(&Condition::POSSIBLY),
            }
        };
        Some(Vec::from_iter(ways.map(taken)))
            .filter(|all| !all.is_empty())
            .map(Condition::any)
    }

    fn edge(&mut self, from: Cell, to: Cell) -> Condition {
        let Model {
            rows,
            scop,
            subject,
            ..
        } = self.model;
        let mut cells = rows.scop_edge.column([scop, from, to], |row| row.condition);
        let table = subject.analysis.arithmetic.table();
        cells.sort_by_key(|&cell| table.get(cell).map(|expr| table.rank(expr)));
        drop(table);
        self.notation.enter(from);
        let written = cells.into_iter().map(|cell| self.notation.condition(cell));
        Condition::any(Vec::from_iter(written.map(|each| {
            each.map_or(Condition::POSSIBLY, |(text, pieces)| {
                Condition::new(text, pieces)
            })
        })))
    }

    /// The iterations of a loop. One with no count runs while all earlier ones went round again.
    fn bounds(&mut self, id: Cell) -> Condition {
        let (model, iterator) = (self.model, self.notation.iterator(id));
        (model.related(Relation::LoopHeader, id)).map(|header| self.notation.enter(header));
        if let Some(count) = model
            .backedge_count(id)
            .and_then(|count| self.notation.value(count))
        {
            return Condition::new(format!("0 <= {iterator} <= {count}"), 1);
        }
        let repeats = model.rows.scop_repeat.of([model.scop, id]).iter();
        let repeat = self.any(repeats.map(|row| (row.from, row.header, row.when)));
        let repeat = repeat.unwrap_or(Condition::new("1 <= 0".into(), 1));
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

fn renamed(text: &str, old: &str, new: &str) -> String {
    let words = text
        .split_inclusive(|c| !is_identifier_part(c))
        .map(|word| match word.strip_prefix(old) {
            Some(rest) if !rest.starts_with(is_identifier_part) => format!("{new}{rest}"),
            _ => word.to_owned(),
        });
    words.collect()
}
