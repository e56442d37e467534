//! A loop's blocks, form, nest, counters and alias sets.

use super::records::{AliasSet, Edge, Form, InductionVariable, Loop};
use super::subject::Subject;
use loopfacts_datalog::Cell;
use loopfacts_facts::expr::Names;
use loopfacts_rules::tables;

tables! {
    pub(super) Structure {
        loop_block, loop_preheader, loop_latch, loop_exit, loop_guard, simplified_loop, rotated_loop, closed_loop,
        perfect_chain, deepest_loop, intervening_instruction, induction_variable, alias_set, alias_set_access,
    }
}

impl Structure<'_> {
    pub fn fill(&self, subject: &Subject, id: Cell, record: &mut Loop) {
        let name = |block| subject.ir(block);
        record.blocks = Vec::from_iter(self.loop_block.of([id]).iter().map(|row| name(row.block)));
        record.form = Form {
            preheader: self.loop_preheader.get([id]).map(|row| name(row.block)),
            latches: Vec::from_iter(self.loop_latch.of([id]).iter().map(|row| name(row.block))),
            exits: Vec::from_iter(self.loop_exit.of([id]).iter().map(|row| Edge {
                from: name(row.from),
                to: name(row.to),
            })),
            guard: self.loop_guard.get([id]).map(|row| name(row.block)),
            simplified: self.simplified_loop.has([id]),
            rotated: self.rotated_loop.has([id]),
            lcssa: self.closed_loop.has([id]),
        };
        record.nest.perfect_chain = Vec::from_iter(
            self.perfect_chain
                .of([id])
                .iter()
                .map(|row| name(row.member)),
        );
        record.nest.deepest = self.deepest_loop.get([id]).map(|row| name(row.deepest));
        record.nest.intervening = subject.mentions(
            self.intervening_instruction
                .column([id], |row| row.instruction),
        );
        record.induction_variables = Vec::from_iter(self.induction_variable.of([id]).iter().map(
            |row| InductionVariable {
                name: subject.names.value(row.phi),
                phi: subject.ir(row.phi),
                start: subject.names.value(row.start),
                step: subject.formula(row.step),
            },
        ));
        let accesses = |set| {
            self.alias_set_access
                .column([id, set], |row| row.instruction)
        };
        let mut sets = self.alias_set.of([id]).to_vec();
        sets.sort_by_cached_key(|row| accesses(row.set));
        record.alias_sets = Vec::from_iter(sets.iter().map(|row| {
            let has_mode = |mode| {
                self.alias_set_access
                    .of([id, row.set])
                    .iter()
                    .any(|each| each.mode == mode)
            };
            AliasSet {
                kind: row.kind.to_owned(),
                reads: has_mode("read"),
                writes: has_mode("write"),
                accesses: Vec::from_iter(
                    subject
                        .mentions(accesses(row.set))
                        .into_iter()
                        .map(|each| each.name),
                ),
            }
        }));
    }
}
