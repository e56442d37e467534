//! Shares a loop's iterations among consecutive copies.
//!
//! A copy hands over at its latch, so nothing in the header runs twice. Each copy has a merge block
//! of its own. A flag there tells a handover from a real exit, and a selection on it guards the next.

use super::code::{Code, boolean, boolean_type, word_type};
use super::{Editor, Unfit};
use loopfacts_extractors::spirv::{Block, Flow, Id, Numbering, Operands, instruction};
use loopfacts_facts::plan::{FixedCondition, Split};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{LoopControl, Op, SelectionControl};
use rustc_hash::FxHashMap;

/// A [`Split`] in terms of the module's ids.
pub(super) struct Prepared {
    header: Id,
    first: i32,
    end: Option<Id>,
    /// The number of iterations done, as the latch sees it. Only a last copy may overflow it.
    done: Id,
    /// Conditions, and the constants that replace them.
    fixed_first: FxHashMap<Id, Id>,
    fixed_middle: FxHashMap<Id, Id>,
}

/// The nodes of a structured loop.
struct Shape {
    flow: Flow,
    preheader: usize,
    header: usize,
    latch: usize,
    construct: Vec<u32>,
    merge: Id,
}

/// One copy of a construct.
struct Part {
    blocks: Vec<Block>,
    /// Indexes in `blocks`.
    header: usize,
    latch: usize,
    /// Not among `blocks`.
    merge: Id,
    done: Id,
}

impl<'m> Editor<'_, 'm> {
    fn shape(&self, header: Id) -> Result<Shape, Unfit> {
        let flow = Flow::new(&self.function);
        let node = flow.node(header);
        let construct = flow
            .construct(&self.function, node)
            .ok_or("the plan splits a loop that is not structured")?;
        let (latches, entries) = flow.latches_and_entries(node);
        let (preheader, header, latch) = (entries[0] as usize, node as usize, latches[0] as usize);
        let merge = self.function.blocks[header].declared().next().unwrap_or(0);
        Ok(Shape {
            flow,
            preheader,
            header,
            latch,
            construct,
            merge,
        })
    }

    fn code(&mut self, node: usize) -> Code<'_, 'm> {
        Code {
            draft: self.draft,
            body: &mut self.function.blocks[node].body,
        }
    }

    pub(super) fn prepare(
        &mut self,
        split: &Split,
        numbering: &Numbering,
    ) -> Result<Prepared, Unfit> {
        let header = *numbering
            .headers
            .get(&split.target.original)
            .filter(|_| split.target.copies.is_empty())
            .ok_or("the plan names an unknown loop")?;
        let shape = self.shape(header)?;
        let mut end = None;
        if let Some(recipe) = &split.end {
            let (code, result) = self.end(recipe, numbering)?;
            self.function.blocks[shape.preheader].body.extend(code);
            end = Some(result);
        }
        let done = self
            .own_counter(&shape)
            .unwrap_or_else(|| self.add_counter(&shape, false).1);
        let mut constants = |fixed: &[FixedCondition]| -> Result<_, Unfit> {
            let pairs = fixed.iter().map(|each| {
                let id = numbering
                    .values
                    .get(&each.condition)
                    .ok_or("the plan fixes an unknown value")?;
                Ok((*id, boolean(self.draft, each.outcome)))
            });
            pairs.collect()
        };
        Ok(Prepared {
            header,
            first: split
                .first
                .try_into()
                .map_err(|_| "the plan peels too many iterations")?,
            end,
            done,
            fixed_first: constants(&split.fixed_first)?,
            fixed_middle: constants(&split.fixed_middle)?,
        })
    }

    /// The next value of a 32-bit phi that counts up by one from zero.
    fn own_counter(&self, shape: &Shape) -> Option<Id> {
        let (module, blocks) = (self.draft.module, &self.function.blocks);
        let mut words = blocks[shape.header]
            .phis
            .iter()
            .filter(|phi| module.bits(phi.type_id()) == Some(32));
        words.find_map(|phi| {
            let input = |node: usize| {
                Some(
                    phi.inputs()
                        .find(|&(_, from)| from == blocks[node].label)?
                        .0,
                )
            };
            let (start, next) = (input(shape.preheader)?, input(shape.latch)?);
            let mut inside = shape
                .construct
                .iter()
                .flat_map(|&node| &blocks[node as usize].body);
            let step = inside.find(|each| {
                each.result() == next && each.op() == Op::IAdd && each.id(0) == phi.result()
            })?;
            (module.integer(start)? == 0 && module.integer(step.id(1))? == 1).then_some(next)
        })
    }

    /// The number of the current iteration, which stays negative once it has overflowed.
    pub(super) fn count_iterations(&mut self, header: Id) -> Result<Id, Unfit> {
        Ok(self.add_counter(&self.shape(header)?, true).0)
    }

    /// Returns the counter's current and next values.
    fn add_counter(&mut self, shape: &Shape, saturating: bool) -> (Id, Id) {
        let (type_id, current) = (word_type(self.draft), self.draft.fresh());
        let mut code = self.code(shape.latch);
        let (zero, one) = (code.number(0), code.number(1));
        let mut next = code.word(Op::IAdd, &[current, one]);
        if saturating {
            let overflowed = code.test(Op::SLessThan, &[current, zero]);
            next = code.word(Op::Select, &[overflowed, current, next]);
        }
        let blocks = &mut self.function.blocks;
        let inputs = [
            zero,
            blocks[shape.preheader].label,
            next,
            blocks[shape.latch].label,
        ];
        blocks[shape.header]
            .phis
            .push(instruction(Op::Phi, type_id, current, &inputs));
        (current, next)
    }

    pub(super) fn split(&mut self, split: &Prepared) -> Result<(), Unfit> {
        let shape = self.shape(split.header)?;
        let Shape {
            flow, construct, ..
        } = &shape;
        let is_inside = |node| construct.binary_search(&node).is_ok();
        for node in [shape.header as u32, flow.node(shape.merge)] {
            self.slots
                .demote_phis(&mut self.function, self.draft, flow, node);
        }
        self.slots
            .demote_escaping(&mut self.function, self.draft, flow, |home, user| {
                is_inside(home) && !is_inside(user)
            });
        let flag_type = boolean_type(self.draft);
        let unfinished = self.slots.add(self.draft, flag_type);

        // The block that the next copy follows. Its terminator is yet to be set.
        let mut tail = Block::jump(self.draft.fresh(), 0);
        self.function.blocks[shape.preheader].terminator =
            instruction(Op::Branch, 0, 0, &[tail.label]);
        let mut code = Code {
            draft: self.draft,
            body: &mut tail.body,
        };
        code.store_boolean(unfinished, true);
        let first = code.number(split.first);
        let mut parts = Vec::new();
        if split.first > 0 {
            parts.push((
                self.copy(&shape, split.done, &split.fixed_first, true),
                Some(first),
            ));
        }
        let middle = parts.len();
        parts.push((
            self.copy(&shape, split.done, &split.fixed_middle, false),
            split.end,
        ));
        if split.end.is_some() {
            parts.push((
                self.copy(&shape, split.done, &FxHashMap::default(), true),
                None,
            ));
        }
        let mut nodes = 0..;
        self.function
            .blocks
            .retain(|_| !nodes.next().is_some_and(is_inside));

        for (position, (mut part, limit)) in parts.into_iter().enumerate() {
            let mut code = Code {
                draft: self.draft,
                body: &mut tail.body,
            };
            let mut runs = code.test(Op::Load, &[unfinished]);
            if let Some(end) = limit.filter(|_| position == middle) {
                let has_share = code.test(Op::SLessThan, &[first, end]);
                runs = code.test(Op::LogicalAnd, &[runs, has_share]);
            }
            if let Some(limit) = limit {
                self.hand_over(&mut part, limit, unfinished);
            }
            tail = self.append(tail, runs, part);
        }
        tail.terminator = instruction(Op::Branch, 0, 0, &[shape.merge]);
        self.function.blocks.push(tail);
        Ok(())
    }

    /// Without `renamed` the copy keeps the original's ids, so that later steps can name them.
    fn copy(&mut self, shape: &Shape, done: Id, fixed: &FxHashMap<Id, Id>, renamed: bool) -> Part {
        let originals = shape
            .construct
            .iter()
            .map(|&node| &self.function.blocks[node as usize]);
        let mut blocks: Vec<Block> = originals.cloned().collect();
        let merge = self.draft.fresh();
        let mut ids = FxHashMap::from_iter([(shape.merge, merge)]);
        for block in blocks.iter().filter(|_| renamed) {
            let defined = block.instructions().filter_map(|each| each.result_id);
            ids.extend(
                defined
                    .chain([block.label])
                    .map(|id| (id, self.draft.copy_of(id))),
            );
        }
        let new = |id: Id| *ids.get(&id).unwrap_or(&id);
        for block in &mut blocks {
            block.label = new(block.label);
            for each in block.instructions_mut() {
                each.result_id = each.result_id.map(new);
                each.ids_mut()
                    .for_each(|id| *id = fixed.get(id).copied().unwrap_or_else(|| new(*id)));
            }
            self.marked
                .extend(block.loop_merge().map(|inner| inner.id(0)));
        }
        let index = |node: usize| {
            shape
                .construct
                .partition_point(|&each| (each as usize) < node)
        };
        let (header, latch) = (index(shape.header), index(shape.latch));
        blocks[header]
            .merge
            .iter_mut()
            .for_each(drop_count_promises);
        Part {
            blocks,
            header,
            latch,
            merge,
            done: new(done),
        }
    }

    /// Makes the copy stop after `limit` iterations in all, and say whether the loop goes on.
    fn hand_over(&mut self, part: &mut Part, limit: Id, unfinished: Id) {
        let header = &mut part.blocks[part.header];
        Code {
            draft: self.draft,
            body: &mut header.body,
        }
        .store_boolean(unfinished, false);
        let header = header.label;
        let latch = &mut part.blocks[part.latch];
        let leaves = latch.successors().any(|next| next == part.merge);
        let mut code = Code {
            draft: self.draft,
            body: &mut latch.body,
        };
        let goes_on = match latch.terminator.id(0) {
            _ if !leaves => boolean(code.draft, true),
            condition if latch.terminator.id(1) == header => condition,
            condition => code.test(Op::LogicalNot, &[condition]),
        };
        code.store(unfinished, goes_on);
        let has_share = code.test(Op::SLessThan, &[part.done, limit]);
        let repeats = code.test(Op::LogicalAnd, &[goes_on, has_share]);
        latch.terminator = instruction(Op::BranchConditional, 0, 0, &[repeats, header, part.merge]);
    }

    /// Puts the copy after `tail`, in a selection on `runs`. Returns the block where that ends.
    fn append(&mut self, mut tail: Block, runs: Id, part: Part) -> Block {
        let (preheader, join) = (self.draft.fresh(), self.draft.fresh());
        let operands = vec![
            Operand::IdRef(join),
            Operand::SelectionControl(SelectionControl::NONE),
        ];
        tail.merge = Some(Instruction::new(Op::SelectionMerge, None, None, operands));
        tail.terminator = instruction(Op::BranchConditional, 0, 0, &[runs, preheader, join]);
        let blocks = &mut self.function.blocks;
        blocks.extend([tail, Block::jump(preheader, part.blocks[part.header].label)]);
        blocks.extend(part.blocks);
        blocks.push(Block::jump(part.merge, join));
        Block::jump(join, 0)
    }
}

/// Keeps only the loop controls that still hold for a part of the iterations.
fn drop_count_promises(merge: &mut Instruction) {
    let Operand::LoopControl(control) = merge.operands[2] else {
        return;
    };
    let with_argument = [
        (LoopControl::DEPENDENCY_LENGTH, true),
        (LoopControl::MIN_ITERATIONS, false),
        (LoopControl::MAX_ITERATIONS, true),
        (LoopControl::ITERATION_MULTIPLE, false),
        (LoopControl::PEEL_COUNT, false),
        (LoopControl::PARTIAL_COUNT, true),
    ];
    let mut kept = control
        & (LoopControl::UNROLL | LoopControl::DONT_UNROLL | LoopControl::DEPENDENCY_INFINITE);
    let given = with_argument
        .into_iter()
        .filter(|&(flag, _)| control.contains(flag));
    for ((flag, holds), argument) in given.zip(merge.operands.split_off(3)) {
        if holds {
            kept |= flag;
            merge.operands.push(argument);
        }
    }
    merge.operands[2] = Operand::LoopControl(kept);
}
