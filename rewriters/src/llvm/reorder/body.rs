//! The order of a strip's segments, and the sunk loops around them.

use loopfacts_llvm_api::{Block, Instruction, Metadata, Node, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::{Entry, Strip};
use super::shape::exit_of;
use crate::llvm::nest::{Nest, Outcome, inputs_from};

/// Code that runs once for all lanes, in or just before a sunk loop.
struct Steering<'n, 'm> {
    sunk: &'n Nest<'m>,
    /// The lane whose values it reads.
    lane: Value<'m>,
    known: FxHashMap<Value<'m>, Value<'m>>,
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
            let pass = pass.collect::<Outcome<FxHashSet<_>>>()?;
            self.run_segment(&blocks, Entry::Header, None, |each| pass.contains(&each))?;
            done.extend(pass);
        }
        self.run_segment(&blocks, Entry::Header, None, |each| !done.contains(&each))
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
            self.run_sunk(inner, triangle.map(|triangle| triangle.grows))?;
            (first, entry) = match triangle {
                Some(_) => (inner.header, Entry::Resumed),
                None => (exit_of(inner)?, Entry::After(inner.latch())),
            };
        }
    }

    /// `grows` is as in a `Triangle`.
    fn run_sunk(&mut self, sunk: &Nest<'m>, grows: Option<bool>) -> Outcome {
        let (editor, ir) = (self.editor, self.editor.ir);
        let lane = match grows {
            Some(false) => {
                self.builder(self.open)
                    .binary(Opcode::Sub, self.width, ir.integer(64, 1))
            }
            _ => ir.integer(64, 0),
        };
        let steering = || Steering {
            sunk,
            lane,
            known: FxHashMap::default(),
        };
        let head = editor.new_block(self.nest, "sunk");
        for phi in sunk.header.phis().map(Instruction::value) {
            if self.shape.is_uniform(phi) {
                self.shared
                    .insert(phi, editor.phi(head, phi.ty(), &[]).value());
            } else {
                self.inputs.insert(phi, self.new_array(phi)?);
            }
        }
        self.hand_over(sunk.preheader, &mut steering())?;
        self.builder(self.open).jump(head);
        self.open = head;

        // It is computed first, while the arrays still hold this iteration's values.
        let branch = sunk
            .latch()
            .terminator()
            .filter(|each| each.opcode() != Opcode::Switch);
        let condition = branch
            .and_then(Instruction::condition)
            .ok_or("sinks a loop that does not end in a branch")?;
        let mut steering = steering();
        let condition = self.steer(condition, &mut steering)?;
        let stays_if_true = sunk.latch().successors().next() == Some(sunk.header);
        let decide = |from: Block<'m>, stay: Block<'m>, leave: Block<'m>| {
            let (yes, no) = if stays_if_true {
                (stay, leave)
            } else {
                (leave, stay)
            };
            editor.builder(sunk, from).branch(condition, yes, no)
        };
        let body = grows.map(|_| editor.new_block(self.nest, "common"));
        self.open = body.unwrap_or(head);
        self.run_iteration(Some(sunk))?;
        self.hand_over(sunk.latch(), &mut steering)?;
        let after = editor.new_block(self.nest, "sunk.done");
        let back = match body {
            Some(body) => {
                decide(head, body, after);
                self.builder(self.open).jump(head)
            }
            None => decide(self.open, head, after),
        };
        let is_position = |each: &&Metadata| {
            self.step.unrolled && each.as_node().and_then(Node::as_location).is_some()
        };
        let positions =
            Vec::from_iter(sunk.loops[0].properties.iter().filter(is_position).cloned());
        editor.name_loop(back, &positions, &[]);
        self.open = after;
        Ok(())
    }

    /// Gives the header phis of a sunk loop the values that they take from the block `from`.
    fn hand_over(&mut self, from: Block<'m>, steering: &mut Steering<'_, 'm>) -> Outcome {
        let sunk = steering.sunk;
        for (phi, value) in sunk.header.phis().zip(inputs_from(sunk.header, from)) {
            if let Some(shared) = self
                .shared
                .get(&phi.value())
                .and_then(|each| each.as_instruction())
            {
                let value = self.steer(value, steering)?;
                self.editor.add_inputs(shared, &[(value, self.open)]);
                continue;
            }
            let array = self.inputs[&phi.value()];
            self.write_last(value, array)?;
            // What the last iteration leaves there is the loop's result.
            if from != sunk.preheader && is_in(sunk, value) {
                self.arrays.entry(value).or_insert(array);
            }
        }
        Ok(())
    }

    /// A value of the nest, in the lane that steers.
    fn steer(&mut self, value: Value<'m>, steering: &mut Steering<'_, 'm>) -> Outcome<Value<'m>> {
        if let Some(&known) = steering.known.get(&value).or(self.shared.get(&value)) {
            return Ok(known);
        }
        let Some(original) = value.as_instruction().filter(|_| self.shape.holds(value)) else {
            return Ok(value);
        };
        let array = match is_in(steering.sunk, value) {
            true => self.inputs.get(&value).copied(),
            false if self.shape.is_uniform(value) => None,
            false => Some(self.array(value)?),
        };
        let found = match array {
            Some(array) => self
                .builder(self.open)
                .load_element(value.ty(), array, steering.lane)
                .value(),
            None if original.opcode() == Opcode::Phi => {
                return Err("steers a sunk loop by a choice");
            }
            None => {
                let operands = value.operands().map(|each| self.steer(each, steering));
                let operands = operands.collect::<Outcome<Vec<_>>>()?;
                self.recompute(&self.builder(self.open), original, &operands)?
            }
        };
        steering.known.insert(value, found);
        Ok(found)
    }
}

fn is_in<'m>(nest: &Nest<'m>, value: Value<'m>) -> bool {
    let block = value.as_instruction().and_then(Instruction::block);
    block.is_some_and(|block| nest.blocks.contains(&block))
}
