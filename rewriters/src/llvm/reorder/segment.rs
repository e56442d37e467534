//! Copies a segment's blocks into the loop over the lanes.

use loopfacts_llvm_api::{Block, Function, Instruction, Opcode};
use rustc_hash::FxHashMap;

use super::lanes::Strip;
use crate::llvm::editor::suffixed;
use crate::llvm::marks::declared_scopes;
use crate::llvm::nest::Outcome;

/// What the phis of a segment's first block stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry<'m> {
    /// An iteration of the nest or of a sunk loop starts.
    Header,
    /// The lane goes on to the next iteration of a sunk loop. They are defined already.
    Again,
    /// The sunk loop with this latch has ended.
    After(Block<'m>),
    /// Each lane goes on with a sunk loop by itself.
    Resumed,
}

/// Each instruction that still has the operands of the nest, with its copy.
type Twins<'m> = Vec<(Instruction<'m>, Instruction<'m>)>;

fn is_marker(instruction: Instruction) -> bool {
    let name = instruction
        .called_function()
        .and_then(Function::intrinsic_name);
    name.as_deref() == Some("assume") || declared_scopes(instruction).is_some()
}

impl<'m> Strip<'_, '_, 'm> {
    /// Adds those instructions of `blocks` that `is_kept` accepts to the latest segment.
    pub fn copy_blocks(
        &mut self,
        blocks: &[Block<'m>],
        entry: Entry<'m>,
        is_kept: impl Fn(Instruction<'m>) -> bool,
    ) -> Outcome {
        let (ir, segment, before) = (self.editor.ir, self.latest(), self.open);
        let (&first, (&last, others)) = blocks
            .first()
            .zip(blocks.split_last())
            .ok_or("has an empty segment")?;
        let new_block = |&block: &Block<'m>| {
            (
                block,
                ir.insert_block(self.nest.header, &suffixed(block.value(), "lane")),
            )
        };
        let copies = FxHashMap::from_iter(blocks.iter().map(new_block));
        self.builder(before).jump(copies[&first]);
        self.open = copies[&last];

        let mut twins = Twins::new();
        for &block in blocks {
            let builder = ir.builder_at_end(copies[&block]);
            for original in block
                .instructions()
                .filter(|&each| !each.is_terminator() && !is_marker(each))
            {
                let (value, is_phi) = (original.value(), original.opcode() == Opcode::Phi);
                builder.set_location(original.location());
                if is_phi && block == first && matches!(entry, Entry::Header | Entry::Again) {
                    if let Some(&array) = self.inputs.get(&value).filter(|_| entry == Entry::Header)
                    {
                        self.define(value, self.load(segment, value, array));
                    }
                } else if is_kept(original) {
                    let twin = if is_phi {
                        builder.phi(value.ty())
                    } else {
                        builder.copy(original)
                    };
                    ir.set_name(twin.value(), &suffixed(value, "lane"));
                    twins.push((original, twin));
                    self.define(value, twin.value());
                }
            }
        }
        self.carry_recurrences()?;
        let sources = self.copy_edges(others, &copies, &mut twins)?;

        for (original, twin) in twins {
            if original.opcode() != Opcode::Phi {
                self.connect(original, twin)?;
                continue;
            }
            ir.copy_fast_math_flags(original, twin);
            let input = |from| {
                let mut inputs = original.incoming().filter(|each| each.1 == from);
                inputs
                    .next()
                    .map(|each| each.0)
                    .ok_or("enters a block from nowhere")
            };
            for &from in original
                .block()
                .and_then(|block| sources.get(&block))
                .into_iter()
                .flatten()
            {
                ir.add_incoming(twin, self.read(segment, input(from)?)?, copies[&from]);
            }
            if original.block() == Some(first) {
                let phi = original.value();
                let value = match (entry, self.inputs.get(&phi)) {
                    (Entry::After(from), _) => self.read(segment, input(from)?)?,
                    (_, Some(&array)) => self.load(segment, phi, array),
                    (_, None) => *self
                        .shared
                        .get(&phi)
                        .ok_or("resumes a loop that is not sunk")?,
                };
                ir.add_incoming(twin, value, before);
            }
        }
        Ok(())
    }

    /// Ends the copies of `blocks`. Gives the blocks that then jump to each, once for each edge.
    fn copy_edges(
        &self,
        blocks: &[Block<'m>],
        copies: &FxHashMap<Block<'m>, Block<'m>>,
        twins: &mut Twins<'m>,
    ) -> Outcome<FxHashMap<Block<'m>, Vec<Block<'m>>>> {
        let mut sources = FxHashMap::<_, Vec<_>>::default();
        for (&block, original) in blocks
            .iter()
            .filter_map(|block| Some((block, block.terminator()?)))
        {
            let builder = self.builder(copies[&block]);
            let (twin, targets) = match self.shape.live_successors(block)[..] {
                [only] => (builder.jump(copies[&only]), vec![only]),
                _ => {
                    let twin = builder.copy(original);
                    for (index, target) in (0..).zip(original.successors()) {
                        let target = copies
                            .get(&target)
                            .ok_or("rules out one of several ways on")?;
                        self.editor.ir.set_successor(twin, index, *target);
                    }
                    twins.push((original, twin));
                    (twin, original.successors().collect())
                }
            };
            for target in targets {
                sources.entry(target).or_default().push(block);
            }
            if let Some(inner) = self
                .nest
                .loops
                .iter()
                .find(|each| each.latches.contains(&block))
            {
                self.editor.name_loop(twin, &inner.properties, &[]);
            }
        }
        Ok(sources)
    }
}
