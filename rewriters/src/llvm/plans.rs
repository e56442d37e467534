//! Carries out the plans of a module.

use loopfacts_extractors::llvm::{Extractor, defined_names, normalise};
use loopfacts_facts::plan::{Plan, Role, Step};
use loopfacts_llvm_api::{self as llvm, Module};
use rustc_hash::FxHashMap;

use super::counters::{Counters, label};
use super::editor::Editor;
use super::version::Entries;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether the facts behind the plans were extracted without normalisation.
    pub as_is: bool,
    /// Count how often the precondition of each `Version`, `Runs` or `Reorder` step passes and fails. When the program exits
    /// it appends a line per step that ran to the file named by `LOOPFACTS_COUNTS`, or else to
    /// standard error: `loopfacts: FILE:LINE passed N failed M`. This needs a POSIX C library.
    pub instrument: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The plan does not fit the function.
    #[error("the plan for {function} {problem}")]
    Plan {
        function: String,
        problem: &'static str,
    },
    #[error(transparent)]
    Llvm(#[from] llvm::Error),
}

/// Carries out `plans` on a fresh parse of the input that their facts came from, and returns
/// warnings. Other functions are left as they are. After an error, discard the module.
pub fn rewrite(
    module: &mut Module,
    plans: &[Plan],
    options: Options,
) -> Result<Vec<String>, Error> {
    carry_out(module, plans, options, false)
}

/// In a `trial`, only fast copies keep their loops' positions, and no function is copied.
pub(super) fn carry_out(
    module: &mut Module,
    plans: &[Plan],
    options: Options,
    trial: bool,
) -> Result<Vec<String>, Error> {
    let assigned = assign(module, plans.iter().filter(|plan| !plan.steps.is_empty()))?;
    let is_wide = |plan: &Plan| plan.steps.iter().any(|it| matches!(it, Step::WideCopy(_)));
    let wide = Vec::from_iter(assigned.iter().map(|it| !trial && it.is_some_and(is_wide)));
    if !options.as_is {
        normalise(
            module,
            &assigned.iter().map(Option::is_some).collect::<Vec<_>>(),
        )?;
    }
    let mut counters = Counters::default();
    let mut lost_variables = false;
    module.with(|ir| {
        let mut extractor = Extractor::new(ir);
        for (function, plan) in ir.defined_functions().zip(assigned) {
            let Some(plan) = plan else { continue };
            let (facts, numbering) = extractor.numbered(function);
            let mut editor = Editor::new(ir, function, numbering);
            editor.is_trial = trial;
            editor
                .count_iterations(&plan.steps)
                .map_err(|problem| misfit(plan, problem))?;
            editor
                .confine_scopes(&plan.steps)
                .map_err(|problem| misfit(plan, problem))?;
            let mut counted = Vec::<(&Step, Entries)>::new();
            for step in &plan.steps {
                (editor.aim_at(step.target())).map_err(|problem| misfit(plan, problem))?;
                let done = match step {
                    Step::Version(step) => editor.version(step).map(Some),
                    Step::Reorder(step) => editor.reorder(step).map(Some),
                    Step::Runs(step) => editor.runs(step).map(Some),
                    Step::WideCopy(_) => continue,
                    Step::Split(step) => editor.split(step).map(|()| None),
                    Step::WidenGuard(step) => editor.widen(step).map(|()| None),
                };
                let entries = done.map_err(|problem| misfit(plan, problem))?;
                if let Some(entries) = entries.filter(|_| options.instrument) {
                    match counted.iter_mut().find(|each| falls_back_to(each.0, step)) {
                        Some((_, first)) => {
                            first.fast.extend(entries.fast);
                            first.slow = entries.slow;
                        }
                        None => counted.push((step, entries)),
                    }
                }
                lost_variables |= !matches!(step, Step::WidenGuard(_))
                    && function.definition().is_some()
                    && !ir.reads_debug_records();
            }
            for (step, entries) in counted {
                counters.add(ir, label(&facts, step.target().original), entries);
            }
            editor.round_products();
            editor.finish();
        }
        Ok::<_, Error>(())
    })?;
    super::cpu::add_copies(module, &wide)?;
    counters.link_report(module)?;
    let warning = "LLVM 21 cannot copy debug records, so copied loops have lines but no variables";
    Ok(lost_variables
        .then(|| warning.to_owned())
        .into_iter()
        .collect())
}

/// Whether `second` is a further precondition for the loop that `first` has failed on. They are counted as one.
fn falls_back_to(first: &Step, second: &Step) -> bool {
    let (one, other) = (first.target(), second.target());
    matches!(second, Step::Version(_))
        && one.original == other.original
        && other.copies.split_last() == Some((&(one.original, Role::Fallback), &one.copies[..]))
}

/// The plan of each defined function, in the module's order.
pub(super) fn assign<'p>(
    module: &mut Module,
    plans: impl Iterator<Item = &'p Plan>,
) -> Result<Vec<Option<&'p Plan>>, Error> {
    let names = module.with(defined_names);
    let mut positions = FxHashMap::default();
    for (position, name) in names.iter().enumerate() {
        positions
            .entry(name)
            .and_modify(|unique| *unique = None)
            .or_insert(Some(position));
    }
    let mut assigned = vec![None; names.len()];
    for plan in plans {
        let position = positions.get(&plan.function).copied().flatten();
        let position =
            position.ok_or_else(|| misfit(plan, "does not name exactly one function"))?;
        if assigned[position].replace(plan).is_some() {
            return Err(misfit(plan, "is given twice"));
        }
    }
    Ok(assigned)
}

pub(super) fn misfit(plan: &Plan, problem: &'static str) -> Error {
    Error::Plan {
        function: plan.function.clone(),
        problem,
    }
}
