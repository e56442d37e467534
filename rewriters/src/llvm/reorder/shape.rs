//! What a nest's blocks and values are to its strips.

use loopfacts_facts::plan::Reorder;
use loopfacts_llvm_api::{Block, Instruction, Metadata, Node, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::llvm::editor::Editor;
use crate::llvm::nest::{Nest, Outcome, inputs_from};

pub(super) struct Shape<'m> {
    members: FxHashSet<Block<'m>>,
    dead_edges: FxHashSet<(Block<'m>, Block<'m>)>,
    /// In the order of the step's.
    pub sunk: Vec<Nest<'m>>,
    /// The header phis of the nest that step by values from outside it.
    pub inductions: FxHashSet<Value<'m>>,
    /// Loads that are done once, ahead of the strips.
    pub hoisted: Vec<Instruction<'m>>,
    /// What may differ between two lanes.
    varying: FxHashSet<Value<'m>>,
    /// What does not follow from the counters alone.
    stored: FxHashSet<Value<'m>>,
}

/// Where the loop's latch leaves it.
pub(super) fn exit_of<'m>(nest: &Nest<'m>) -> Outcome<Block<'m>> {
    let exit = nest.latch().successors().find(|&to| to != nest.header);
    exit.ok_or("reorders a loop that does not end at its latch")
}

/// The position of a loop that holds no other. The loop that does its work takes it over, since the
/// optimiser's remarks name loops by it.
pub(super) fn innermost_position<'m>(nest: &Nest<'m>) -> Vec<Metadata<'m>> {
    let is_position = |each: &&Metadata| each.as_node().and_then(Node::as_location).is_some();
    let properties = nest.loops[0]
        .properties
        .iter()
        .filter(|_| nest.loops.len() == 1);
    properties.filter(is_position).cloned().collect()
}

/// It costs little, and always gives the same result for the same operands.
fn is_recomputable(instruction: Instruction) -> bool {
    use Opcode::{
        AShr, Add, And, GetElementPtr, ICmp, LShr, Mul, Or, SExt, Select, Shl, Sub, Trunc, Xor,
        ZExt,
    };
    let opcodes = [
        Add,
        Sub,
        Mul,
        Shl,
        LShr,
        AShr,
        And,
        Or,
        Xor,
        Trunc,
        ZExt,
        SExt,
        GetElementPtr,
        ICmp,
        Select,
    ];
    opcodes.contains(&instruction.opcode())
}

impl<'m> Shape<'m> {
    pub fn of(editor: &Editor<'_, 'm>, nest: &Nest<'m>, step: &Reorder) -> Outcome<Self> {
        if step.lanes == 0 {
            return Err("has strips with no lanes");
        }
        let edge = |&(from, to)| Ok((editor.block(from)?, editor.block(to)?));
        let mut shape = Self {
            members: nest.blocks.iter().copied().collect(),
            dead_edges: step.dead_edges.iter().map(edge).collect::<Outcome<_>>()?,
            sunk: (step.sunk.iter().map(|&id| editor.nest(id))).collect::<Outcome<_>>()?,
            inductions: FxHashSet::default(),
            hoisted: (step.hoisted.iter().map(|&id| editor.instruction(id)))
                .collect::<Outcome<_>>()?,
            varying: FxHashSet::default(),
            stored: FxHashSet::default(),
        };
        shape.sunk.iter().try_for_each(Nest::check_form)?;
        let steps = |&(phi, next): &(Instruction<'m>, Value<'m>)| {
            let is_step = matches!(
                next.opcode(),
                Some(Opcode::Add | Opcode::Sub | Opcode::GetElementPtr)
            );
            is_step
                && shape.holds(next)
                && next
                    .operands()
                    .all(|each| each == phi.value() || !shape.holds(each))
        };
        let phis = nest
            .header
            .phis()
            .zip(inputs_from(nest.header, nest.latch()));
        shape.inductions = phis.filter(steps).map(|(phi, _)| phi.value()).collect();

        let counters = FxHashSet::from_iter(shape.sunk.iter().flat_map(|each| each.header.phis()));
        let hoisted = shape.hoisted.clone();
        let is_plain = |each: &Instruction<'m>| {
            is_recomputable(*each) || counters.contains(each) || hoisted.contains(each)
        };
        shape.varying = shape.spread(nest.instructions().filter(|each| !is_plain(each)), is_plain);
        let is_opaque = |each: &Instruction<'m>| {
            !is_recomputable(*each)
                && !shape.inductions.contains(&each.value())
                && !shape.is_uniform(each.value())
        };
        shape.stored = shape.spread(nest.instructions().filter(is_opaque), |each| {
            is_recomputable(*each)
        });
        Ok(shape)
    }

    /// The seeds, and their users in the nest that `passes` lets through, and so on.
    fn spread(
        &self,
        seeds: impl Iterator<Item = Instruction<'m>>,
        passes: impl Fn(&Instruction<'m>) -> bool,
    ) -> FxHashSet<Value<'m>> {
        let (mut pending, mut found) = (Vec::from_iter(seeds), FxHashSet::default());
        while let Some(next) = pending.pop() {
            if found.insert(next.value()) {
                let users = next.value().users().into_iter();
                pending.extend(users.filter(|user| self.holds(user.value()) && passes(user)));
            }
        }
        found
    }

    pub fn holds(&self, value: Value<'m>) -> bool {
        let block = value.as_instruction().and_then(Instruction::block);
        block.is_some_and(|block| self.members.contains(&block))
    }

    pub fn is_uniform(&self, value: Value<'m>) -> bool {
        !self.varying.contains(&value)
    }

    /// A segment that needs it from an earlier one reads it from an array, and does not compute it again.
    pub fn is_stored(&self, value: Value<'m>) -> bool {
        self.stored.contains(&value)
    }

    /// Once each.
    pub fn live_successors(&self, block: Block<'m>) -> Vec<Block<'m>> {
        let mut seen = FxHashSet::default();
        let is_live = |&to: &Block<'m>| !self.dead_edges.contains(&(block, to)) && seen.insert(to);
        block.successors().filter(is_live).collect()
    }

    /// The blocks from `entry` up to `latch`, or to the preheader of a sunk loop, with that last.
    pub fn segment(&self, entry: Block<'m>, latch: Block<'m>) -> Outcome<Vec<Block<'m>>> {
        let (mut blocks, mut ends) = (Vec::new(), Vec::new());
        let (mut pending, mut seen) = (vec![entry], FxHashSet::default());
        while let Some(block) = pending.pop() {
            if !self.members.contains(&block) {
                return Err("reorders a loop with a way out that it does not rule out");
            } else if !seen.insert(block) {
            } else if block == latch || self.sunk.iter().any(|each| each.preheader == block) {
                ends.push(block);
            } else {
                blocks.push(block);
                pending.extend(self.live_successors(block));
            }
        }
        match ends[..] {
            [end] => Ok([blocks, vec![end]].concat()),
            _ => Err("sinks a loop that some iterations do not run"),
        }
    }
}
