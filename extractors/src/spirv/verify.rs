//! The part of SPIR-V's validity that analysing and rewriting rely on.

use super::{Error, Flow, Function, Id, Module, Operands};
use rspirv::dr::Instruction;
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn module(module: &Module) -> Result<(), Error> {
    let globals = || module.globals.iter().map(|(each, _)| each);
    if !globals().any(|each| each.op() == Op::MemoryModel) {
        return Err(Error::Truncated("it has no OpMemoryModel"));
    }
    let all = || {
        let functions = module.functions.iter();
        globals().chain(functions.flat_map(|f| {
            [&f.definition]
                .into_iter()
                .chain(&f.parameters)
                .chain(f.instructions())
        }))
    };
    let labels = module
        .functions
        .iter()
        .flat_map(|f| &f.blocks)
        .map(|block| block.label);
    let mut defined = FxHashSet::default();
    for id in all().filter_map(|each| each.result_id).chain(labels) {
        if id == 0 || id >= module.bound() {
            return Err(Error::Invalid(format!("the id %{id} is out of bounds")));
        }
        if !defined.insert(id) {
            return Err(Error::Invalid(format!("the id %{id} is defined twice")));
        }
    }
    for each in all() {
        if let Some(id) = each
            .ids()
            .chain(each.result_type)
            .find(|id| !defined.contains(id))
        {
            return Err(Error::UndefinedId {
                user: each.class.opname,
                id,
            });
        }
    }
    let mut defined = module.functions.iter().filter(|f| !f.blocks.is_empty());
    defined.try_for_each(|function| {
        (targets(function).and_then(|()| uses(module, function)))
            .map_err(|cause| Error::Invalid(format!("in function {}, {cause}", function.name)))
    })
}

fn targets(function: &Function) -> Result<(), String> {
    let labels: FxHashSet<Id> = function.blocks[1..]
        .iter()
        .map(|block| block.label)
        .collect();
    let mut targets =
        (function.blocks.iter()).flat_map(|block| block.successors().chain(block.declared()));
    match targets.find(|target| !labels.contains(target)) {
        Some(target) => Err(format!("%{target} is not a block that can be branched to")),
        None => Ok(()),
    }
}

/// Definitions dominate their uses, and phis match the edges.
fn uses(module: &Module, function: &Function) -> Result<(), String> {
    let flow = Flow::new(function);
    let mut places: FxHashMap<Id, (u32, usize)> = FxHashMap::default();
    places.extend(
        function
            .parameters
            .iter()
            .map(|each| (each.result(), (0, 0))),
    );
    for (node, block) in (0..).zip(&function.blocks) {
        let numbered = block.instructions().zip(1..);
        places.extend(numbered.filter_map(|(each, at)| Some((each.result_id?, (node, at)))));
    }
    let check = |user: &Instruction, id: Id, node: u32, at: usize| {
        let available = match places.get(&id) {
            Some(&(home, position)) if home == node => position < at,
            Some(&(home, _)) => flow.dominators.dominates(home, node),
            None => {
                module.global(id).is_some() || (user.op() != Op::Phi && flow.find(id).is_some())
            }
        };
        let name = user.class.opname;
        available
            .then_some(())
            .ok_or_else(|| format!("Op{name} uses %{id} where it is not defined"))
    };
    for (node, block) in (0..)
        .zip(&function.blocks)
        .filter(|(node, _)| flow.reaches(*node))
    {
        for phi in &block.phis {
            let mut sources = Vec::new();
            for (value, label) in phi.inputs() {
                let from = flow
                    .find(label)
                    .ok_or_else(|| format!("%{label} is not a block"))?;
                if flow.reaches(from) {
                    check(phi, value, from, usize::MAX)?;
                    sources.push(from);
                }
            }
            sources.sort_unstable();
            if node == 0 || sources != flow.predecessors(node) {
                return Err(format!(
                    "the phi %{} does not match the edges into its block",
                    phi.result()
                ));
            }
        }
        for (each, at) in block.instructions().zip(1..).skip(block.phis.len()) {
            each.ids().try_for_each(|id| check(each, id, node, at))?;
        }
    }
    Ok(())
}
