//! Reads SPIR-V.
//!
//! [`Module::read`] parses and checks a binary, and [`extract`] gives its facts. A rewriter calls
//! [`normalise`] and [`numbering`] on a copy of a function, and so finds what the ids in a plan
//! stand for.

mod behaviour;
mod draft;
mod error;
mod extractor;
mod flow;
mod hoist;
mod ir;
mod layout;
mod memory;
mod merging;
mod module;
mod normalise;
mod pointers;
mod promote;
mod read;
mod slots;
mod values;
mod verify;
mod wrapping;

pub use crate::llvm::Options;
pub use behaviour::is_pure;
pub use draft::Draft;
pub use error::Error;
pub use extractor::{Numbering, numbering};
pub use flow::{Flow, remove_unreachable};
pub use ir::{Block, Function, Id, Operands, Substitution, instruction};
pub use module::Module;
pub use normalise::{add_preheaders, normalise};
pub use read::is_spirv;
pub use slots::Slots;

use loopfacts_facts::FunctionFacts;

/// Calls `each` with the facts of the module's defined functions, in order.
pub fn extract(module: &Module, options: Options, mut each: impl FnMut(FunctionFacts)) {
    let Options {
        as_is,
        cycles_only,
        limits,
    } = options;
    let callees = behaviour::summaries(module);
    let layout = layout::Layout::new(module);
    let defined = module.functions.iter().filter(|f| !f.blocks.is_empty());
    for function in defined.filter(|function| !cycles_only || Flow::new(function).cfg.has_cycle()) {
        let (mut function, mut draft) = (function.clone(), Draft::new(module));
        // Normalisation costs little for each instruction, so they are not counted.
        let size = || crate::graph::size(&Flow::new(&function).cfg, |_| 0);
        let as_is = as_is || limits.is_some_and(|limits| size().exceeds(limits));
        if !as_is {
            normalise(&mut function, &mut draft);
        }
        each(extractor::facts(
            &function, &draft, &callees, &layout, as_is,
        ));
    }
}
