//! The copy of a loop that does one kind of run.
//!
//! ```text
//! length -> block -> probe -> the copy -+-> the loop's own latch test -> head
//!             ^                         |
//!             +-------------------------+
//! ```

use loopfacts_facts as facts;
use loopfacts_facts::plan::{Induction, REWRITTEN_HINT, Run, Runs};
use loopfacts_llvm_api::{Block, Builder, Instruction, Opcode, Predicate, TypeKind, Value};

use super::super::editor::Editor;
use super::super::nest::{Copy, Nest, Outcome, inputs_from};
use super::Junction;

/// A call that has become an instruction, and the stack slot that says whether it would have failed.
struct Root<'m> {
    call: Instruction<'m>,
    failed: Value<'m>,
}

impl<'m> Editor<'_, 'm> {
    /// Tries the run from the open block `start`, and else goes on to `otherwise`. Gives the block
    /// that runs once for each run.
    pub(super) fn fast_copy(
        &mut self,
        step: &Runs,
        run: &Run,
        nest: &Nest<'m>,
        [start, otherwise]: [Block<'m>; 2],
        [head, missed]: [&Junction<'m>; 2],
    ) -> Outcome<Block<'m>> {
        let [entry, body, next, done] =
            ["to.run", "to.block", "run.next", "run.done"].map(|role| self.new_block(nest, role));
        let length = self.evaluate_at(&run.length, nest, [start, otherwise], &head.values())?;
        let (total, builder) = (length.last_number()?, &length.builder);
        let is_long = builder.compare(Predicate::Sge, total, self.count(step.least));
        let is_good = builder.binary(Opcode::And, is_long, length.passed());
        builder.branch(is_good, entry, otherwise);
        let starts = run.inductions.iter().map(|each| length.number(each.start));
        let starts: Vec<Value<'m>> = starts.collect::<Outcome<_>>()?;
        drop(length);

        // A junction's patience here counts the iterations of earlier blocks.
        let (copy, block) = (self.copy(nest, "run"), self.junction(nest, "block"));
        let (header, latch) = (copy.block(nest.header), copy.block(nest.latch()));
        let (before, builder) = (block.patience.value(), self.builder(nest, entry));
        let original = Copy::original(nest);
        self.fence_scopes(&run.groups, &original, &builder)?;
        let twin = |access: Instruction<'m>| copy.twin(access.value())?.as_instruction();
        self.separate(&run.groups, &run.disjoint, &builder, |access| {
            Vec::from_iter(twin(access))
        })?;
        let roots = step.roots.iter().map(|&id| self.root(id, &copy, &builder));
        let roots: Vec<Root> = roots.collect::<Outcome<_>>()?;
        builder.jump(block.block);
        self.reach(&block, entry, &head.values(), self.count(0));
        self.test_block(step, nest, &block, body, [head, missed], &roots)?;

        self.fix(nest, &copy, &run.fixed)?;
        let counter = self.phi(header, before.ty(), &[]);
        for (induction, start) in run.inductions.iter().zip(starts) {
            self.induce(nest, &copy, induction, start, [before, counter.value()])?;
        }
        // The counter has no inputs yet, so these are the values of the loop's own phis.
        let values = inputs_from(header, latch);
        let unroll = step.unrolled.then_some("unroll.full");
        let hints = Vec::from_iter([REWRITTEN_HINT].into_iter().chain(unroll));
        let id = self.mark(nest, &copy, &hints);
        let ended = self.move_latch_test(step, nest, &copy, next, head.block)?;
        let size = match step.block {
            1 => total,
            lanes => self.count(lanes),
        };
        let builder = self.builder(nest, next);
        let counted = builder.binary(Opcode::Add, counter.value(), self.count(1));
        let back = builder.branch(builder.compare(Predicate::Ne, counted, size), header, done);
        (self.ir).set_metadata(back, self.ir.metadata_kind("llvm.loop"), Some(id));
        let with_counter = |count, values: &[Value<'m>]| [&[count], values].concat();
        let repeated = with_counter(counted, &values);
        let first = with_counter(self.count(0), &block.values());
        let phis = Vec::from_iter(header.phis());
        for (&phi, &value) in phis.iter().zip(&repeated) {
            self.ir.add_incoming(phi, value, next);
        }
        // Rebuilding phis replaces their uses, so whatever uses them is made first.
        let builder = self.builder(nest, done);
        let after = builder.binary(Opcode::Add, before, size);
        let left = builder.binary(Opcode::Sub, total, after);
        let finish = self.new_block(nest, "run.end");
        let has_room = match step.block {
            1 => self.ir.integer(1, 0),
            _ => builder.compare(Predicate::Sge, left, size),
        };
        let again = builder.branch(has_room, block.block, finish);
        self.name_loop(again, &[], &[self.hint("unroll.disable")]);
        self.reach(&block, done, &values, after);
        let finish = self.report_roots(nest, &roots, finish);
        self.builder(nest, finish).jump(ended);
        for _ in ended.successors().filter(|&to| to == head.block) {
            self.reach(head, ended, &values, self.count(1));
        }
        self.replace_inputs(header, latch, |_| None);
        self.enter(nest, &copy, body, &first);
        Ok(entry)
    }

    /// Ends the block's junction with its probe, which leads to `body` or to `missed`.
    fn test_block(
        &self,
        step: &Runs,
        nest: &Nest<'m>,
        block: &Junction<'m>,
        body: Block<'m>,
        [head, missed]: [&Junction<'m>; 2],
        roots: &[Root<'m>],
    ) -> Outcome {
        let builder = self.builder(nest, block.block);
        let Some(probe) = &step.probe else {
            builder.jump(body);
            return Ok(());
        };
        let values = block.values();
        let passes = self.probe(probe, step.block, nest, &values, &builder)?;
        let hit = self.new_block(nest, "hit");
        builder.branch(passes, body, hit);
        let hit = self.report_roots(nest, roots, hit);
        let builder = self.builder(nest, hit);
        let is_first = builder.compare(Predicate::Eq, block.patience.value(), self.count(0));
        let patience = builder.select(is_first, head.patience.value(), self.count(1));
        builder.jump(missed.block);
        self.reach(missed, hit, &values, patience);
        Ok(())
    }

    /// Makes the copy's back edge lead to `next`. Gives a block that leads to `head`, and that has
    /// the latch's test if only the run's last iteration needs it.
    fn move_latch_test(
        &mut self,
        step: &Runs,
        nest: &Nest<'m>,
        copy: &Copy<'m>,
        next: Block<'m>,
        head: Block<'m>,
    ) -> Outcome<Block<'m>> {
        let (header, latch) = (copy.block(nest.header), copy.block(nest.latch()));
        let test = latch
            .terminator()
            .ok_or("runs a loop that is being built")?;
        (self.ir).set_metadata(test, self.ir.metadata_kind("llvm.loop"), None);
        let ended = self.new_block(nest, "run.test");
        let exits = Vec::from_iter(test.successors().filter(|&to| to != header));
        match (step.ends_at_latch, &exits[..]) {
            (false, _) => {
                self.redirect(latch, header, next);
                self.builder(nest, ended).jump(head);
            }
            (true, &[exit]) if !copy.holds(exit) => {
                self.builder(nest, ended).copy(test);
                self.redirect(ended, header, head);
                self.ir.erase(test);
                self.builder(nest, latch).jump(next);
                // An input may be one of these phis, which are rebuilt in turn.
                for phi in Vec::from_iter(exit.phis()) {
                    let input = phi.incoming().find(|input| input.1 == latch);
                    self.add_inputs(phi, input.map(|(value, _)| (value, ended)).as_slice());
                }
                self.replace_inputs(exit, latch, |_| None);
            }
            _ => return Err("moves the test of a latch that has no one exit"),
        }
        Ok(ended)
    }

    /// `before` iterations came before the block, and `within` in it.
    fn induce(
        &self,
        nest: &Nest<'m>,
        copy: &Copy<'m>,
        induction: &Induction,
        start: Value<'m>,
        [before, within]: [Value<'m>; 2],
    ) -> Outcome {
        let (header, latch) = (copy.block(nest.header), copy.block(nest.latch()));
        let old = copy.twin(self.value(induction.value)?);
        let old =
            (old.and_then(Value::as_instruction)).ok_or("replaces what is not in the loop")?;
        let step = self.ir.integer(64, induction.step.into());
        let bits = old.value().ty().integer_bits();
        if old.opcode() == Opcode::Phi && old.block() == Some(header) {
            let end = latch
                .terminator()
                .ok_or("runs a loop that is being built")?;
            let builder = self.ir.builder_before(end);
            let next = match bits {
                Some(bits) => {
                    builder.binary(Opcode::Add, old.value(), builder.resize(step, bits, true))
                }
                None if old.value().ty().is_pointer() => builder.offset(old.value(), step),
                None => return Err("counts with what is not an integer or pointer"),
            };
            for (index, (_, from)) in (0..).zip(old.incoming()) {
                if from == latch {
                    self.ir.set_operand(old, index, next);
                }
            }
            return Ok(());
        }
        let mut others = header.instructions();
        let first = others.find(|each| each.opcode() != Opcode::Phi);
        let builder = (self.ir).builder_before(first.ok_or("runs a loop that is being built")?);
        let iteration = match induction.period {
            0 => builder.binary(Opcode::Add, before, within),
            _ => within,
        };
        let moved = builder.binary(Opcode::Mul, iteration, step);
        let mut new = builder.binary(Opcode::Add, start, moved);
        if induction.period > 0 {
            new = builder.binary(Opcode::URem, new, self.count(induction.period));
        }
        let bits = bits.ok_or("counts with what is not an integer")?;
        self.ir.replace_uses(old, builder.resize(new, bits, true));
        Ok(())
    }

    /// Replaces the copy's call with the instruction. `entry` is where the run starts.
    fn root(
        &self,
        id: facts::Value,
        copy: &Copy<'m>,
        entry: &Builder<'_, 'm>,
    ) -> Outcome<Root<'m>> {
        let call = self.instruction(id)?;
        let twin = copy.twin(call.value()).and_then(Value::as_instruction);
        let twin = twin.filter(|twin| twin.opcode() == Opcode::Call);
        let operand = twin.and_then(|twin| twin.operand(0));
        let operand = operand.filter(|each| each.ty() == call.value().ty());
        let (twin, operand) = (twin.zip(operand))
            .filter(|(_, operand)| operand.ty().kind() == TypeKind::Float)
            .ok_or("takes for a square root what is not one")?;
        // A flag as wide as the operand shares its lanes.
        let bits = 8 * self.ir.store_size(operand.ty()).unwrap_or(1) as u32;
        let (no, zero) = (self.ir.integer(bits, 0), self.count(0));
        let failed = self.stack_array(no.ty(), 1);
        entry.store_element(no, failed, zero);
        let builder = self.ir.builder_before(twin);
        let [root, negative] = builder.square_root(operand);
        let negative = builder.resize(builder.freeze(negative), bits, true);
        let earlier = builder.load_element(no.ty(), failed, zero).value();
        builder.store_element(builder.binary(Opcode::Or, earlier, negative), failed, zero);
        self.ir.replace_uses(twin, root);
        self.ir.erase(twin);
        Ok(Root { call, failed })
    }

    /// Makes each call that would have failed do so once. Gives the open block after that.
    fn report_roots(&self, nest: &Nest<'m>, roots: &[Root<'m>], start: Block<'m>) -> Block<'m> {
        roots.iter().fold(start, |open, root| {
            let [fail, next] = ["errno", "reported"].map(|role| self.new_block(nest, role));
            let ty = root.call.value().ty();
            let no = (self.ir).integer(8 * self.ir.store_size(ty).unwrap_or(1) as u32, 0);
            let builder = self.builder(nest, open);
            let failed = builder.load_element(no.ty(), root.failed, self.count(0));
            builder.branch(
                builder.compare(Predicate::Ne, failed.value(), no),
                fail,
                next,
            );
            let builder = self.builder(nest, fail);
            let call = builder.copy(root.call);
            self.ir.set_operand(call, 0, builder.float(ty, -1.0));
            builder.jump(next);
            next
        })
    }
}
