//! The loop over a strip's lanes that runs one segment, and how values pass between such loops.

use loopfacts_facts::plan::Reorder;
use loopfacts_llvm_api::{Block, Builder, Instruction, Metadata, Node, Opcode, Predicate, Value};
use rustc_hash::FxHashMap;

use super::shape::{Shape, innermost_position};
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
    /// What stands for a hoisted load, or for a header phi of a sunk loop on which all lanes agree.
    pub shared: Values<'m>,
    /// For any other such phi, the array of the values that it takes next.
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
    latch: Block<'m>,
    after: Block<'m>,
    lane: Value<'m>,
    /// The access group of all its loads and stores, if its lanes are independent.
    group: Option<Node<'m>>,
    values: Values<'m>,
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
            .map(|&value| self.read(self.latest(), value))
            .collect()
    }

    pub fn copies_of(&self, access: Instruction<'m>) -> Vec<Instruction<'m>> {
        self.copies.get(&access).cloned().unwrap_or_default()
    }

    pub fn new_array(&self, like: Value<'m>) -> Value<'m> {
        let array = self.editor.stack_array(like.ty(), self.step.lanes);
        self.editor.ir.set_name(array, &suffixed(like, "lanes"));
        array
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
            false => self.latest(),
        };
        let array = self.new_array(value);
        self.write(home, value, array)?;
        self.arrays.insert(value, array);
        Ok(array)
    }

    /// Has each lane of the latest segment put the value in the array.
    pub fn write_last(&mut self, value: Value<'m>, array: Value<'m>) -> Outcome {
        self.write(self.latest(), value, array)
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

    pub fn load(&self, segment: usize, like: Value<'m>, array: Value<'m>) -> Value<'m> {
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
    pub fn read(&mut self, segment: usize, value: Value<'m>) -> Outcome<Value<'m>> {
        let known = self.segments[segment].values.get(&value);
        if let Some(&known) = known.or(self.shared.get(&value)) {
            return Ok(known);
        }
        let Some(original) = value.as_instruction().filter(|_| self.shape.holds(value)) else {
            return Ok(value);
        };
        let found = if self.shape.inductions.contains(&value) {
            self.carry(segment, value)?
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
    fn carry(&mut self, segment: usize, phi: Value<'m>) -> Outcome<Value<'m>> {
        let Segment {
            before, top, latch, ..
        } = self.segments[segment];
        let carried = self
            .carried
            .iter()
            .find(|each| each.0 == phi)
            .zip(top.block());
        let (&(_, start, next), head) = carried.ok_or("carries what is no header phi")?;
        let copy = self.editor.phi(head, phi.ty(), &[(start, before)]);
        self.segments[segment].values.insert(phi, copy.value());
        self.homes.insert(phi, segment);
        self.editor
            .add_inputs(copy, &[(self.read(segment, next)?, latch)]);
        Ok(copy.value())
    }

    /// Starts a loop over the lanes, for blocks that lie directly in `sunk`, or else in the nest.
    pub fn open_segment(&mut self, sunk: Option<&Nest<'m>>) {
        let (editor, ir, before) = (self.editor, self.editor.ir, self.open);
        let [head, body, latch, after] = ["lane", "in.lane", "next.lane", "lanes.done"]
            .map(|role| editor.new_block(self.nest, role));
        self.builder(before).jump(head);
        let [zero, one] = [0, 1].map(|number| ir.integer(64, number));
        let lane = editor.phi(head, zero.ty(), &[(zero, before)]);
        let (top, builder) = (self.builder(head).jump(body), self.builder(latch));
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
        editor.name_loop(
            bottom,
            &innermost_position(sunk.unwrap_or(self.nest)),
            &hints,
        );
        let (lane, values) = (lane.value(), Values::default());
        self.segments.push(Segment {
            before,
            top,
            bottom,
            latch,
            after,
            lane,
            group,
            values,
        });
        self.open = body;
    }

    pub fn close_segment(&mut self) {
        let Segment { latch, after, .. } = self.segments[self.latest()];
        self.builder(self.open).jump(latch);
        self.open = after;
    }

    pub fn latest(&self) -> usize {
        self.segments.len() - 1
    }

    /// From here on, `copy` stands for the value in the latest segment.
    pub fn define(&mut self, value: Value<'m>, copy: Value<'m>) {
        let segment = self.latest();
        self.segments[segment].values.insert(value, copy);
        self.homes.insert(value, segment);
    }

    /// Has the latest segment carry each header phi of the nest whose next value it defines.
    pub fn carry_recurrences(&mut self) -> Outcome {
        let segment = self.latest();
        let is_here = |&&(phi, _, next): &&(Value<'m>, Value<'m>, Value<'m>)| {
            !self.shape.inductions.contains(&phi)
                && self.segments[segment].values.contains_key(&next)
        };
        let phis = Vec::from_iter(self.carried.iter().filter(is_here).map(|each| each.0));
        phis.into_iter()
            .try_for_each(|phi| self.carry(segment, phi).map(drop))
    }

    /// Gives the copy of an instruction its operands and marks in the latest segment.
    pub fn connect(&mut self, original: Instruction<'m>, twin: Instruction<'m>) -> Outcome {
        let (ir, segment) = (self.editor.ir, self.latest());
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
