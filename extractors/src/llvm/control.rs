//! Facts about terminators and loop metadata.

use std::collections::{BTreeMap, BTreeSet};

use loopfacts_facts::{Block, Function, Loop, Value};
use loopfacts_llvm_api::{Instruction, Metadata, Node, Opcode};

use super::extractor::Walk;

impl<'m> Walk<'_, '_, 'm> {
    pub fn terminator(&mut self, block: Block, id: Value, terminator: Instruction<'m>) {
        let shape = self.shape;
        self.facts.block(block, Function::THIS, id);
        let targets = || {
            terminator
                .successors()
                .filter_map(|target| shape.id(target))
        };
        if let Some(tested) = terminator.condition() {
            let (condition, mut targets) = (self.id(tested), targets());
            match (terminator.opcode(), targets.next(), targets.next()) {
                (Opcode::Br, Some(yes), Some(no)) => self.facts.branch(block, condition, yes, no),
                (_, Some(otherwise), _) => self.facts.switch(block, condition, otherwise),
                _ => {}
            }
            let fits = tested.ty().integer_bits().is_some_and(|bits| bits <= 64);
            for (constant, target) in terminator.cases().filter(|_| fits) {
                if let (Some(constant), Some(target)) = (constant.as_integer(), shape.id(target)) {
                    self.facts.switch_case(block, constant as i64, target);
                }
            }
        }
        if let Some(profile) = terminator.metadata(self.module.kinds.profile) {
            self.edge_weights(block, &targets().collect::<Vec<_>>(), &profile.operands());
        }
    }

    fn edge_weights(&mut self, block: Block, targets: &[Block], profile: &[Metadata]) {
        let weights: Vec<i128> = profile.iter().filter_map(Metadata::as_integer).collect();
        let kind = profile.first().and_then(Metadata::as_text);
        if kind != Some("branch_weights") || weights.len() != targets.len() {
            return;
        }
        let mut sums = BTreeMap::new();
        for (&target, weight) in targets.iter().zip(weights) {
            *sums.entry(target).or_insert(0) += i64::from(weight as u32);
        }
        for (target, weight) in sums {
            self.facts.edge_weight(block, target, weight);
        }
    }

    pub fn loops(&mut self) {
        let shape = self.shape;
        for (id, header) in shape.structure.loops() {
            let properties = self.loop_properties(header);
            self.loop_hints(id, &properties);
            self.loop_source(id, header, &properties);
        }
    }

    /// As in LLVM, a loop has metadata only if all its latches agree on it.
    fn loop_properties(&self, header: u32) -> Vec<Node<'m>> {
        let ids = self.shape.structure.latches(header).map(|latch| {
            self.shape.blocks[latch as usize]
                .terminator()?
                .metadata(self.module.kinds.loop_id)
        });
        let Some(id) = ids.reduce(|a, b| a.filter(|_| a == b)).flatten() else {
            return Vec::new();
        };
        match &id.operands()[..] {
            [Metadata::Node(first), rest @ ..] if *first == id => {
                rest.iter().filter_map(Metadata::as_node).collect()
            }
            _ => Vec::new(),
        }
    }

    fn loop_hints(&mut self, id: Loop, properties: &[Node<'m>]) {
        let (mut hints, mut groups) = (BTreeMap::new(), BTreeSet::new());
        for property in properties {
            let [Metadata::Text(name), arguments @ ..] = &property.operands()[..] else {
                continue;
            };
            let Some(name) = name.strip_prefix("llvm.loop.") else {
                continue;
            };
            if name == "parallel_accesses" {
                groups.extend(
                    arguments
                        .iter()
                        .filter_map(Metadata::as_node)
                        .map(|g| self.tag(g)),
                );
            }
            let value = match arguments.first() {
                Some(Metadata::Constant(flag)) if flag.ty().integer_bits() == Some(1) => {
                    flag.as_integer().map(i128::abs)
                }
                argument => argument.and_then(Metadata::as_integer),
            };
            // LLVM reads the first of several with one name.
            hints
                .entry(name.to_owned())
                .or_insert(value.unwrap_or(1) as i64);
        }
        for (name, value) in hints {
            self.facts.loop_hint(id, name.as_str(), value);
        }
        for group in groups {
            self.facts.loop_parallel_group(id, group);
        }
    }
}
