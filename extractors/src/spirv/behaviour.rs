//! What instructions and functions do besides giving a value.

use super::{Function, Id, Module, Operands};
use rspirv::dr::Instruction;
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

/// A set of the constants below.
pub(super) type Effects = u16;

const READS_ARGUMENT: Effects = 1;
const WRITES_ARGUMENT: Effects = 1 << 1;
const READS_HIDDEN: Effects = 1 << 2;
const WRITES_HIDDEN: Effects = 1 << 3;
const READS_OTHER: Effects = 1 << 4;
const WRITES_OTHER: Effects = 1 << 5;
pub(super) const CONVERGENT: Effects = 1 << 6;
pub(super) const MAY_STOP: Effects = 1 << 7;
const ANY_MEMORY: Effects = CONVERGENT - 1;
const ANYTHING: Effects = ANY_MEMORY | CONVERGENT | MAY_STOP;

/// Each effect on memory, as the columns of `call_effect`.
pub(super) const MEMORY_EFFECTS: [(Effects, &str, &str); 6] = [
    (READS_ARGUMENT, "argument", "read"),
    (WRITES_ARGUMENT, "argument", "write"),
    (READS_HIDDEN, "inaccessible", "read"),
    (WRITES_HIDDEN, "inaccessible", "write"),
    (READS_OTHER, "other", "read"),
    (WRITES_OTHER, "other", "write"),
];

/// The effects of calling each function.
pub(super) type Summaries = FxHashMap<Id, Effects>;

/// Whether the opcode only computes its result from its operands.
pub fn is_pure(op: Op) -> bool {
    use Op::*;
    let runs = [
        (VectorExtractDynamic, Transpose),
        (ConvertFToU, Bitcast),
        (SNegate, SMulExtended),
        (Any, FUnordGreaterThanEqual),
        (ShiftRightLogical, BitCount),
        (SDot, SUDotAccSat),
        (CopyLogical, PtrDiff),
    ];
    matches!(
        op,
        Phi | Undef
            | AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | ArrayLength
            | SampledImage
            | Image
            | ImageTexelPointer
    ) || runs
        .iter()
        .any(|&(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
}

/// The effects of an instruction that is seen as a call, or `None` if it is not modelled.
pub(super) fn effects(module: &Module, callees: &Summaries, each: &Instruction) -> Option<Effects> {
    use Op::*;
    let name = each.class.opname;
    let is_cooperative = module
        .global(each.type_id())
        .is_some_and(|kind| kind.class.opname.starts_with("TypeCooperative"));
    Some(match each.op() {
        _ if is_cooperative => return None,
        op if is_pure(op) => 0,
        FunctionCall => callees.get(&each.id(0)).copied().unwrap_or(ANYTHING),
        ExtInst => return extended(module.extended_set(each)?, each.literal(1)),
        ControlBarrier => ANY_MEMORY | CONVERGENT,
        MemoryBarrier | CopyMemory | CopyMemorySized => ANY_MEMORY,
        EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => ANY_MEMORY,
        DemoteToHelperInvocation => WRITES_HIDDEN | MAY_STOP,
        IsHelperInvocationEXT => READS_HIDDEN,
        ImageWrite => WRITES_OTHER,
        ImageRead | ImageSparseRead => READS_OTHER,
        ImageQueryLod => READS_HIDDEN | CONVERGENT,
        // Vendors' image and group operations have rules of their own.
        _ if name.starts_with("Image") && each.op() as u32 <= ImageSparseRead as u32 => {
            READS_HIDDEN
                | if name.contains("ImplicitLod") {
                    CONVERGENT
                } else {
                    0
                }
        }
        _ if ["DPd", "Fwidth", "GroupNonUniform"]
            .iter()
            .any(|start| name.starts_with(start)) =>
        {
            CONVERGENT
        }
        _ if name.starts_with("Subgroup") && name.ends_with("KHR") => CONVERGENT,
        _ => return None,
    })
}

fn extended(set: &str, number: u64) -> Option<Effects> {
    use rspirv::spirv::GlslStd450Op::{self, *};
    match set {
        "GLSL.std.450" => Some(match GlslStd450Op::from_u32(number as u32)? {
            Modf | Frexp => WRITES_ARGUMENT,
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                READS_ARGUMENT | CONVERGENT
            }
            _ => 0,
        }),
        _ => set.starts_with("NonSemantic.").then_some(WRITES_HIDDEN),
    }
}

pub(super) fn summaries(module: &Module) -> Summaries {
    let mut summaries = Summaries::default();
    let mut callers: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for function in &module.functions {
        let id = function.definition.result();
        summaries.insert(id, own_effects(module, function));
        for call in function
            .instructions()
            .filter(|each| each.op() == Op::FunctionCall)
        {
            callers.entry(call.id(0)).or_default().push(id);
        }
    }
    let mut changed: Vec<Id> = summaries.keys().copied().collect();
    while let Some(callee) = changed.pop() {
        let passed_on = from_inside(summaries[&callee]);
        for &caller in callers.get(&callee).into_iter().flatten() {
            let effects = summaries.entry(caller).or_default();
            if passed_on & !*effects != 0 {
                *effects |= passed_on;
                changed.push(caller);
            }
        }
    }
    summaries
}

/// An inner call's pointer arguments may be the function's own, or globals.
fn from_inside(effects: Effects) -> Effects {
    let widened = |argument, other| if effects & argument != 0 { other } else { 0 };
    effects | widened(READS_ARGUMENT, READS_OTHER) | widened(WRITES_ARGUMENT, WRITES_OTHER)
}

fn own_effects(module: &Module, function: &Function) -> Effects {
    if function.blocks.is_empty() {
        return ANYTHING;
    }
    let definitions = function.definitions();
    let flow = super::Flow::new(function);
    let of = |each: &Instruction| match each.op() {
        _ if module.is_debug(each) => 0,
        op @ (Op::Load | Op::Store) => {
            let root = super::pointers::root(module, &definitions, each.id(0));
            let (argument, other) = if op == Op::Load {
                (READS_ARGUMENT, READS_OTHER)
            } else {
                (WRITES_ARGUMENT, WRITES_OTHER)
            };
            match root {
                _ if super::pointers::is_volatile(module, root, each) => ANY_MEMORY | MAY_STOP,
                Some(root) if root.op() == Op::FunctionParameter => argument,
                Some(root)
                    if root.op() == Op::Variable && definitions.contains_key(&root.result()) =>
                {
                    0
                }
                Some(root) if root.op() == Op::Variable => other,
                _ => argument | other,
            }
        }
        Op::Variable | Op::FunctionCall | Op::SelectionMerge | Op::LoopMerge => 0,
        Op::Branch
        | Op::BranchConditional
        | Op::Switch
        | Op::Return
        | Op::ReturnValue
        | Op::Unreachable => 0,
        Op::Kill | Op::TerminateInvocation => WRITES_HIDDEN | MAY_STOP,
        _ if each.class.opname.starts_with("Atomic") => ANY_MEMORY,
        _ => effects(module, &Summaries::default(), each).map_or(ANYTHING, from_inside),
    };
    let running = (0..)
        .zip(&function.blocks)
        .filter(|(node, _)| flow.reaches(*node));
    let endless = if flow.cfg.has_cycle() { MAY_STOP } else { 0 };
    running
        .flat_map(|(_, block)| block.instructions())
        .fold(endless, |all, each| all | of(each))
}
