//! The order of a strip's segments, and the sunk loops around them.

use loopfacts_llvm_api::{Block, Instruction, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::Strip;
use super::segment::Entry;
use super::shape::{exit_of, innermost_position};
use crate::llvm::nest::{Nest, Outcome, inputs_from};

/// Code that runs once for all lanes, in or just before a sunk loop.
struct Steering<'n, 'm> {
    sunk: &'n Nest<'m>,
    /// The lane whose values it reads.
    lane: Value<'m>,
    /// By a value of the nest, and by how many iterations ahead it is read.
    known: FxHashMap<(Value<'m>, u32), Value<'m>>,
}

fn is_in<'m>(nest: &Nest<'m>, value: Value<'m>) -> bool {
    let block = value.as_instruction().and_then(Instruction::block);
    block.is_some_and(|block| nest.blocks.contains(&block))
}

/// Each header phi, with what it takes from that block.
fn phis<'m>(nest: &Nest<'m>, from: Block<'m>) -> Vec<(Value<'m>, Value<'m>)> {
    let phis = nest.header.phis().map(Instruction::value);
    phis.zip(inputs_from(nest.header, from)).collect()
}

impl<'m> Strip<'_, '_, 'm> {
    pub fn run_body(&mut self) -> Outcome {
        if self.step.passes.is_empty() {
            return self.run_iteration(None);
        }
        let blocks = self.shape.segment(self.nest.header, self.nest.latch())?;
        let mut done = FxHashSet::default();
        for pass in &self.step.passes {
            let pass = pass.iter().map(|&id| self.editor.instruction(id));
            let pass = self.with_inputs(pass.collect::<Outcome<_>>()?, &done);
            self.run_segment(&blocks, Entry::Header, None, |each| pass.contains(&each))?;
            done.extend(pass);
        }
        self.run_segment(&blocks, Entry::Header, None, |each| !done.contains(&each))
    }

    /// An earlier step may have given the pass inputs that the plan has no name for.
    fn with_inputs(
        &self,
        mut pending: Vec<Instruction<'m>>,
        done: &FxHashSet<Instruction<'m>>,
    ) -> FxHashSet<Instruction<'m>> {
        let mut pass = FxHashSet::default();
        while let Some(next) = pending.pop() {
            if pass.insert(next) && next.opcode() != Opcode::Phi {
                let inputs = (next.value().operands()).filter(|&each| self.shape.holds(each));
                let inputs = inputs.filter_map(Value::as_instruction);
                pending.extend(
                    inputs.filter(|each| each.opcode() != Opcode::Phi && !done.contains(each)),
                );
            }
        }
        pass
    }

    fn run_segment(
        &mut self,
        blocks: &[Block<'m>],
        entry: Entry<'m>,
        sunk: Option<&Nest<'m>>,
        is_kept: impl Fn(Instruction<'m>) -> bool,
    ) -> Outcome {
        self.open_segment(sunk);
        self.copy_blocks(blocks, entry, is_kept)?;
        self.close_segment();
        Ok(())
    }

    /// One iteration of a sunk loop, or else of the nest, for all lanes.
    fn run_iteration(&mut self, sunk: Option<&Nest<'m>>) -> Outcome {
        let (around, shape) = (sunk.unwrap_or(self.nest), self.shape);
        let (mut first, mut entry) = (around.header, Entry::Header);
        loop {
            let blocks = shape.segment(first, around.latch())?;
            self.run_segment(&blocks, entry, sunk, |_| true)?;
            let mut all = shape.sunk.iter().zip(&self.step.sunk);
            let Some((inner, &id)) = all.find(|(inner, _)| blocks.last() == Some(&inner.preheader))
            else {
                return Ok(());
            };
            let triangle = self.step.triangle.filter(|triangle| triangle.inner == id);
            let lane = match triangle.is_some_and(|triangle| !triangle.grows) {
                true => self.builder(self.open).binary(
                    Opcode::Sub,
                    self.width,
                    self.editor.ir.integer(64, 1),
                ),
                false => self.editor.ir.integer(64, 0),
            };
            let steering = || Steering {
                sunk: inner,
                lane,
                known: FxHashMap::default(),
            };
            self.start_sunk(&mut steering())?;
            if triangle.is_some() || (self.step.rounds > 1 && inner.loops.len() == 1) {
                self.run_rounds(&mut steering())?;
            }
            if triangle.is_some() {
                (first, entry) = (inner.header, Entry::Resumed);
            } else {
                self.run_to_end(&mut steering())?;
                (first, entry) = (exit_of(inner)?, Entry::After(inner.latch()));
            }
        }
    }

    /// Gives the header phis of a sunk loop their first values.
    fn start_sunk(&mut self, steering: &mut Steering<'_, 'm>) -> Outcome {
        for (phi, start) in phis(steering.sunk, steering.sunk.preheader) {
            if self.shape.is_uniform(phi) {
                let start = self.steer(start, 0, steering)?;
                self.shared.insert(phi, start);
            } else {
                let array = self.new_array(phi);
                self.inputs.insert(phi, array);
                self.write_last(start, array)?;
            }
        }
        Ok(())
    }

    /// Runs several iterations in each turn of a lane, for as long as one more is left after them.
    fn run_rounds(&mut self, steering: &mut Steering<'_, 'm>) -> Outcome {
        let (sunk, rounds) = (steering.sunk, self.step.rounds.max(1));
        let (head, after) = (
            self.open_loop(sunk),
            self.editor.new_block(self.nest, "rounds.done"),
        );
        for round in 0..rounds {
            let (condition, next) = (
                self.condition(round, steering)?,
                self.editor.new_block(self.nest, "round"),
            );
            self.decide(sunk, condition, next, after);
            self.open = next;
        }
        let (blocks, phis) = (
            self.shape.segment(sunk.header, sunk.latch())?,
            phis(sunk, sunk.latch()),
        );
        for round in 1..rounds {
            for &(phi, _) in phis.iter().filter(|&&(phi, _)| self.shape.is_uniform(phi)) {
                self.steer(phi, round, steering)?;
            }
        }
        self.open_segment(Some(sunk));
        self.copy_blocks(&blocks, Entry::Header, |_| true)?;
        for round in 1..rounds {
            let nexts = self.last_values(&Vec::from_iter(phis.iter().map(|each| each.1)))?;
            for (&(phi, _), next) in phis.iter().zip(nexts) {
                let shared = steering
                    .known
                    .get(&(phi, round))
                    .filter(|_| self.shape.is_uniform(phi));
                self.define(phi, shared.copied().unwrap_or(next));
            }
            self.copy_blocks(&blocks, Entry::Again, |_| true)?;
        }
        self.close_segment();
        self.hand_over(rounds - 1, steering)?;
        self.name_sunk(sunk, self.builder(self.open).jump(head));
        self.open = after;
        Ok(())
    }

    fn run_to_end(&mut self, steering: &mut Steering<'_, 'm>) -> Outcome {
        let (sunk, head) = (steering.sunk, self.open_loop(steering.sunk));
        // It is computed first, while the arrays still hold this iteration's values.
        let condition = self.condition(0, steering)?;
        self.run_iteration(Some(sunk))?;
        self.hand_over(0, steering)?;
        let after = self.editor.new_block(self.nest, "sunk.done");
        self.name_sunk(sunk, self.decide(sunk, condition, head, after));
        self.open = after;
        Ok(())
    }

    /// Starts a loop that has a phi for each header phi on which all lanes agree.
    fn open_loop(&mut self, sunk: &Nest<'m>) -> Block<'m> {
        let head = self.editor.new_block(self.nest, "sunk");
        for phi in sunk.header.phis().map(Instruction::value) {
            if let Some(shared) = self.shared.get_mut(&phi) {
                *shared = self
                    .editor
                    .phi(head, phi.ty(), &[(*shared, self.open)])
                    .value();
            }
        }
        self.builder(self.open).jump(head);
        self.open = head;
        head
    }

    fn name_sunk(&self, sunk: &Nest<'m>, latch: Instruction<'m>) {
        let position = self.step.unrolled.then(|| innermost_position(sunk));
        self.editor
            .name_loop(latch, &position.unwrap_or_default(), &[]);
    }

    fn condition(&mut self, round: u32, steering: &mut Steering<'_, 'm>) -> Outcome<Value<'m>> {
        let branch = steering
            .sunk
            .latch()
            .terminator()
            .filter(|each| each.opcode() != Opcode::Switch);
        let condition = branch.and_then(Instruction::condition);
        self.steer(
            condition.ok_or("sinks a loop that does not end in a branch")?,
            round,
            steering,
        )
    }

    fn decide(
        &self,
        sunk: &Nest<'m>,
        condition: Value<'m>,
        stay: Block<'m>,
        leave: Block<'m>,
    ) -> Instruction<'m> {
        let builder = self.editor.builder(sunk, self.open);
        match sunk.latch().successors().next() == Some(sunk.header) {
            true => builder.branch(condition, stay, leave),
            false => builder.branch(condition, leave, stay),
        }
    }

    /// Gives the header phis of a sunk loop the values that they take after that round.
    fn hand_over(&mut self, round: u32, steering: &mut Steering<'_, 'm>) -> Outcome {
        let sunk = steering.sunk;
        for (phi, next) in phis(sunk, sunk.latch()) {
            if let Some(shared) = self.shared.get(&phi).and_then(|each| each.as_instruction()) {
                let next = self.steer(next, round, steering)?;
                self.editor.add_inputs(shared, &[(next, self.open)]);
                continue;
            }
            let array = self.inputs[&phi];
            self.write_last(next, array)?;
            // What the last iteration leaves there is the loop's result.
            if is_in(sunk, next) {
                self.arrays.entry(next).or_insert(array);
            }
        }
        Ok(())
    }

    /// A value of the nest in the lane that steers, `round` iterations of the sunk loop ahead.
    fn steer(
        &mut self,
        value: Value<'m>,
        round: u32,
        steering: &mut Steering<'_, 'm>,
    ) -> Outcome<Value<'m>> {
        let (sunk, is_inside) = (steering.sunk, is_in(steering.sunk, value));
        let round = if is_inside { round } else { 0 };
        let shared = self.shared.get(&value).filter(|_| round == 0);
        if let Some(&known) = steering.known.get(&(value, round)).or(shared) {
            return Ok(known);
        }
        let Some(original) = value.as_instruction().filter(|_| self.shape.holds(value)) else {
            return Ok(value);
        };
        let next = phis(sunk, sunk.latch())
            .into_iter()
            .find(|each| each.0 == value);
        let found = if let Some((_, next)) = next.filter(|_| round > 0) {
            self.steer(next, round - 1, steering)?
        } else if next.is_some() || !(is_inside || self.shape.is_uniform(value)) {
            let array = self.inputs.get(&value).filter(|_| is_inside).copied();
            let array = array.map_or_else(|| self.array(value), Ok)?;
            self.builder(self.open)
                .load_element(value.ty(), array, steering.lane)
                .value()
        } else if original.opcode() == Opcode::Phi {
            return Err("steers a sunk loop by a choice");
        } else {
            let operands = value
                .operands()
                .map(|each| self.steer(each, round, steering));
            let operands = operands.collect::<Outcome<Vec<_>>>()?;
            self.recompute(&self.builder(self.open), original, &operands)?
        };
        steering.known.insert((value, round), found);
        Ok(found)
    }
}
