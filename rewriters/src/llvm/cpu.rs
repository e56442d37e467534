//! The `WideCopy` step: a copy of a function for x86-64-v3, which the function calls where it can run.
//!
//! The C API cannot clone a function. So the copy starts as a call of it, which LLVM then inlines.

use loopfacts_llvm_api::{Error, Function, Instruction, Ir, Module, Opcode};
use rustc_hash::FxHashMap;

use super::counters::link_text;

/// All of x86-64-v3 but FMA and F16C, with which results could differ.
const FEATURES: &str = "+avx,+avx2,+bmi,+bmi2,+lzcnt,+movbe,+popcnt,+sse3,+sse4.1,+sse4.2,+ssse3";
const TEST: &str = "loopfacts.has.v3";

/// `wanted` has an entry for each defined function, in the module's order.
pub(super) fn add_copies(module: &mut Module, wanted: &[bool]) -> Result<(), Error> {
    if !wanted.contains(&true) {
        return Ok(());
    }
    let pairs = module.with(|ir| {
        let name = |function: Function<'_>| function.value().name();
        Vec::from_iter(chosen(ir, wanted).into_iter().map(|function| {
            let copy = ir.add_caller(function, &format!("{}.v3", name(function)));
            let own = ir.text_attribute(function, "target-features");
            let features = Vec::from_iter(own.as_deref().into_iter().chain([FEATURES]));
            ir.set_text_attribute(copy, "target-features", &features.join(","));
            [function, copy].map(name)
        }))
    });
    module.run_passes(c"always-inline")?;
    link_text(module, include_str!("cpu.ll"))?;
    module.with(|ir| {
        let all = ir.defined_functions().map(|it| (it.value().name(), it));
        let all = FxHashMap::from_iter(all.filter(|(name, _)| !name.is_empty()));
        let named = |name: &str| all.get(name).copied();
        let test = named(TEST).expect("it has just been linked");
        ir.make_internal(test.value());
        for [function, copy] in pairs.iter().map(|pair| pair.each_ref().map(|it| named(it))) {
            if let Some((function, copy)) = function.zip(copy)
                && !calls(copy, function)
            {
                dispatch(ir, function, test, copy);
            }
        }
    });
    Ok(())
}

fn chosen<'m>(ir: &Ir<'m>, wanted: &[bool]) -> Vec<Function<'m>> {
    let functions = ir.defined_functions().zip(wanted);
    Vec::from_iter(functions.filter_map(|(function, &is_wanted)| is_wanted.then_some(function)))
}

/// Where LLVM has declined to inline, the two would call each other for ever.
fn calls<'m>(caller: Function<'m>, callee: Function<'m>) -> bool {
    let mut instructions = caller.blocks().flat_map(|block| block.instructions());
    instructions.any(|each| each.called_function() == Some(callee))
}

fn dispatch<'m>(ir: &Ir<'m>, function: Function<'m>, test: Function<'m>, copy: Function<'m>) {
    let Some(body) = function.blocks().next() else {
        return;
    };
    let [entry, wide] = ["level", "wide"].map(|name| ir.insert_block(body, name));
    let builder = ir.builder_at_end(entry);
    // Only the entry block's slots are part of the frame.
    let is_fixed = |slot: &Instruction| {
        slot.opcode() == Opcode::Alloca && slot.operand(0).is_some_and(|n| n.as_integer().is_some())
    };
    for slot in Vec::from_iter(body.instructions().filter(is_fixed)) {
        builder.take(slot);
    }
    builder.set_location(ir.start_of(function));
    builder.branch(builder.call(test, &[]).value(), wide, body);
    let builder = ir.builder_at_end(wide);
    builder.set_location(ir.start_of(function));
    builder.forward(function, copy);
    ir.set_text_attribute(function, "loopfacts.dispatches", "");
}
