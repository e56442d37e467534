//! A loop's blocks, form, nest, counters and alias sets.

use super::build::Subject;
use super::{AliasSet, Edge, Form, InductionVariable, Nest, Reason};
use crate::rows::relations;
use loopfacts_datalog::Cell;
use loopfacts_facts::expr::Names;

relations! {
    Structure {
        loop_block: 2,
        loop_preheader: 2,
        loop_latch: 2,
        loop_exit: 3,
        loop_guard: 3,
        simplified_loop: 1,
        rotated_loop: 1,
        closed_loop: 1,
        perfect_chain: 3,
        deepest_loop: 2,
        intervening_instruction: 2,
        induction_variable: 4,
        alias_set: 3,
        alias_set_access: 4,
    }
}

impl Structure {
    pub(super) fn blocks(&self, subject: &Subject, id: Cell) -> Vec<String> {
        self.loop_block
            .of([id])
            .iter()
            .map(|row| subject.ir(row[1]))
            .collect()
    }

    pub(super) fn form(&self, subject: &Subject, id: Cell) -> Form {
        let name = |block| subject.ir(block);
        let exits = self.loop_exit.of([id]).iter();
        Form {
            preheader: self.loop_preheader.get([id]).map(name),
            latches: self.loop_latch.all([id]).into_iter().map(name).collect(),
            exits: exits
                .map(|&[_, from, to]| Edge {
                    from: name(from),
                    to: name(to),
                })
                .collect(),
            guard: self.loop_guard.get([id]).map(name),
            simplified: self.simplified_loop.has([id]),
            rotated: self.rotated_loop.has([id]),
            lcssa: self.closed_loop.has([id]),
        }
    }

    pub(super) fn nest(
        &self,
        subject: &Subject,
        id: Cell,
        depth: i64,
        outcome: &'static str,
        reasons: Vec<Reason>,
    ) -> Nest {
        let (chain, between) = (
            self.perfect_chain.of([id]),
            self.intervening_instruction.of([id]),
        );
        Nest {
            depth,
            perfect_chain: chain.iter().map(|row| subject.ir(row[2])).collect(),
            deepest: self.deepest_loop.get([id]).map(|inner| subject.ir(inner)),
            intervening: between
                .iter()
                .map(|row| subject.names.mention(row[1]))
                .collect(),
            outcome,
            reasons,
        }
    }

    pub(super) fn induction_variables(
        &self,
        subject: &Subject,
        id: Cell,
    ) -> Vec<InductionVariable> {
        let variable = |&[_, phi, start, step]: &[Cell; 4]| InductionVariable {
            name: subject.names.value(phi),
            phi: subject.ir(phi),
            start: subject.names.value(start),
            step: subject.formula(step),
        };
        self.induction_variable
            .of([id])
            .iter()
            .map(variable)
            .collect()
    }

    pub(super) fn alias_sets(&self, subject: &Subject, id: Cell) -> Vec<AliasSet> {
        let set = |&[_, set, kind]: &[Cell; 3]| {
            let members = self.alias_set_access.of([id, set]);
            let has_mode = |mode| {
                members
                    .iter()
                    .any(|row| subject.analysis.text(row[3]) == mode)
            };
            let accesses = self.alias_set_access.all([id, set]);
            let set = AliasSet {
                kind: subject.analysis.text(kind).to_owned(),
                reads: has_mode("read"),
                writes: has_mode("write"),
                accesses: accesses
                    .iter()
                    .map(|&access| subject.names.mention(access).name)
                    .collect(),
            };
            (accesses, set)
        };
        let mut sets: Vec<_> = self.alias_set.of([id]).iter().map(set).collect();
        sets.sort_by(|a, b| a.0.cmp(&b.0));
        sets.into_iter().map(|(_, set)| set).collect()
    }
}
