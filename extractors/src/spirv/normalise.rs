//! Brings a function into the form that the rules expect.

use super::merging::unmergeable_values;
use super::pointers::is_volatile_access;
use super::{Block, Draft, Flow, Function, Operands, Slots, hoist, remove_unreachable};
use crate::graph::LoopForest;
use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

/// Promotes variables to SSA values, closes loops and gives them preheaders, and computes once
/// what is fixed for the whole call.
pub fn normalise(function: &mut Function, draft: &mut Draft) {
    remove_unreachable(function, draft);
    // The rules do not see debug information, so it must not keep such a value alive after a loop.
    let unmergeable = unmergeable_values(function, draft.module);
    for block in &mut function.blocks {
        block.body.retain(|each| {
            !draft.module.is_debug(each) || !each.ids().any(|id| unmergeable.contains(&id))
        });
    }
    hoist::fixed_values(function, draft);
    let mut slots = plain_variables(function, draft);
    add_preheaders(function, draft, &mut slots);
    let flow = Flow::new(function);
    let loops = LoopForest::new(&flow.cfg, &flow.dominators);
    slots.demote_escaping(function, draft, &flow, |home, user| {
        loops
            .innermost(home)
            .is_some_and(|inner| !loops.around(user).any(|each| each == inner))
    });
    slots.promote(function, draft, true);
}

/// The numbers, vectors and matrices that are only loaded and stored whole.
fn plain_variables(function: &Function, draft: &mut Draft) -> Slots {
    let (module, mut slots) = (draft.module, Slots::default());
    for variable in function.blocks[0]
        .body
        .iter()
        .filter(|each| each.op() == Op::Variable)
    {
        if let Some((_, held)) = module.pointer(variable.type_id())
            && matches!(
                module.op(held),
                Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix
            )
            && !module.is_volatile(variable)
        {
            slots.types.insert(variable.result(), held);
        }
    }
    let mut described = FxHashSet::default();
    for each in function.instructions() {
        if module.is_debug(each) {
            described.extend(each.ids());
            continue;
        }
        let is_plain = matches!(each.op(), Op::Load | Op::Store) && !is_volatile_access(each);
        for id in each.ids().skip(usize::from(is_plain)) {
            slots.types.remove(&id);
        }
    }
    draft.shadows.extend(
        described
            .into_iter()
            .filter(|id| slots.types.contains_key(id)),
    );
    slots
}

/// Afterwards each loop is entered from one block, which leads nowhere else, and no other
/// construct ends or continues at its header.
pub fn add_preheaders(function: &mut Function, draft: &mut Draft, slots: &mut Slots) {
    let flow = Flow::new(function);
    let blocks = function.blocks.iter();
    let declared: FxHashSet<_> = blocks
        .flat_map(|block| block.declared().filter(|&label| label != block.label))
        .collect();
    for header in 0..function.blocks.len() as u32 {
        let (latches, entries) = flow.latches_and_entries(header);
        let label = function.blocks[header as usize].label;
        let is_ready = matches!(entries[..], [only] if function.blocks[only as usize].terminator.op() == Op::Branch);
        if latches.is_empty() || (is_ready && !declared.contains(&label)) {
            continue;
        }
        slots.demote_phis(function, draft, &flow, header);
        let preheader = draft.fresh();
        for (node, block) in (0..).zip(&mut function.blocks) {
            if node != header && !latches.contains(&node) {
                block.redirect(label, preheader);
            }
        }
        function.blocks.push(Block::jump(preheader, label));
    }
}
