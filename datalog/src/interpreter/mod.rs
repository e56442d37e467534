//! Runs a program once, by semi-naive evaluation.
//!
//! `fixpoint` takes a stratum to its fixed point. In each `round`, `variant` has the order of every join
//! chosen and turned into `operation`s, `runner` carries those out on the `stored` rows, and a
//! `sink` keeps the rows that are new, unless `choice` turns them away or `equivalence` adds to them.

mod choice;
mod equivalence;
mod explain;
mod fixpoint;
mod index;
mod operation;
mod round;
mod runner;
mod sink;
mod stored;
mod variant;

use crate::context::Context;
use crate::ir::{self, Reading};
use crate::limits::{Alarm, Limits};
use crate::{Database, Functors, Profile, Program, RunError, Symbols};
use fixpoint::Evaluation;
use std::rc::Rc;
use stored::Stored;

/// How to run a program. The default is on the calling thread, with no limits.
#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    pub limits: Limits,
    /// The most threads to use. The rows do not depend on it.
    pub threads: usize,
    pub profile: Option<&'a Profile>,
    pub progress: Option<Progress<'a>>,
}

/// Is told in each round which relation is being derived, and how many rows all have got.
type Progress<'a> = &'a dyn Fn(&str, u64);

impl From<Limits> for Settings<'_> {
    fn from(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }
}

/// Derives the `wanted` relations. The other tables come back empty.
///
/// `symbols` must have started as [`Program::symbols`]. Any relation may have input rows.
pub fn evaluate(
    program: &Program,
    input: Database,
    symbols: &mut Symbols,
    functors: Rc<dyn Functors>,
    wanted: &[usize],
    settings: Settings,
) -> Result<Database, RunError> {
    evaluate_above(program, input, symbols, functors, (wanted, &[]), settings)
}

/// The rules of the `given` relations do not run: `input` has all their rows.
pub(crate) fn evaluate_above(
    program: &Program,
    input: Database,
    symbols: &mut Symbols,
    functors: Rc<dyn Functors>,
    (wanted, given): (&[usize], &[usize]),
    settings: Settings,
) -> Result<Database, RunError> {
    let alarm = Alarm::start(settings.limits);
    let context = alarm.bound(Context::new(program, symbols, functors)?);
    let (strata, derived) = (program.strata(), program.derived_for(wanted, given));
    let order = Vec::from_iter(
        strata
            .order
            .iter()
            .filter(|each| derived[each.relations[0]]),
    );
    // By relation, how many atoms have yet to read it.
    let mut readers = vec![0; derived.len()];
    // Elsewhere a repeated row only repeats work.
    let mut must_be_set = vec![false; derived.len()];
    for &relation in wanted {
        (readers[relation], must_be_set[relation]) = (1, true);
    }
    let mut numbers_in_turn = false;
    for rule in program.rules().iter().filter(|it| derived[it.relation()]) {
        numbers_in_turn |= ir::numbers_in_turn(&rule.body);
        ir::visit_atoms(&rule.body, &mut |atom, reading, _| {
            readers[atom.relation] += 1;
            must_be_set[atom.relation] |= reading == Reading::Aggregated;
        });
    }
    let mut relations = Vec::from_iter(input.tables.into_iter().map(Stored::new));
    for (relation, stored) in relations.iter_mut().enumerate() {
        let has_rules = derived[relation] && !strata.rules_of[relation].is_empty();
        if must_be_set[relation] && !has_rules {
            stored.remove_repeats();
        }
    }
    // Threads find rows in any order, and the numbers would show it.
    let threads = if numbers_in_turn { 1 } else { settings.threads };
    let settings = Settings {
        threads: threads.max(1),
        ..settings
    };
    let mut evaluation = Evaluation::new(program, relations, &context, &alarm, settings);
    let outcome = alarm.watch_during(|| {
        order.into_iter().try_for_each(|stratum| {
            evaluation.derive(stratum)?;
            for rule in strata.rules_in(stratum) {
                ir::visit_atoms(&program.rules()[rule].body, &mut |atom, _, _| {
                    readers[atom.relation] -= 1;
                    if readers[atom.relation] == 0 {
                        evaluation.relations[atom.relation].take();
                    }
                });
            }
            Ok(())
        })
    });
    let mut relations = evaluation.finish();
    *symbols = context.symbols.take();
    outcome?;
    let mut output = Database::new(program);
    for &relation in wanted {
        // A relation that is wanted twice is empty the second time.
        if !relations[relation].table.is_empty() {
            *output.table_mut(relation) = relations[relation].take();
        }
    }
    Ok(output)
}
