//! Finds a function's base facts by their first cell.

use loopfacts_facts::{FunctionFacts, Relation, Thing};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// A cell of a row.
pub(crate) type Cell = i64;

/// The index within its function of a thing that rules name.
pub fn local(id: Cell) -> Cell {
    Thing::split(id).1.0.into()
}

pub struct Index<'a> {
    facts: &'a FunctionFacts,
    /// By relation, the first cell and number of each row, in order. Built on first use.
    sorted: Vec<OnceCell<Vec<(u32, u32)>>>,
    first_users: OnceCell<FxHashMap<Cell, Cell>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: Cell,
    pub line: Cell,
    pub column: Cell,
}

impl<'a> Index<'a> {
    pub fn new(facts: &'a FunctionFacts) -> Self {
        let sorted = vec![OnceCell::new(); Relation::ALL.len()];
        Self {
            facts,
            sorted,
            first_users: OnceCell::new(),
        }
    }

    /// The rows about `id`, in the order they were extracted.
    pub fn rows(&self, relation: Relation, id: Cell) -> impl Iterator<Item = &'a [Cell]> {
        let facts = self.facts;
        let keys = self.sorted[relation as usize].get_or_init(|| {
            let mut keys: Vec<_> = facts
                .rows(relation)
                .map(|row| row[0] as u32)
                .zip(0..)
                .collect();
            keys.sort_unstable();
            keys
        });
        let id = local(id) as u32;
        let rest = keys[keys.partition_point(|key| key.0 < id)..].iter();
        (rest.take_while(move |key| key.0 == id))
            .filter_map(move |key| facts.rows(relation).nth(key.1 as usize))
    }

    pub fn row(&self, relation: Relation, id: Cell) -> Option<&'a [Cell]> {
        self.rows(relation, id).next()
    }

    pub fn has(&self, relation: Relation, id: Cell) -> bool {
        self.row(relation, id).is_some()
    }

    pub fn cell(&self, relation: Relation, id: Cell, column: usize) -> Option<Cell> {
        self.row(relation, id).map(|row| row[column])
    }

    pub fn text(&self, relation: Relation, id: Cell, column: usize) -> Option<&'a str> {
        Some(self.facts.symbol(self.cell(relation, id, column)?))
    }

    /// Its own position, then those of the calls that it was inlined through.
    pub fn positions(&self, id: Cell) -> impl Iterator<Item = Position> {
        let own = self.rows(Relation::Source, id).map(|row| &row[1..]);
        let calls = self.rows(Relation::InlinedAt, id).map(|row| &row[2..]);
        (own.chain(calls))
            .map(|cells| Position {
                file: cells[0],
                line: cells[1],
                column: cells[2],
            })
            .filter(|position| position.line != 0)
    }

    /// The first instruction that has the instruction `id` as an operand.
    pub(super) fn first_user(&self, id: Cell) -> Option<Cell> {
        self.row(Relation::Instruction, id)?;
        let users = self.first_users.get_or_init(|| {
            let uses = self.facts.rows(Relation::Operand).rev();
            uses.map(|row| (row[2], row[0])).collect()
        });
        users.get(&local(id)).copied()
    }

    /// The instructions of a loop's header.
    pub(super) fn header_instructions(&self, of: Cell) -> std::ops::RangeInclusive<Cell> {
        let header = self.cell(Relation::LoopHeader, of, 1);
        let last = header
            .and_then(|header| self.cell(Relation::Block, header, 2))
            .unwrap_or(0);
        let in_header = move |&id: &Cell| self.cell(Relation::Instruction, id, 1) == header;
        (0..last).rev().take_while(in_header).last().unwrap_or(last)..=last
    }

    /// Each phi of a loop's header to which an instruction adds a constant, with that instruction.
    pub(super) fn counters(&self, of: Cell) -> impl Iterator<Item = (Cell, Cell)> {
        let inputs =
            (self.header_instructions(of)).flat_map(|phi| self.rows(Relation::PhiInput, phi));
        inputs
            .map(|row| (row[0], row[2]))
            .filter(|&(phi, next)| self.is_step(phi, next))
    }

    fn is_step(&self, phi: Cell, next: Cell) -> bool {
        match (
            self.row(Relation::Arithmetic, next),
            self.row(Relation::Address, next),
        ) {
            (Some(&[_, operation, left, right]), _) => {
                matches!(self.facts.symbol(operation), "add" | "sub")
                    && left == phi
                    && self.has(Relation::IntegerConstant, right)
            }
            (_, Some(&[_, base, _, terms])) => base == phi && terms == 0,
            _ => false,
        }
    }
}
