//! Carries out [`Split`](loopfacts_facts::plan::Split) steps on SPIR-V.
//!
//! While loops are copied, whatever crosses from one copy to the next lives in slots. Promoting
//! those at the end builds all the phis.

mod code;
mod fold;
mod recipe;
mod split;
mod write;

use loopfacts_extractors::spirv::{self, Draft, Function, Id, Module, Slots};
use loopfacts_facts::plan::{Plan, Step};
use rustc_hash::{FxHashMap, FxHashSet};

/// A plan that does not fit the module. The built-in rules make none.
#[derive(Debug, thiserror::Error)]
#[error("in function {function}, {cause}")]
pub struct Error {
    function: String,
    cause: Unfit,
}

type Unfit = &'static str;

/// The module's binary with the plans carried out. Other functions keep every bit. `as_is` must be
/// what it was for the facts behind the plans.
pub fn rewrite(module: &Module, plans: &[Plan], as_is: bool) -> Result<Vec<u8>, Error> {
    let (mut draft, mut marked) = (Draft::new(module), FxHashSet::default());
    let defined = module.functions.iter().filter(|f| !f.blocks.is_empty());
    let by_name: FxHashMap<&str, &Function> = defined.map(|f| (f.name.as_str(), f)).collect();
    let mut rewritten = Vec::new();
    for plan in plans {
        let function = by_name
            .get(plan.function.as_str())
            .ok_or("which the module does not define, there is no loop");
        let done = function.and_then(|&function| {
            let editor = Editor {
                function: function.clone(),
                draft: &mut draft,
                slots: Slots::default(),
                marked: &mut marked,
            };
            editor.carry_out(&plan.steps, as_is)
        });
        rewritten.push(done.map_err(|cause| Error {
            function: plan.function.clone(),
            cause,
        })?);
    }
    Ok(write::binary(&draft, &rewritten, &marked))
}

struct Editor<'a, 'm> {
    function: Function,
    draft: &'a mut Draft<'m>,
    slots: Slots,
    /// The merge blocks of the loops that a second run must leave alone.
    marked: &'a mut FxHashSet<Id>,
}

impl Editor<'_, '_> {
    fn carry_out(mut self, steps: &[Step], as_is: bool) -> Result<Function, Unfit> {
        if !as_is {
            spirv::normalise(&mut self.function, self.draft);
        }
        let numbering = spirv::numbering(&self.function, self.draft);
        spirv::remove_unreachable(&mut self.function, self.draft);
        spirv::add_preheaders(&mut self.function, self.draft, &mut self.slots);
        // Recipes come first, while every value still reaches all that it dominates.
        let prepared = steps.iter().map(|step| match step {
            Step::Split(split) => self.prepare(split, &numbering),
            _ => Err("the plan does more than split loops"),
        });
        for split in prepared.collect::<Result<Vec<_>, _>>()? {
            self.split(&split)?;
        }
        self.slots.promote(&mut self.function, self.draft, false);
        fold::simplify(&mut self.function, self.draft);
        Ok(self.function)
    }
}
