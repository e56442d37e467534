//! Plans the rewrites of one module and has them carried out.

use crate::input::Input;
use crate::opened::Opened;
use crate::reading::Purpose;
use crate::{Error, Pipeline};
use loopfacts_datalog::Cell;
use loopfacts_facts::plan::Plan;
use loopfacts_facts::{FunctionFacts, Loop, Relation, Thing};
use loopfacts_names::{Location, LoopName, Namer, Sources, demangle};
use loopfacts_rules::{Analysis, PLAN_RELATIONS, tables};
use loopfacts_samples::Coverage;
use serde::Serialize;
use std::cell::RefCell;
use std::path::Path;

/// What a rewrite did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewritten {
    /// How many loops the module had.
    pub loops: usize,
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
}

/// What was done to one loop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Demangled.
    pub function: String,
    pub header: String,
    pub location: Option<Location>,
    /// The names of the rewrites.
    pub rewrites: Vec<String>,
    /// How many overlap checks guard its fast copy.
    pub overlap_checks: usize,
    /// How many of its checks the fast copy leaves out.
    pub removed_checks: usize,
    /// How many tests of its guards now hold for all iterations at once.
    pub widened_tests: usize,
    pub peeled_first: i64,
    pub peeled_last: i64,
    /// The loop before which the choice of copy is made.
    #[serde(skip)]
    pub before: Option<LoopName>,
    /// The loop that is cut into strips for its sake, and how many iterations a strip has.
    #[serde(skip)]
    pub strips: Option<(LoopName, i64)>,
}

tables! {
    Choices {
        chosen, version_root, overlap_check, checks_overlap, removes_check, has_fast_copy,
        widened_test, can_peel, reorder_root, plan_reorder, worth_observing,
    }
}

tables! {
    Thresholds { setting }
}

pub(crate) struct Planned {
    pub plan: Plan,
    pub loops: usize,
    pub changed: Vec<Loop>,
    changes: Vec<Change>,
    needs_trial: bool,
    pub warning: Option<String>,
}

impl Pipeline {
    /// On failure `output` is left as it was.
    pub fn rewrite(&self, input: &Path, output: &Path) -> Result<Rewritten, Error> {
        crate::output::check(output, crate::output::Kind::Module, &[input])?;
        self.rewrite_own(input, output)
    }

    /// The same for an `output` that loopfacts has made, which may be the input.
    pub fn rewrite_own(&self, input: &Path, output: &Path) -> Result<Rewritten, Error> {
        let functions = RefCell::new(Vec::new());
        let each = |facts| functions.borrow_mut().push(facts);
        let file = Input::file(input);
        self.open(&file, Purpose::Rewrite, each, |mut opened| {
            let (mut functions, mut warnings) = (functions.take(), opened.read().warnings);
            warnings.extend(self.add_samples(&mut functions)?);
            let failed = |error| Error::file(input, error);
            let mut planned = self.plan(&functions).map_err(failed)?;
            let observes = self.options.observe.unwrap_or(file.language().is_some());
            if let (Opened::Llvm(module), true) = (&mut opened, observes) {
                let doubtful = functions.iter_mut().zip(&mut planned);
                let (mut facts, entries): (Vec<_>, Vec<_>) =
                    doubtful.filter(|(_, each)| each.needs_trial).unzip();
                if !facts.is_empty() {
                    let optimiser = file.optimiser(&self.options.compiler_flags);
                    warnings.extend(self.observe(module, optimiser, &mut facts).err());
                    let again = self.plan(facts.iter().map(|each| &**each));
                    for (entry, new) in entries.into_iter().zip(again.map_err(failed)?) {
                        *entry = new;
                    }
                }
            }
            if !functions.is_empty() && functions.iter().all(is_unoptimised) {
                warnings.push(
                    "its functions are `optnone`, as -O0 makes them, and stay as they are".into(),
                );
            }
            let (mut loops, mut changes, mut plans) = (0, Vec::new(), Vec::new());
            for function in planned {
                loops += function.loops;
                warnings.extend(function.warning);
                if !function.plan.steps.is_empty() {
                    changes.extend(function.changes);
                    plans.push(function.plan);
                }
            }

            warnings.extend(opened.rewrite(plans, &self.options, input, output)?);
            Ok(Rewritten {
                loops,
                changes,
                warnings,
            })
        })
    }

    /// Gives a warning if the functions cannot have any.
    fn add_samples(&self, functions: &mut [FunctionFacts]) -> Result<Option<String>, Error> {
        let Some((profile, path)) = self.profile.as_ref().zip(self.options.samples.as_ref()) else {
            return Ok(None);
        };
        let has_lines = |facts: &&mut FunctionFacts| facts.rows(Relation::Source).len() > 0;
        let count = functions.len();
        let mut placed = Vec::from_iter(functions.iter_mut().filter(has_lines));
        (profile.attribute(&mut placed, Coverage::Part))
            .map_err(|cause| Error::file(path, cause))?;
        let warning = "it has no line tables, so the samples do not count for it";
        Ok((placed.is_empty() && count > 0).then(|| warning.into()))
    }

    /// Whether the samples leave room for a loop that matters, in a module with sources that pass the test.
    pub fn may_be_hot(&self, is_own: impl Fn(&Path) -> bool) -> Result<bool, Error> {
        let Some(profile) = &self.profile else {
            return Ok(true);
        };
        let constants = self.constants(Thresholds::NAMES)?;
        let settings = Thresholds::read(&constants).setting;
        let value =
            |name| (settings.all().iter()).find_map(|it| (it.name == name).then_some(it.value));
        let least = value("min-time-permille").unwrap_or(0) as f64 / 1000.0;
        Ok(value("force") == Some(1) || profile.share_in(is_own) >= least)
    }

    pub(crate) fn plan<'f>(
        &self,
        functions: impl IntoIterator<Item = &'f FunctionFacts, IntoIter: Send>,
    ) -> Result<Vec<Planned>, Error> {
        let wanted = self.relations(&[PLAN_RELATIONS, Choices::NAMES, &["oversized"]].concat());
        let batches = self.each_batch(functions.into_iter().map(|facts| ((), facts)), |batch| {
            read_plans(
                &self.analyse(batch.functions.iter().copied(), &wanted)?,
                &batch.functions,
            )
        })?;
        Ok(batches.into_iter().flatten().collect())
    }
}

fn is_unoptimised(facts: &FunctionFacts) -> bool {
    (facts.rows(Relation::FunctionProperty)).any(|row| facts.symbol(row[1]) == "optimise-none")
}

fn read_plans(analysis: &Analysis, batch: &[&FunctionFacts]) -> Result<Vec<Planned>, Error> {
    let mut steps = analysis
        .steps()
        .map_err(|error| Error::Rules(error.to_string()))?;
    let (choices, sources) = (Choices::read(analysis), Sources::default());
    let planned = (0..).zip(batch).map(|(key, facts)| {
        let names = Namer::new(facts, &sources);
        let loops =
            (facts.rows(Relation::NaturalLoop)).map(|row| Thing(row[0] as u32).in_function(key));
        let chosen = Vec::from_iter(loops.clone().filter(|&id| choices.chosen.has([id])));
        Planned {
            plan: Plan {
                function: facts.name().to_owned(),
                steps: steps.remove(&key).unwrap_or_default(),
            },
            needs_trial: loops.clone().any(|id| choices.worth_observing.has([id])),
            loops: loops.len(),
            warning: (analysis.skipped(key))
                .map(|reason| loopfacts_names::skip_warning(&demangle(facts.name()), &reason)),
            changed: chosen
                .iter()
                .map(|&id| Loop(Thing::split(id).1.0))
                .collect(),
            changes: chosen
                .iter()
                .map(|&id| choices.change(&names, id))
                .collect(),
        }
    });
    Ok(planned.collect())
}

impl Choices<'_> {
    fn change(&self, names: &Namer, id: Cell) -> Change {
        let rewrites = Vec::from_iter(self.chosen.of([id]).iter().map(|row| row.rewrite));
        let chose = |rewrite| rewrites.contains(&rewrite);
        let ends = self.can_peel.get([id]).filter(|_| chose("peel"));
        let widened = self.widened_test.of([id]).iter();
        let overlaps = self.overlap_check.of([id]).iter();
        let removed = self.removes_check.of([id]);
        let root = (self.version_root.get([id])).filter(|_| self.has_fast_copy.has([id]));
        let cut = self.reorder_root.get([id]).filter(|_| chose("reorder"));
        let strips = cut.and_then(|row| self.plan_reorder.get([row.root]));
        Change {
            strips: strips.map(|row| (names.loop_name(row.root), row.lanes)),
            function: demangle(names.facts.name()),
            header: names.ir(id).to_owned(),
            location: names.location(id),
            rewrites: rewrites.iter().map(|&name| name.to_owned()).collect(),
            overlap_checks: overlaps.filter(|_| self.checks_overlap.has([id])).count(),
            removed_checks: removed
                .chunk_by(|one, next| one.check == next.check)
                .count(),
            widened_tests: widened.filter(|_| chose("predicate")).count(),
            peeled_first: ends.map_or(0, |ends| ends.first),
            peeled_last: ends.map_or(0, |ends| ends.last),
            before: root.map(|row| names.loop_name(row.root)),
        }
    }
}
