//! Computes once the integers that cannot change during a call. Compilers load a
//! uniform at each use, which hides that a loop's bound and a test in its body are one value.

use super::behaviour::{MAY_STOP, Summaries, effects};
use super::pointers::is_volatile_access;
use super::{Draft, Flow, Function, Id, Module, Operands, Substitution};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, MemoryModel, Op, StorageClass};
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
    share_loads(function, draft);
    let mut code = Vec::new();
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

/// The loads of one integer that cannot change.
struct Place {
    /// The variable or parameter, and the indexes into it.
    path: Vec<Id>,
    /// The opcode and type of an access chain to it.
    chain: Option<(Op, Id)>,
    type_id: Id,
    name: String,
    /// Each with its node and its position in that block's body, in order.
    loads: Vec<(Id, u32, usize)>,
}

/// Replaces each place's loads with as few as can be, none of which runs unless one of those would
/// have: a descriptor that is not read need not be bound.
fn share_loads(function: &mut Function, draft: &mut Draft) {
    let flow = Flow::new(function);
    let stops = first_stops(function, draft.module);
    let (mut substitution, mut added) = (Substitution::default(), Vec::new());
    for place in places(function, draft.module) {
        let mut sites = sites(&place, &flow, &stops);
        sites.sort_by_key(|&(node, position)| (flow.dominators.interval(node), position));
        sites.dedup_by(|below, above| flow.dominates(above.0, below.0));
        let values = Vec::from_iter(sites.iter().map(|&site| {
            let mut code = Vec::new();
            let pointer = (place.chain).map_or(place.path[0], |(op, type_id)| {
                draft.emit(&mut code, op, type_id, &place.path)
            });
            let value = draft.emit(&mut code, Op::Load, place.type_id, &[pointer]);
            let name = Some(place.name.clone()).filter(|name| !name.is_empty());
            draft.variables.extend(name.map(|name| (value, name)));
            added.push((site, code));
            value
        }));
        for &(load, node, _) in place.loads.iter().filter(|load| flow.reaches(load.1)) {
            let order = |node| flow.dominators.interval(node);
            let above = sites.partition_point(|&(site, _)| order(site) <= order(node));
            substitution.insert(load, values[above - 1]);
        }
    }
    added.sort_by_key(|&(site, _)| site);
    for ((node, position), code) in added.into_iter().rev() {
        let body = &mut function.blocks[node as usize].body;
        let position = position.min(body.len());
        body.splice(position..position, code);
    }
    substitution.apply(function);
}

/// The points at which the place is loaded, and the ends of blocks from which it is sure to be.
fn sites(place: &Place, flow: &Flow, stops: &[Option<usize>]) -> Vec<(u32, usize)> {
    let reached = place.loads.iter().filter(|load| flow.reaches(load.1));
    let mut sites = Vec::from_iter(reached.map(|&(_, node, position)| (node, position)));
    let is_sure =
        |(node, position): (u32, usize)| stops[node as usize].is_none_or(|s| s > position);
    let (mut sure, mut sure_successors) = (FxHashSet::default(), FxHashMap::default());
    let mut next = 0;
    while let Some(&site) = sites.get(next) {
        next += 1;
        if is_sure(site) && sure.insert(site.0) {
            for &before in flow.cfg.predecessors(site.0) {
                let count = sure_successors.entry(before).or_insert(0);
                *count += 1;
                if *count == flow.cfg.successors(before).len() {
                    sites.push((before, usize::MAX));
                }
            }
        }
    }
    sites
}

/// For each block, the position of the first instruction after which the next may not run.
fn first_stops(function: &Function, module: &Module) -> Vec<Option<usize>> {
    let no_callees = Summaries::default();
    let may_stop = |each: &Instruction| match each.op() {
        Op::Load | Op::Store | Op::Variable => false,
        _ if module.is_debug(each) || each.class.opname.starts_with("Atomic") => false,
        _ => effects(module, &no_callees, each).is_none_or(|effects| effects & MAY_STOP != 0),
    };
    let blocks = function.blocks.iter();
    blocks
        .map(|block| block.body.iter().position(may_stop))
        .collect()
}

fn places(function: &Function, module: &Module) -> Vec<Place> {
    let (definitions, parameters) = (
        function.definitions(),
        unwritten_parameters(function, module),
    );
    let (mut places, mut indexes) = (Vec::new(), FxHashMap::default());
    let blocks = (0..).zip(&function.blocks);
    let all = blocks.flat_map(|(node, block)| (0..).zip(&block.body).map(move |each| (node, each)));
    for (node, (position, load)) in all.filter(|(_, (_, each))| each.op() == Op::Load) {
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
            let index = *indexes.entry(path.clone()).or_insert_with(|| {
                places.push(Place {
                    path,
                    chain: chain.map(|chain| (chain.op(), chain.type_id())),
                    type_id: load.type_id(),
                    name,
                    loads: Vec::new(),
                });
                places.len() - 1
            });
            places[index].loads.push((load.result(), node, position));
        }
    }
    places
}

/// Compilers pass even plain arguments as pointers to variables of the caller.
fn unwritten_parameters(function: &Function, module: &Module) -> FxHashSet<Id> {
    // In this model, pointers may alias unless they are declared not to.
    let may_alias = module.declares(&Operand::MemoryModel(MemoryModel::OpenCL));
    let local = function.parameters.iter().filter(|each| {
        matches!(
            module.pointer(each.type_id()),
            Some((StorageClass::Function, _))
        ) && !module.is_aliased(each.result())
            && (!may_alias || module.has(each.result(), Decoration::Restrict))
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

/// The source's name for a place that is a member or component, in no array.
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
