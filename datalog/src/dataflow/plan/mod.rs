//! Turns rules into a graph of operators. Equal operators are made once, which is how rules come
//! to share arrangements.

mod rule;

use super::stage::Stage;
use crate::builtin::Aggregator;
use crate::ir::Term;
use crate::{Cell, Kind, Program, RunError};
use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};

pub(super) type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    /// The rows fed to a relation. They must form a set.
    Input(usize),
    Rows(Vec<Vec<Cell>>),
    /// A recursive relation as of the previous round.
    Feedback(usize),
    /// A recursive relation once its fixed point is reached.
    Leave(Id),
    Map(Id, Arc<Stage>),
    Arrange(Id),
    /// Joins two arrangements; the stage loads the key and then both values.
    Join(Id, Id, Arc<Stage>),
    Negate(Id),
    Concat(Vec<Id>),
    /// Of records whose values are empty.
    Distinct(Id),
    /// Folds the values of each key. An empty value only marks that the group exists.
    Fold(Id, Fold),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fold {
    pub aggregator: Aggregator,
    pub kind: Kind,
    /// A variable here is a position in the key.
    pub initial: Term,
}

/// The operators of one stratum.
pub(super) struct Section {
    pub operators: Range<Id>,
    /// Each `Feedback` operator, and the operator that feeds it.
    pub feedback: Vec<(Id, Id)>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// Each after its inputs.
    pub operators: Vec<Operator>,
    /// By operator, whether it depends on the feedback of its own section.
    pub iterates: Vec<bool>,
    pub sections: Vec<Section>,
    /// Each wanted relation, and the operator that gives its rows.
    pub outputs: Vec<(usize, Id)>,
}

struct Planner {
    plan: Plan,
    known: FxHashMap<Operator, Id>,
    relations: Vec<Id>,
    /// How many variables the current rule has.
    variables: usize,
}

impl Plan {
    /// Inputs are fed. So are all rows of the `given` relations, whose rules do not run.
    /// Only a lone worker `has_records`, since their cells cannot travel.
    pub fn new(
        program: &Program,
        wanted: &[usize],
        given: &[usize],
        has_records: bool,
    ) -> Result<Self, RunError> {
        let needed = program.derived_for(wanted, given);
        if let Some((span, what)) = program.first_extension(&needed, has_records) {
            let location = span.location(&program.sources);
            return Err(RunError::NotIncremental { what, location });
        }
        let relations = vec![Id::MAX; needed.len()];
        let mut planner = Planner {
            plan: Plan::default(),
            known: FxHashMap::default(),
            relations,
            variables: 0,
        };
        for &relation in given {
            planner.relations[relation] = planner.add(Operator::Input(relation));
        }
        planner.plan.sections.push(Section {
            operators: 0..given.len(),
            feedback: Vec::new(),
        });
        for stratum in program
            .strata()
            .order
            .iter()
            .filter(|stratum| needed[stratum.relations[0]])
        {
            let start = planner.plan.operators.len();
            for &relation in stratum.relations.iter().filter(|_| stratum.is_recursive) {
                planner.relations[relation] = planner.add(Operator::Feedback(relation));
            }
            let derive = |&relation: &usize| planner.relation(program, relation);
            let results: Vec<Id> = stratum.relations.iter().map(derive).collect();
            let mut feedback = Vec::new();
            for (&relation, mut result) in stratum.relations.iter().zip(results) {
                if stratum.is_recursive {
                    feedback.push((planner.relations[relation], result));
                    result = planner.add(Operator::Leave(result));
                }
                planner.relations[relation] = result;
            }
            planner.plan.sections.push(Section {
                operators: start..planner.plan.operators.len(),
                feedback,
            });
        }
        let mut outputs: Vec<_> = wanted
            .iter()
            .map(|&relation| (relation, planner.relations[relation]))
            .collect();
        outputs.sort_unstable();
        outputs.dedup();
        Ok(Plan {
            outputs,
            ..planner.plan
        })
    }
}

impl Planner {
    fn add(&mut self, operator: Operator) -> Id {
        let Plan {
            operators,
            iterates,
            ..
        } = &mut self.plan;
        *self.known.entry(operator).or_insert_with_key(|operator| {
            iterates.push(match operator {
                Operator::Feedback(_) => true,
                Operator::Input(_) | Operator::Rows(_) | Operator::Leave(_) => false,
                Operator::Map(input, _)
                | Operator::Arrange(input)
                | Operator::Negate(input)
                | Operator::Distinct(input)
                | Operator::Fold(input, _) => iterates[*input],
                Operator::Join(left, right, _) => iterates[*left] || iterates[*right],
                Operator::Concat(inputs) => inputs.iter().any(|&input| iterates[input]),
            });
            operators.push(operator.clone());
            operators.len() - 1
        })
    }

    fn relation(&mut self, program: &Program, relation: usize) -> Id {
        let is_fed = program.relations()[relation].is_input();
        let mut parts = Vec::from_iter(is_fed.then(|| self.add(Operator::Input(relation))));
        let rules = &program.strata().rules_of[relation];
        if is_fed && rules.is_empty() {
            return parts[0];
        }
        let mut facts = Vec::new();
        for rule in rules.iter().map(|&rule| &program.rules()[rule]) {
            match rule.fact() {
                Some(row) => facts.push(row),
                None => parts.push(self.rule(rule)),
            }
        }
        if parts.is_empty() || !facts.is_empty() {
            parts.push(self.add(Operator::Rows(facts)));
        }
        let all = if let [only] = parts[..] {
            only
        } else {
            self.add(Operator::Concat(parts))
        };
        self.add(Operator::Distinct(all))
    }
}
