//! The loop over a strip's lanes that runs one segment, and how values pass between such loops.

use loopfacts_facts::plan::Reorder;
use loopfacts_llvm_api::{
    Block, Builder, Function, Instruction, Metadata, Node, Opcode, Predicate, Value,
};
use rustc_hash::FxHashMap;

use super::shape::Shape;
use crate::llvm::editor::{Editor, suffixed};
use crate::llvm::marks::declared_scopes;
use crate::llvm::nest::{Nest, Outcome, inputs_from};

type Values<'m> = FxHashMap<Value<'m>, Value<'m>>;

/// The code of one strip, as it is being built. Its maps go from values of the nest.
pub(super) struct Strip<'e, 'a, 'm> {
    pub editor: &'e Editor<'a, 'm>,
    pub step: &'e Reorder,
    pub nest: &'e Nest<'m>,
    pub shape: &'e Shape<'m>,
    /// Where the code ends.
    pub open: Block<'m>,
    /// How many lanes this strip has.
    pub width: Value<'m>,
    /// Each header phi of the nest, with its value in the first lane and its next value.
    carried: Vec<(Value<'m>, Value<'m>, Value<'m>)>,
    /// The phi that stands for a header phi of a sunk loop on which all lanes agree.
    pub shared: Values<'m>,
    /// For any other, the array of the values that it takes next.
    pub inputs: Values<'m>,
    /// The array that holds a value for later segments.
    pub arrays: Values<'m>,
    /// The segment that computes a value.
    homes: FxHashMap<Value<'m>, usize>,
    segments: Vec<Segment<'m>>,
    copies: FxHashMap<Instruction<'m>, Vec<Instruction<'m>>>,
    drops_scopes: bool,
}

struct Segment<'m> {
    /// The block that enters it.
    before: Block<'m>,
    /// What ends the first and the last block of its loop. Code can be added ahead of them.
    top: Instruction<'m>,
    bottom: Instruction<'m>,
    lane: Value<'m>,
    /// The access group of all its loads and stores, if its lanes are independent.
    group: Option<Node<'m>>,
    values: Values<'m>,
}

/// What the phis of a segment's first block stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry<'m> {
    /// An iteration of the nest or of a sunk loop starts.
    Header,
    /// The sunk loop with this latch has ended.
    After(Block<'m>),
    /// Each lane goes on with a sunk loop by itself.
    Resumed,
}

fn is_marker(instruction: Instruction) -> bool {
    let name = instruction
        .called_function()
        .and_then(Function::intrinsic_name);
    name.as_deref() == Some("assume") || declared_scopes(instruction).is_some()
}

impl<'e, 'a, 'm> Strip<'e, 'a, 'm> {
    pub fn new(
        editor: &'e Editor<'a, 'm>,
        step: &'e Reorder,
        nest: &'e Nest<'m>,
        shape: &'e Shape<'m>,
        open: Block<'m>,
        width: Value<'m>,
        starts: &[Instruction<'m>],
    ) -> Self {
        let phis = nest
            .header
            .phis()
            .zip(starts)
            .zip(inputs_from(nest.header, nest.latch()));
        let (shared, inputs, arrays, homes, segments, copies) = Default::default();
        Self {
            editor,
            step,
            nest,
            shape,
            open,
            width,
            carried: Vec::from_iter(
                phis.map(|((phi, start), next)| (phi.value(), start.value(), next)),
            ),
            shared,
            inputs,
            arrays,
            homes,
            segments,
            copies,
            // A scope holds for one run of its declaration, and lanes mix those runs.
            drops_scopes: nest
                .instructions()
                .any(|each| declared_scopes(each).is_some()),
        }
    }

    pub fn builder(&self, block: Block<'m>) -> Builder<'a, 'm> {
        self.editor.builder(self.nest, block)
    }

    /// What the nest's header phis are after the strip.
    pub fn ends(&mut self) -> Outcome<Vec<Value<'m>>> {
        self.last_values(&Vec::from_iter(self.carried.iter().map(|&(.., next)| next)))
    }

    /// In the last lane of the latest segment.
    pub fn last_values(&mut self, values: &[Value<'m>]) -> Outcome<Vec<Value<'m>>> {
        values
            .iter()
            .map(|&value| self.read(self.segments.len() - 1, value))
            .collect()
    }

    pub fn copies_of(&self, access: Instruction<'m>) -> Vec<Instruction<'m>> {
        self.copies.get(&access).cloned().unwrap_or_default()
    }

    pub fn new_array(&self, like: Value<'m>) -> Outcome<Value<'m>> {
        let entry = self
            .editor
            .function
            .blocks()
            .next()
            .ok_or("is for a function with no body")?;
        let builder = self.editor.ir.builder_at_start(entry);
        builder.set_location(None);
        let array = builder.stack_array(like.ty(), self.step.lanes);
        self.editor.ir.set_name(array, &suffixed(like, "lanes"));
        Ok(array)
    }

    /// The array of a value that some segment has computed.
    pub fn array(&mut self, value: Value<'m>) -> Outcome<Value<'m>> {
        if let Some(&array) = self.arrays.get(&value) {
            return Ok(array);
        }
        let home = match self.shape.is_stored(value) {
            true => *self
                .homes
                .get(&value)
                .ok_or("reads a value before the segment that computes it")?,
            false => self.segments.len() - 1,
        };
        let array = self.new_array(value)?;
        self.write(home, value, array)?;
        self.arrays.insert(value, array);
        Ok(array)
    }

    /// Has each lane of the latest segment put the value in the array.
    pub fn write_last(&mut self, value: Value<'m>, array: Value<'m>) -> Outcome {
        self.write(self.segments.len() - 1, value, array)
    }

    fn write(&mut self, segment: usize, value: Value<'m>, array: Value<'m>) -> Outcome {
        let value = self.read(segment, value)?;
        let Segment {
            bottom,
            lane,
            group,
            ..
        } = self.segments[segment];
        let store = self
            .editor
            .ir
            .builder_before(bottom)
            .store_element(value, array, lane);
        self.put_in_group(store, group);
        Ok(())
    }

    fn load(&self, segment: usize, like: Value<'m>, array: Value<'m>) -> Value<'m> {
        let Segment {
            top, lane, group, ..
        } = self.segments[segment];
        let load = self
            .editor
            .ir
            .builder_before(top)
            .load_element(like.ty(), array, lane);
        self.put_in_group(load, group);
        load.value()
    }

    fn put_in_group(&self, instruction: Instruction<'m>, group: Option<Node<'m>>) {
        let (ir, is_access) = (
            self.editor.ir,
            matches!(instruction.opcode(), Opcode::Load | Opcode::Store),
        );
        ir.set_metadata(
            instruction,
            ir.metadata_kind("llvm.access.group"),
            group.filter(|_| is_access),
        );
    }

    /// A value of the nest, in the current lane of a segment.
    fn read(&mut self, segment: usize, value: Value<'m>) -> Outcome<Value<'m>> {
        let known = self.segments[segment].values.get(&value);
        if let Some(&known) = known.or(self.shared.get(&value)) {
            return Ok(known);
        }
        let Some(original) = value.as_instruction().filter(|_| self.shape.holds(value)) else {
            return Ok(value);
        };
        let found = if self.shape.inductions.contains(&value) {
            let phi = self.carry(segment, value);
            self.close(segment, value)?;
            phi
        } else if self.shape.is_stored(value) {
            let array = self.array(value)?;
            self.load(segment, value, array)
        } else {
            let operands = value.operands().map(|each| self.read(segment, each));
            let operands = operands.collect::<Outcome<Vec<_>>>()?;
            self.recompute(
                &self.editor.ir.builder_before(self.segments[segment].top),
                original,
                &operands,
            )?
        };
        Ok(*self.segments[segment].values.entry(value).or_insert(found))
    }

    pub fn recompute(
        &self,
        at: &Builder<'_, 'm>,
        original: Instruction<'m>,
        operands: &[Value<'m>],
    ) -> Outcome<Value<'m>> {
        if matches!(original.opcode(), Opcode::Phi | Opcode::Load) || original.is_call() {
            return Err("needs a value again that it cannot compute again");
        }
        let copy = at.copy(original);
        for (index, &operand) in (0..).zip(operands) {
            self.editor.ir.set_operand(copy, index, operand);
        }
        Ok(copy.value())
    }

    /// Has the segment's loop carry a header phi of the nest from lane to lane.
    fn carry(&mut self, segment: usize, phi: Value<'m>) -> Value<'m> {
        let Segment { before, top, .. } = self.segments[segment];
        let starts = self.carried.iter().filter(|each| each.0 == phi);
        let inputs = Vec::from_iter(starts.map(|&(_, start, _)| (start, before)));
        let copy = self
            .editor
            .phi(top.block().unwrap_or(before), phi.ty(), &inputs)
            .value();
        self.segments[segment].values.insert(phi, copy);
        self.homes.insert(phi, segment);
        copy
    }

    /// Gives a carried phi its input from the previous lane.
    fn close(&mut self, segment: usize, phi: Value<'m>) -> Outcome {
        let next = self
            .carried
            .iter()
            .find(|each| each.0 == phi)
            .map_or(phi, |each| each.2);
        let next = self.read(segment, next)?;
        let Segment { bottom, values, .. } = &self.segments[segment];
        if let Some((copy, latch)) = values[&phi].as_instruction().zip(bottom.block()) {
            self.editor.add_inputs(copy, &[(next, latch)]);
        }
        Ok(())
    }

    /// Starts a loop over the lanes, which goes to `first` and is still to be sent to its latch.
    fn open_segment(
        &mut self,
        first: Block<'m>,
        sunk: Option<&Nest<'m>>,
        inherited: &[Metadata<'m>],
    ) -> (usize, Block<'m>, Block<'m>) {
        let (editor, ir, before) = (self.editor, self.editor.ir, self.open);
        let head = ir.insert_block(first, &suffixed(self.nest.header.value(), "lane"));
        let [latch, after] =
            ["next.lane", "lanes.done"].map(|role| editor.new_block(self.nest, role));
        self.builder(before).jump(head);
        let [zero, one] = [0, 1].map(|number| ir.integer(64, number));
        let lane = editor.phi(head, zero.ty(), &[(zero, before)]);
        let (top, builder) = (self.builder(head).jump(first), self.builder(latch));
        let next = builder.binary(Opcode::Add, lane.value(), one);
        editor.add_inputs(lane, &[(next, latch)]);
        let bottom = builder.branch(
            builder.compare(Predicate::Ult, next, self.width),
            head,
            after,
        );

        let is_parallel = sunk.is_some() && self.step.independent && !self.step.unrolled;
        let group = is_parallel.then(|| ir.distinct_empty_node());
        let parallel = |group| {
            ir.node(&[
                Metadata::Text("llvm.loop.parallel_accesses".into()),
                Metadata::Node(group),
            ])
        };
        let mut hints = Vec::from_iter(group.map(parallel).map(Metadata::Node));
        hints.extend(self.step.unrolled.then(|| editor.hint("unroll.full")));
        editor.name_loop(bottom, inherited, &hints);
        let values = Values::default();
        self.segments.push(Segment {
            before,
            top,
            bottom,
            lane: lane.value(),
            group,
            values,
        });
        self.open = after;
        (self.segments.len() - 1, head, latch)
    }

    /// Runs those instructions of `blocks` that `is_kept` accepts, for all lanes. The blocks lie
    /// directly in `sunk`, or else in the nest.
    pub fn run_segment(
        &mut self,
        blocks: &[Block<'m>],
        entry: Entry<'m>,
        sunk: Option<&Nest<'m>>,
        is_kept: impl Fn(Instruction<'m>) -> bool,
    ) -> Outcome {
        let (editor, ir) = (self.editor, self.editor.ir);
        let new_block = |&block: &Block<'m>| {
            (
                block,
                ir.insert_block(self.nest.header, &suffixed(block.value(), "lane")),
            )
        };
        let copies = FxHashMap::from_iter(blocks.iter().map(new_block));
        // The position of the loop whose work it does, by which the optimiser's remarks name it.
        let own = &sunk.unwrap_or(self.nest).loops;
        let positions = own[0]
            .properties
            .iter()
            .filter(|each| own.len() == 1 && each.as_node().and_then(Node::as_location).is_some());
        let (segment, head, latch) = self.open_segment(
            copies[&blocks[0]],
            sunk,
            &Vec::from_iter(positions.cloned()),
        );

        let mut pairs = Vec::new();
        for &block in blocks {
            let builder = ir.builder_at_end(copies[&block]);
            for original in block
                .instructions()
                .filter(|&each| !each.is_terminator() && !is_marker(each))
            {
                let (value, is_phi) = (original.value(), original.opcode() == Opcode::Phi);
                builder.set_location(original.location());
                let twin = if is_phi && block == blocks[0] && entry == Entry::Header {
                    let Some(&array) = self.inputs.get(&value) else {
                        continue;
                    };
                    self.load(segment, value, array)
                } else if is_kept(original) {
                    let twin = if is_phi {
                        builder.phi(value.ty())
                    } else {
                        builder.copy(original)
                    };
                    ir.set_name(twin.value(), &suffixed(value, "lane"));
                    pairs.push((original, twin));
                    twin.value()
                } else {
                    continue;
                };
                self.segments[segment].values.insert(value, twin);
                self.homes.insert(value, segment);
            }
        }
        let is_here = |&&(phi, _, next): &&(Value<'m>, Value<'m>, Value<'m>)| {
            !self.shape.inductions.contains(&phi)
                && self.segments[segment].values.contains_key(&next)
        };
        let recurrences = Vec::from_iter(self.carried.iter().filter(is_here).map(|each| each.0));
        for &phi in &recurrences {
            self.carry(segment, phi);
        }

        let (&end, others) = blocks.split_last().ok_or("has an empty segment")?;
        self.builder(copies[&end]).jump(latch);
        let mut edges = FxHashMap::<_, Vec<Block>>::default();
        for (&block, original) in others
            .iter()
            .filter_map(|block| Some((block, block.terminator()?)))
        {
            let builder = self.builder(copies[&block]);
            let (twin, targets) = match self.shape.live_successors(block)[..] {
                [only] => (builder.jump(copies[&only]), vec![only]),
                _ => {
                    let twin = builder.copy(original);
                    for (index, target) in (0..).zip(original.successors()) {
                        ir.set_successor(
                            twin,
                            index,
                            *copies
                                .get(&target)
                                .ok_or("rules out one of several ways on")?,
                        );
                    }
                    pairs.push((original, twin));
                    (twin, original.successors().collect())
                }
            };
            targets
                .into_iter()
                .for_each(|to| edges.entry(to).or_default().push(block));
            if let Some(inner) = self
                .nest
                .loops
                .iter()
                .find(|each| each.latches.contains(&block))
            {
                editor.name_loop(twin, &inner.properties, &[]);
            }
        }

        for (original, twin) in pairs {
            if original.opcode() != Opcode::Phi {
                self.connect(segment, original, twin)?;
                continue;
            }
            ir.copy_fast_math_flags(original, twin);
            let input = |from| {
                original
                    .incoming()
                    .find(|each| each.1 == from)
                    .map(|each| each.0)
                    .ok_or("enters a block from nowhere")
            };
            for &from in original
                .block()
                .and_then(|block| edges.get(&block))
                .into_iter()
                .flatten()
            {
                editor.add_inputs(twin, &[(self.read(segment, input(from)?)?, copies[&from])]);
            }
            if original.block() == Some(blocks[0]) {
                let phi = original.value();
                let value = match (entry, self.inputs.get(&phi)) {
                    (Entry::After(from), _) => self.read(segment, input(from)?)?,
                    (_, Some(&array)) => self.load(segment, phi, array),
                    (_, None) => *self
                        .shared
                        .get(&phi)
                        .ok_or("resumes a loop that is not sunk")?,
                };
                editor.add_inputs(twin, &[(value, head)]);
            }
        }
        recurrences
            .into_iter()
            .try_for_each(|phi| self.close(segment, phi))
    }

    fn connect(
        &mut self,
        segment: usize,
        original: Instruction<'m>,
        twin: Instruction<'m>,
    ) -> Outcome {
        let ir = self.editor.ir;
        for (index, operand) in (0..).zip(original.value().operands()) {
            if self.shape.holds(operand) {
                ir.set_operand(twin, index, self.read(segment, operand)?);
            }
        }
        self.copies.entry(original).or_default().push(twin);
        self.put_in_group(twin, self.segments[segment].group);
        let scopes = ["alias.scope", "noalias"]
            .into_iter()
            .filter(|_| self.drops_scopes);
        for kind in scopes.chain(["DIAssignID"]) {
            ir.set_metadata(twin, ir.metadata_kind(kind), None);
        }
        Ok(())
    }
}
