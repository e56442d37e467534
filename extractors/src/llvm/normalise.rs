//! Brings functions into the form that the rules expect.

use std::ffi::CStr;

use loopfacts_llvm_api::{Error, Function, Instruction, Ir, Module, Opcode, Value};

use super::Layout;

/// What has run on a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    AsIs,
    /// Optimised code, whose loops only need preheaders, single latches and LCSSA form.
    Simplified,
    /// Code that kept scalars in memory.
    Promoted,
}

impl Stage {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::AsIs => "as-is",
            Self::Simplified => "simplified",
            Self::Promoted => "promoted",
        }
    }
}

/// LLVM lists each block in every loop around it, so a deeper nest is left as it is.
const DEEPEST_NEST: usize = 500;

const PIPELINES: [(Stage, &CStr); 2] = [
    (Stage::Simplified, c"function(loop-simplify,lcssa)"),
    (
        Stage::Promoted,
        c"function(sroa,early-cse,simplifycfg,loop(loop-rotate),loop-simplify,lcssa)",
    ),
];

/// Normalises the defined functions for which `wanted`, in the module's order, is true, and leaves
/// the rest untouched. Returns the stage of every defined function.
pub fn normalise(module: &mut Module, wanted: &[bool]) -> Result<Vec<Stage>, Error> {
    // LLVM 19 cannot run passes on one function, but every version skips `optnone` ones.
    let (optnone, stages): (Vec<bool>, Vec<Stage>) = module.with(|ir| {
        let functions = ir.defined_functions().enumerate().map(|(index, function)| {
            let optnone = ir.set_optnone(function, true);
            let stage = match wanted.get(index) {
                Some(true) if is_too_deep(function) => Stage::AsIs,
                Some(true) if optnone || keeps_scalars_in_memory(function) => Stage::Promoted,
                Some(true) => Stage::Simplified,
                _ => Stage::AsIs,
            };
            (optnone, stage)
        });
        functions.unzip()
    });
    let mut needed = PIPELINES
        .into_iter()
        .filter(|(stage, _)| stages.contains(stage));
    let outcome = needed.try_for_each(|(stage, pipeline)| {
        module.with(|ir| set_optnone(ir, stages.iter().map(|&each| each != stage)));
        module.run_passes(pipeline)
    });
    module.with(|ir| set_optnone(ir, optnone));
    outcome.map(|()| stages)
}

fn is_too_deep(function: Function) -> bool {
    if function.blocks().nth(DEEPEST_NEST).is_none() {
        return false;
    }
    crate::graph::size(&Layout::of(function).cfg, |_| 0).depth > DEEPEST_NEST
}

fn set_optnone(ir: &Ir, settings: impl IntoIterator<Item = bool>) {
    for (function, optnone) in ir.defined_functions().zip(settings) {
        ir.set_optnone(function, optnone);
    }
}

/// Whether some stack slot is only loaded and stored whole, which no optimised function has.
fn keeps_scalars_in_memory(function: Function) -> bool {
    let entry = function
        .blocks()
        .take(1)
        .flat_map(|block| block.instructions());
    entry
        .filter(|instruction| instruction.opcode() == Opcode::Alloca)
        .any(|slot| {
            let users = slot.value().users();
            users.iter().any(|user| user.opcode() == Opcode::Load)
                && users.iter().all(|&user| is_plain_use(user, slot.value()))
        })
}

fn is_plain_use<'m>(user: Instruction<'m>, slot: Value<'m>) -> bool {
    match user.opcode() {
        Opcode::Load => !user.is_volatile(),
        Opcode::Store => !user.is_volatile() && user.operand(0) != Some(slot),
        _ => (user.called_function().and_then(Function::intrinsic_name))
            .is_some_and(|name| name.starts_with("lifetime.")),
    }
}
