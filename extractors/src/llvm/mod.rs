//! Reads LLVM IR.
//!
//! [`extract`] does a whole module. A rewriter calls [`normalise`] and [`Extractor::numbered`] on
//! a fresh parse of the same input, and so finds what the ids in a plan stand for.

mod attributes;
mod calls;
mod control;
mod extractor;
mod fields;
mod globals;
mod memory;
mod names;
mod normalise;
mod numbering;
mod source;
mod tags;
mod type_tag;
mod types;
mod values;

pub use extractor::Extractor;
pub use normalise::{Stage, normalise};
pub use numbering::{Layout, Numbering};

use loopfacts_facts::{FunctionFacts, Size};
use loopfacts_llvm_api::{Error, Function, Ir, Module};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Skip normalisation.
    pub as_is: bool,
    /// Leave out functions that have no cycle.
    pub cycles_only: bool,
    /// A function past these is left as it is, since the rules will skip it.
    pub limits: Option<Size>,
}

/// The names that the facts give the defined functions, in order.
pub fn defined_names(ir: &Ir) -> Vec<String> {
    let mut extractor = Extractor::new(ir);
    let name = |function| extractor.global_name(Function::value(function));
    ir.defined_functions().map(name).collect()
}

/// Normalises `module` in place, and calls `each` with the facts of its defined functions in order.
pub fn extract(
    module: &mut Module,
    options: Options,
    mut each: impl FnMut(FunctionFacts),
) -> Result<(), Error> {
    let is_wanted =
        |function: Function| !options.cycles_only || Layout::of(function).cfg.has_cycle();
    let wanted: Vec<bool> = module.with(|ir| ir.defined_functions().map(is_wanted).collect());
    let stages = if options.as_is {
        vec![Stage::AsIs; wanted.len()]
    } else {
        let is_within = |function: Function| {
            let Layout { blocks, cfg, .. } = Layout::of(function);
            let size = crate::graph::size(&cfg, |at| blocks[at as usize].instructions().count());
            options.limits.is_none_or(|limits| !size.exceeds(limits))
        };
        let chosen = module.with(|ir| {
            let functions = ir.defined_functions().zip(&wanted);
            Vec::from_iter(functions.map(|(function, &wanted)| wanted && is_within(function)))
        });
        normalise(module, &chosen)?
    };
    module.with(|ir| {
        let mut extractor = Extractor::new(ir);
        for ((function, stage), wanted) in ir.defined_functions().zip(stages).zip(wanted) {
            if wanted {
                each(extractor.facts(function, stage));
            }
        }
    });
    Ok(())
}
