//! Removes the branches that became constant, and the code that only they needed.

use super::code::boolean;
use loopfacts_extractors::spirv::{
    Draft, Flow, Function, Id, Operands, Substitution, instruction, is_pure, remove_unreachable,
};
use rspirv::dr::Instruction;
use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

pub(super) fn simplify(function: &mut Function, draft: &mut Draft) {
    loop {
        remove_unreachable(function, draft);
        let folded_values = fold_values(function, draft);
        if !fold_branches(function, draft) && !folded_values {
            break;
        }
    }
    remove_unused(function);
}

fn truth(draft: &Draft, id: Id) -> Option<bool> {
    match draft.global(id)?.op() {
        Op::ConstantTrue => Some(true),
        Op::ConstantFalse => Some(false),
        _ => None,
    }
}

fn fold_values(function: &mut Function, draft: &mut Draft) -> bool {
    let mut substitution = Substitution::default();
    for each in function.instructions() {
        if let Some(value) = folded(each, &substitution, draft) {
            substitution.insert(each.result(), value);
        }
    }
    substitution.apply(function);
    !substitution.is_empty()
}

fn folded(each: &Instruction, known: &Substitution, draft: &mut Draft) -> Option<Id> {
    let operand = |position| known.resolve(each.id(position));
    let number = |id| {
        Some(
            draft
                .global(id)
                .filter(|constant| constant.op() == Op::Constant && is_word(draft, constant))?
                .literal(0) as i32,
        )
    };
    match each.op() {
        Op::Phi => {
            let mut values = each
                .inputs()
                .map(|(value, _)| known.resolve(value))
                .filter(|&value| value != each.result());
            values
                .next()
                .filter(|&first| values.all(|value| value == first))
        }
        Op::Select => Some(operand(if truth(draft, operand(0))? { 1 } else { 2 })),
        Op::CopyObject => truth(draft, operand(0)).map(|_| operand(0)),
        Op::LogicalNot => truth(draft, operand(0)).map(|value| boolean(draft, !value)),
        Op::SLessThan => {
            let holds = number(operand(0))? < number(operand(1))?;
            Some(boolean(draft, holds))
        }
        Op::LogicalAnd | Op::LogicalOr => {
            [(0, 1), (1, 0)].into_iter().find_map(|(constant, other)| {
                let decides = truth(draft, operand(constant))? == (each.op() == Op::LogicalOr);
                Some(operand(if decides { constant } else { other }))
            })
        }
        _ => None,
    }
}

fn is_word(draft: &Draft, constant: &Instruction) -> bool {
    draft
        .global(constant.type_id())
        .is_some_and(|kind| kind.op() == Op::TypeInt && kind.literal(0) == 32)
}

fn fold_branches(function: &mut Function, draft: &Draft) -> bool {
    let flow = Flow::new(function);
    // A branch with no merge instruction may lean on that of the selection it leaves.
    let leaning = function
        .blocks
        .iter()
        .filter(|block| block.terminator.op() != Op::Branch)
        .flat_map(|block| {
            block
                .successors()
                .filter(|&next| block.declared().next() != Some(next))
        });
    let needed: FxHashSet<Id> = leaning.collect();
    let mut changed = false;
    for (node, block) in (0..).zip(&mut function.blocks) {
        let branch = &block.terminator;
        let Some(outcome) =
            truth(draft, branch.id(0)).filter(|_| branch.op() == Op::BranchConditional)
        else {
            continue;
        };
        let (taken, dropped) = if outcome {
            (branch.id(1), branch.id(2))
        } else {
            (branch.id(2), branch.id(1))
        };
        let selection = block
            .merge
            .as_ref()
            .filter(|merge| merge.op() == Op::SelectionMerge);
        // A loop must keep its back edge.
        if flow.dominates(flow.node(dropped), node)
            || selection.is_some_and(|merge| needed.contains(&merge.id(0)))
        {
            continue;
        }
        block
            .merge
            .take_if(|merge| merge.op() == Op::SelectionMerge);
        block.terminator = instruction(Op::Branch, 0, 0, &[taken]);
        changed = true;
    }
    changed
}

fn remove_unused(function: &mut Function) {
    let definitions = function.definitions();
    let mut pending: Vec<&Instruction> = function
        .instructions()
        .filter(|each| !is_pure(each.op()))
        .collect();
    let mut used = FxHashSet::default();
    while let Some(user) = pending.pop() {
        pending.extend(
            user.ids()
                .filter(|&id| used.insert(id))
                .filter_map(|id| definitions.get(&id).copied()),
        );
    }
    for block in &mut function.blocks {
        for list in [&mut block.phis, &mut block.body] {
            list.retain(|each| !is_pure(each.op()) || used.contains(&each.result()));
        }
    }
}
