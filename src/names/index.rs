//! Finds a function's base facts by their first cell.

use super::local;
use loopfacts_datalog::Cell;
use loopfacts_facts::{FunctionFacts, Relation};
use std::cell::OnceCell;

pub(crate) struct Index<'a> {
    facts: &'a FunctionFacts,
    /// By relation, its rows in order of their first cell. Built on first use.
    sorted: Vec<OnceCell<Vec<&'a [Cell]>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    pub file: Cell,
    pub line: Cell,
    pub column: Cell,
}

impl<'a> Index<'a> {
    pub fn new(facts: &'a FunctionFacts) -> Self {
        let sorted = vec![OnceCell::new(); Relation::ALL.len()];
        Self { facts, sorted }
    }

    /// The rows about `id`, in the order they were extracted.
    pub fn rows(&self, relation: Relation, id: Cell) -> &[&'a [Cell]] {
        let rows = self.sorted[relation as usize].get_or_init(|| {
            let mut rows: Vec<_> = self.facts.rows(relation).collect();
            rows.sort_by_key(|row| row[0]);
            rows
        });
        let id = local(id);
        let rest = &rows[rows.partition_point(|row| row[0] < id)..];
        &rest[..rest.iter().take_while(|row| row[0] == id).count()]
    }

    pub fn row(&self, relation: Relation, id: Cell) -> Option<&'a [Cell]> {
        self.rows(relation, id).first().copied()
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
    pub(super) fn positions(&self, id: Cell) -> impl Iterator<Item = Position> {
        let own = self.rows(Relation::Source, id).iter().map(|row| &row[1..]);
        let calls = self
            .rows(Relation::InlinedAt, id)
            .iter()
            .map(|row| &row[2..]);
        (own.chain(calls))
            .map(|cells| Position {
                file: cells[0],
                line: cells[1],
                column: cells[2],
            })
            .filter(|position| position.line != 0)
    }

    /// The phis of a loop's header to which each iteration adds a constant.
    pub(super) fn counters(&self, of: Cell) -> impl Iterator<Item = Cell> {
        let header = self.cell(Relation::LoopHeader, of, 1);
        let last = header.and_then(|header| self.cell(Relation::Block, header, 2));
        let in_header = move |&id: &Cell| self.cell(Relation::Instruction, id, 1) == header;
        let first = (0..=last.unwrap_or(-1)).rev().take_while(in_header).last();
        let steps = move |phi: Cell, next: Cell| {
            let sum = self.row(Relation::Arithmetic, next).is_some_and(|row| {
                matches!(self.facts.symbol(row[1]), "add" | "sub")
                    && row[2] == phi
                    && self.has(Relation::IntegerConstant, row[3])
            });
            sum || self
                .row(Relation::Address, next)
                .is_some_and(|row| row[1] == phi && row[3] == 0)
        };
        (first.unwrap_or(0)..last.unwrap_or(0)).filter(move |&phi| {
            self.rows(Relation::PhiInput, phi)
                .iter()
                .any(|row| steps(phi, row[2]))
        })
    }
}
