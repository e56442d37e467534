//! Plans for a reader that has the IR and no facts, as the prover does.

use crate::input::Input;
use crate::reading::Purpose;
use crate::{Error, Pipeline};
use loopfacts_facts::plan::Plan;
use loopfacts_facts::{FunctionFacts, Relation};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Serialize)]
pub struct NamedPlan {
    #[serde(flatten)]
    plan: Plan,
    /// By id: the operand as LLVM writes it, but for quotes; a loop's header; or for an instruction
    /// with no value its block, `#` and its position there.
    names: BTreeMap<i64, String>,
}

impl Pipeline {
    /// The plans that [`Self::rewrite`] carries out when it does not ask the optimiser.
    pub fn named_plans(&self, input: &Path) -> Result<Vec<NamedPlan>, Error> {
        let mut functions = Vec::new();
        let each = |facts| functions.push(facts);
        self.open(&Input::file(input), Purpose::Rewrite, each, |_| Ok(()))?;
        let planned = self
            .plan(&functions)
            .map_err(|error| Error::file(input, error))?;
        let plans = planned.into_iter().map(|each| each.plan).zip(&functions);
        let named = plans
            .filter(|(plan, _)| !plan.steps.is_empty())
            .map(|(plan, facts)| NamedPlan {
                plan,
                names: names(facts),
            });
        Ok(named.collect())
    }
}

fn names(facts: &FunctionFacts) -> BTreeMap<i64, String> {
    let local = |row: &[i64]| (row[0], format!("%{}", facts.symbol(row[1])));
    let mut names = BTreeMap::from_iter(facts.rows(Relation::IrName).map(local));
    for row in facts.rows(Relation::Global) {
        (names.entry(row[0])).and_modify(|name| name.replace_range(..1, "@"));
    }
    let integers = facts
        .rows(Relation::IntegerConstant)
        .map(|row| (row[0], row[1].to_string()));
    let others = facts
        .rows(Relation::OtherConstant)
        .map(|row| (row[0], facts.symbol(row[1]).into()));
    names.extend(integers.chain(others));
    let mut sizes = BTreeMap::<i64, usize>::new();
    for row in facts.rows(Relation::Instruction) {
        let position = sizes.entry(row[1]).or_default();
        let place = format!("{}#{position}", names[&row[1]]);
        names.entry(row[0]).or_insert(place);
        *position += 1;
    }
    for row in facts.rows(Relation::LoopHeader) {
        names.insert(row[0], names[&row[1]].clone());
    }
    names
}
