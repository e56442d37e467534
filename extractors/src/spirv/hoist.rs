//! Computes once, at the entry, the integers that cannot change during a call. Compilers load a
//! uniform at each use, which hides that a loop's bound and a test in its body are one value.

use super::memory::is_volatile_access;
use super::{Draft, Function, Id, Module, Operands, Substitution, instruction};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

/// How deep an expression of specialisation constants is looked into.
const MAX_DEPTH: usize = 16;

/// The operations on specialisation constants that are looked into.
pub(super) fn is_arithmetic(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        IAdd | ISub
            | IMul
            | SNegate
            | ShiftLeftLogical
            | ShiftRightLogical
            | ShiftRightArithmetic
            | BitwiseAnd
    )
}

pub(super) fn fixed_values(function: &mut Function, draft: &mut Draft) {
    let mut code = Vec::new();
    let substitution = loads(function, draft, &mut code);
    substitution.apply(function);
    let mut expanded = FxHashMap::default();
    for each in function.blocks.iter_mut().flat_map(|block| &mut block.body) {
        // Elsewhere an operand may have to be a constant.
        if each.op() == Op::Store || super::values::is_integer_operation(each.op()) {
            let values = each.ids_mut().take(2);
            values.for_each(|id| *id = expand(*id, draft, &mut expanded, &mut code, MAX_DEPTH));
        }
    }
    let entry = &mut function.blocks[0].body;
    let variables = entry
        .iter()
        .rposition(|each| each.op() == Op::Variable)
        .map_or(0, |last| last + 1);
    entry.splice(variables..variables, code);
}

/// Spells out an expression of specialisation constants as instructions.
fn expand(
    id: Id,
    draft: &mut Draft,
    expanded: &mut FxHashMap<Id, Id>,
    code: &mut Vec<Instruction>,
    depth: usize,
) -> Id {
    if let Some(&known) = expanded.get(&id) {
        return known;
    }
    let Some(constant) = draft.module.global(id).filter(|_| depth > 0) else {
        return id;
    };
    let Some(&Operand::LiteralSpecConstantOpInteger(op)) = constant.operands.first() else {
        return id;
    };
    let operands: Vec<Id> = constant
        .ids()
        .map(|id| expand(id, draft, expanded, code, depth - 1))
        .collect();
    let result = draft.emit(code, op, constant.type_id(), &operands);
    draft.variables.extend(
        draft
            .module
            .name(id, None)
            .map(|name| (result, name.to_owned())),
    );
    expanded.insert(id, result);
    result
}

fn loads(function: &Function, draft: &mut Draft, code: &mut Vec<Instruction>) -> Substitution {
    let (module, definitions) = (draft.module, function.definitions());
    let parameters = unwritten_parameters(function, module);
    let (mut substitution, mut hoisted) = (Substitution::default(), FxHashMap::default());
    for load in function.instructions().filter(|each| each.op() == Op::Load) {
        let chain = definitions
            .get(&load.id(0))
            .filter(|each| matches!(each.op(), Op::AccessChain | Op::InBoundsAccessChain));
        let path: Vec<Id> = chain.map_or(vec![load.id(0)], |chain| chain.ids().collect());
        let variable = module
            .global(path[0])
            .filter(|each| each.op() == Op::Variable && module.is_read_only(each));
        let root =
            variable.or_else(|| parameters.contains(&path[0]).then(|| definitions[&path[0]]));
        if module.bits(load.type_id()).is_some()
            && !is_volatile_access(load)
            && !module.has(load.result(), Decoration::NonUniform)
            && let Some(name) = root.and_then(|root| fixed_place(module, root, &path[1..]))
        {
            let value = *hoisted.entry(path.clone()).or_insert_with(|| {
                let pointer = chain.map_or(path[0], |chain| {
                    draft.emit(code, chain.op(), chain.type_id(), &path)
                });
                let value = draft.fresh();
                code.push(instruction(Op::Load, load.type_id(), value, &[pointer]));
                draft
                    .variables
                    .extend((!name.is_empty()).then_some((value, name)));
                value
            });
            substitution.insert(load.result(), value);
        }
    }
    substitution
}

/// Compilers pass even plain arguments as pointers to variables of the caller.
fn unwritten_parameters(function: &Function, module: &Module) -> FxHashSet<Id> {
    let local = function.parameters.iter().filter(|each| {
        matches!(
            module.pointer(each.type_id()),
            Some((StorageClass::Function, _))
        ) && !module.has(each.result(), Decoration::Aliased)
            && !module.is_volatile(each)
    });
    let mut parameters: FxHashSet<Id> = local.map(Operands::result).collect();
    let others = function
        .instructions()
        .filter(|each| each.op() != Op::Load && !module.is_debug(each));
    for id in others.flat_map(Operands::ids) {
        parameters.remove(&id);
    }
    parameters
}

/// The source's name for a place that is always safe to read: a member or component, in no array.
fn fixed_place(module: &Module, root: &Instruction, indexes: &[Id]) -> Option<String> {
    let mut parts: Vec<&str> = module.name(root.result(), None).into_iter().collect();
    let (_, mut type_id) = module.pointer(root.type_id())?;
    for &index in indexes {
        let (outer, index) = (
            module.global(type_id)?,
            usize::try_from(module.integer(index)?).ok()?,
        );
        type_id = match outer.op() {
            Op::TypeStruct => {
                parts.extend(module.name(type_id, Some(index as u64)));
                outer.id(index)
            }
            Op::TypeVector if (index as u64) < outer.literal(1) => {
                parts.push(["x", "y", "z", "w"].get(index)?);
                outer.id(0)
            }
            _ => return None,
        };
    }
    Some(parts.join("."))
}
