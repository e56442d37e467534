//! One SCoP, as the rules give it.

use crate::model::subject::Subject;
use loopfacts_datalog::Cell;
use loopfacts_facts::Relation;
use loopfacts_names::DistinctNames;
use loopfacts_rules::tables;

tables! {
    pub(in crate::model) Scops {
        scop, in_scop, profitable_scop, scop_block, scop_arrival, scop_repeat, scop_edge, scop_backedge_count,
        scop_parameter, scop_array, scop_array_size, scop_access, scop_subscript, scop_scalar_access,
        scop_context, scop_assumption, assumption_kind,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub rows: &'a Scops<'a>,
    pub subject: &'a Subject<'a>,
    pub scop: Cell,
    /// Its loops, which ascend.
    pub loops: &'a [Cell],
    pub names: &'a DistinctNames<'a>,
}

impl Model<'_> {
    pub fn formula(self, cell: Cell) -> String {
        (self.names).formula(&self.subject.analysis.arithmetic.table(), cell)
    }

    /// The id in column 1 of a base relation's row about `id`.
    pub fn related(self, relation: Relation, id: Cell) -> Option<Cell> {
        Some(
            self.subject
                .id(self.subject.names.index.cell(relation, id, 1)?),
        )
    }

    pub fn has_loop(self, id: Cell) -> bool {
        self.loops.binary_search(&id).is_ok()
    }

    /// The SCoP's loops around a block, from the outermost.
    pub fn loops_around(self, block: Cell) -> Vec<Cell> {
        let innermost = self.related(Relation::InnermostLoop, block);
        let around = std::iter::successors(innermost, |&id| self.related(Relation::LoopParent, id));
        let mut around: Vec<Cell> = around.take_while(|&id| self.has_loop(id)).collect();
        around.reverse();
        around
    }

    pub fn backedge_count(self, id: Cell) -> Option<Cell> {
        self.rows
            .scop_backedge_count
            .get([self.scop, id])
            .map(|row| row.times)
    }
}
