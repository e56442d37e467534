//! Builds the answers to "why" and "why not".

use super::Prover;
use super::facts::{Facts, RowId};
use super::report::{
    Binding, Condition, Derivation, Failure, Pattern, Premise, Proof, Refutation, RuleUse,
};
use super::search::Attempt;
use crate::Rule;
use crate::ir::{Action, Step, Variable};
use rustc_hash::FxHashMap;

/// Numbers rows in the order they are first mentioned.
#[derive(Default)]
struct Numbering {
    rows: Vec<RowId>,
    nodes: FxHashMap<RowId, usize>,
}

impl Numbering {
    fn node(&mut self, row: RowId) -> usize {
        *self.nodes.entry(row).or_insert_with(|| {
            self.rows.push(row);
            self.rows.len() - 1
        })
    }
}

impl Prover<'_> {
    /// A shortest derivation of each row that matches. There are no roots if none does.
    ///
    /// # Panics
    /// If the pattern's length is not its relation's arity.
    pub fn why(&mut self, pattern: &Pattern) -> Proof {
        let Self { facts, choices } = self;
        let mut numbering = Numbering::default();
        let roots = facts
            .sorted(facts.matching(pattern))
            .into_iter()
            .map(|row| numbering.node(row))
            .collect();
        let mut nodes = Vec::new();
        while let Some(&row) = numbering.rows.get(nodes.len()) {
            let mut node = Derivation {
                row: facts.row(row),
                rule: None,
                premises: Vec::new(),
            };
            if let Some((index, attempt)) = choices.derivation(facts, row) {
                node.premises =
                    facts.premises(&facts.program.rules()[index], &attempt, &mut numbering);
                node.rule = Some(facts.rule_use(index, &attempt));
            }
            nodes.push(node);
        }
        Proof { roots, nodes }
    }

    /// For each rule whose head fits the pattern but that derives no such row, where it stops.
    /// An input relation has no rules, and so gives nothing.
    pub fn why_not(&mut self, pattern: &Pattern) -> Vec<Refutation> {
        let program = self.facts.program;
        program.strata().rules_of[pattern.relation]
            .iter()
            .filter_map(|&index| self.refute(index, pattern))
            .collect()
    }

    fn refute(&mut self, index: usize, pattern: &Pattern) -> Option<Refutation> {
        let facts = &self.facts;
        let rule = &facts.program.rules()[index];
        let mut start = Attempt::new(rule.variables.len(), &rule.body);
        let mut asked = rule.head.terms.iter().zip(&pattern.cells);
        asked
            .all(|(&term, cell)| cell.is_none_or(|cell| start.unify(term, cell)))
            .then_some(())?;
        let mut attempts = vec![start];
        let step = (0..rule.body.len()).find(|&step| {
            let passed = facts.advance(&rule.body, step, &attempts);
            let fails = passed.is_empty();
            if !fails {
                attempts = passed;
            }
            fails
        })?;
        let attempt = attempts
            .iter()
            .min_by(|left, right| facts.compare_attempts(rule, left, right))?;
        Some(Refutation {
            rule: facts.rule_use(index, attempt),
            held: attempt
                .rows
                .iter()
                .flatten()
                .map(|&row| facts.row(row))
                .collect(),
            at: facts.condition(rule, &rule.body[step], attempt),
            failure: match &rule.body[step].action {
                Action::Join(atom) => Failure::Missing(attempt.pattern(atom)),
                Action::Absent(atom) => Failure::Present(self.why(&attempt.pattern(atom))),
                _ => Failure::Constraint,
            },
        })
    }
}

impl Facts<'_> {
    fn binding(&self, rule: &Rule, variable: Variable, attempt: &Attempt) -> Binding {
        let info = &rule.variables[variable];
        Binding {
            name: info
                .name
                .map_or("", |name| name.text(&self.program.sources))
                .to_owned(),
            type_name: self.program.type_names()[info.type_index].clone(),
            kind: info.kind,
            cell: attempt.cells[variable],
        }
    }

    /// Those of the `chosen` variables that have a name and a value.
    fn bindings(&self, rule: &Rule, chosen: &[bool], attempt: &Attempt) -> Vec<Binding> {
        let known =
            (0..chosen.len()).filter(|&variable| chosen[variable] && attempt.bound[variable]);
        known
            .map(|variable| self.binding(rule, variable, attempt))
            .filter(|binding| !matches!(&*binding.name, "" | "_"))
            .collect()
    }

    fn rule_use(&self, index: usize, attempt: &Attempt) -> RuleUse {
        let rule = &self.program.rules()[index];
        RuleUse {
            index,
            location: rule.location.clone(),
            comment: rule.comment.clone(),
            bindings: self.bindings(rule, &attempt.bound, attempt),
        }
    }

    fn condition(&self, rule: &Rule, step: &Step, attempt: &Attempt) -> Condition {
        let mut used = vec![false; rule.variables.len()];
        step.action
            .visit_inputs(&mut |variable| used[variable] = true);
        step.action.bind(&mut used);
        let sources = &self.program.sources;
        Condition {
            text: step
                .span
                .text(sources)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
            location: step.span.location(sources),
            bindings: self.bindings(rule, &used, attempt),
        }
    }

    fn premises(&self, rule: &Rule, attempt: &Attempt, numbering: &mut Numbering) -> Vec<Premise> {
        let premise = |(step, row): (&Step, &Option<RowId>)| {
            Some(match &step.action {
                Action::Join(_) => Premise::Row(numbering.node((*row)?)),
                Action::Absent(atom) => Premise::Absent(attempt.pattern(atom)),
                // An argument's value shows in its row, and a range's in the equality around it.
                Action::Let(variable, _) | Action::Range(variable, ..)
                    if rule.variables[*variable].name.is_none() =>
                {
                    return None;
                }
                Action::Aggregate(aggregate) => Premise::Aggregate {
                    condition: self.condition(rule, step, attempt),
                    result: self.binding(rule, aggregate.result, attempt),
                    rows: self
                        .sorted(self.fold(aggregate, attempt)?.1)
                        .into_iter()
                        .map(|row| numbering.node(row))
                        .collect(),
                },
                _ => Premise::Constraint(self.condition(rule, step, attempt)),
            })
        };
        rule.body
            .iter()
            .zip(&attempt.rows)
            .filter_map(premise)
            .collect()
    }
}
