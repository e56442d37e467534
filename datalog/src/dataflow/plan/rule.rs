//! Plans the body of one rule.
//!
//! Collections are bags: only relations and the keys of a negation or group are made distinct.
//! Dropping a dead column therefore keeps the count of bindings that an aggregate needs.

use super::{Fold, Id, Operator, Planner};
use crate::builtin::Comparison;
use crate::dataflow::stage::Stage;
use crate::ir::{self, Action, Aggregate, Atom, Expr, Step, Term, Variable};
use crate::{Kind, Rule, order};
use std::sync::Arc;

#[derive(Clone, Copy)]
enum Origin {
    Collection(Id),
    Join(Id, Id),
}

/// Bindings whose last stage is still open, so that more steps can be fused into it.
#[derive(Clone)]
struct Flow {
    origin: Origin,
    loads: Vec<Variable>,
    actions: Vec<Action>,
    bound: Vec<bool>,
}

/// The bindings so far. A lone atom stays symbolic, so that its arrangement can be shared.
enum Bindings<'a> {
    Unit,
    Atom(&'a Atom),
    Flow(Flow),
}

fn terms(variables: &[Variable]) -> Vec<Term> {
    variables.iter().copied().map(Term::Variable).collect()
}

impl Planner {
    pub(super) fn rule(&mut self, rule: &Rule) -> Id {
        self.variables = rule.variables.len();
        let steps = order::without_sizes(&rule.body, vec![false; self.variables]);
        let flow = self.body(Bindings::Unit, &steps, &rule.head.terms);
        self.close(flow, rule.head.terms.clone(), Vec::new())
    }

    fn body<'a>(
        &mut self,
        mut bindings: Bindings<'a>,
        steps: &'a [Step],
        results: &[Term],
    ) -> Flow {
        for (index, step) in steps.iter().enumerate() {
            let live = ir::live(self.variables, &steps[index + 1..], results);
            bindings = match (&step.action, bindings) {
                (Action::Join(atom), Bindings::Unit) => Bindings::Atom(atom),
                (Action::Join(atom), left) => Bindings::Flow(self.join(left, atom, &live)),
                (Action::Absent(atom), left) => Bindings::Flow(self.antijoin(left, atom, &live)),
                (Action::Aggregate(aggregate), left) => {
                    Bindings::Flow(self.aggregate(left, aggregate, &live))
                }
                (action, left) => {
                    let mut flow = self.flow(left);
                    action.bind(&mut flow.bound);
                    flow.actions.push(action.clone());
                    Bindings::Flow(flow)
                }
            };
        }
        self.flow(bindings)
    }

    fn open(&self, origin: Origin, loads: Vec<Variable>) -> Flow {
        let bound = ir::live(self.variables, &[], &terms(&loads));
        Flow {
            origin,
            loads,
            actions: Vec::new(),
            bound,
        }
    }

    fn flow(&mut self, bindings: Bindings) -> Flow {
        match bindings {
            Bindings::Flow(flow) => flow,
            Bindings::Unit => {
                let unit = self.add(Operator::Rows(vec![Vec::new()]));
                self.open(Origin::Collection(unit), Vec::new())
            }
            Bindings::Atom(atom) => {
                // Columns that bind no variable load into spare ones, after the rule's own.
                let is_first = |column: usize| !atom.terms[..column].contains(&atom.terms[column]);
                let load = |column: usize| {
                    atom.terms[column]
                        .variable()
                        .filter(|_| is_first(column))
                        .unwrap_or(self.variables + column)
                };
                let loads: Vec<Variable> = (0..atom.terms.len()).map(load).collect();
                let origin = Origin::Collection(self.relations[atom.relation]);
                Flow {
                    origin,
                    actions: filters(atom, &loads),
                    loads,
                    bound: ir::live(self.variables, &[], &atom.terms),
                }
            }
        }
    }

    fn close(&mut self, flow: Flow, key: Vec<Term>, value: Vec<Term>) -> Id {
        let variables = flow
            .loads
            .iter()
            .fold(self.variables, |count, load| count.max(load + 1));
        let stage = Arc::new(Stage {
            variables,
            loads: flow.loads,
            actions: flow.actions,
            key,
            value,
        });
        self.add(match flow.origin {
            Origin::Collection(input) => Operator::Map(input, stage),
            Origin::Join(left, right) => Operator::Join(left, right, stage),
        })
    }

    /// The rows that match an atom, as records. It is phrased in columns, so any rule can share it.
    fn select(&mut self, atom: &Atom, key: &[Variable], value: &[Variable]) -> Id {
        let columns = |variables: &[Variable]| {
            let column = |&variable| {
                atom.terms
                    .iter()
                    .position(|&term| term == Term::Variable(variable))
            };
            variables
                .iter()
                .filter_map(column)
                .map(Term::Variable)
                .collect()
        };
        let loads: Vec<Variable> = (0..atom.terms.len()).collect();
        let stage = Stage {
            variables: loads.len(),
            actions: filters(atom, &loads),
            loads,
            key: columns(key),
            value: columns(value),
        };
        let relation = self.relations[atom.relation];
        if stage.actions.is_empty() && stage.key == terms(&stage.loads) {
            return relation;
        }
        self.add(Operator::Map(relation, Arc::new(stage)))
    }

    fn is_bound(bindings: &Bindings, variable: Variable) -> bool {
        match bindings {
            Bindings::Unit => false,
            Bindings::Atom(atom) => atom.terms.contains(&Term::Variable(variable)),
            Bindings::Flow(flow) => flow.bound[variable],
        }
    }

    /// The bindings as records with this key, and the live variables that make up their values.
    fn keyed(
        &mut self,
        bindings: Bindings,
        key: &[Variable],
        live: &[bool],
    ) -> (Id, Vec<Variable>) {
        let is_carried = |variable: &Variable| live[*variable] && !key.contains(variable);
        if let Bindings::Atom(atom) = bindings {
            let value: Vec<Variable> = distinct_variables(atom).filter(is_carried).collect();
            return (self.select(atom, key, &value), value);
        }
        let flow = self.flow(bindings);
        let value: Vec<Variable> = (0..self.variables)
            .filter(|&variable| flow.bound[variable])
            .filter(is_carried)
            .collect();
        (self.close(flow, terms(key), terms(&value)), value)
    }

    fn joined(&mut self, left: Id, right: Id, loads: [&[Variable]; 3]) -> Flow {
        let origin = Origin::Join(
            self.add(Operator::Arrange(left)),
            self.add(Operator::Arrange(right)),
        );
        self.open(origin, loads.concat())
    }

    fn join(&mut self, left: Bindings, atom: &Atom, live: &[bool]) -> Flow {
        let key: Vec<Variable> = distinct_variables(atom)
            .filter(|&variable| Self::is_bound(&left, variable))
            .collect();
        let (left, carried) = self.keyed(left, &key, live);
        let (right, found) = self.keyed(Bindings::Atom(atom), &key, live);
        self.joined(left, right, [&key, &carried, &found])
    }

    fn antijoin(&mut self, left: Bindings, atom: &Atom, live: &[bool]) -> Flow {
        let key: Vec<Variable> = distinct_variables(atom).collect();
        let (left, carried) = self.keyed(left, &key, live);
        let mut present = self.select(atom, &key, &[]);
        if atom.terms.contains(&Term::Any) {
            present = self.add(Operator::Distinct(present));
        }
        let hits = self.joined(left, present, [&key, &carried, &[]]);
        let hits = self.close(hits, terms(&key), terms(&carried));
        let removed = self.add(Operator::Negate(hits));
        let rest = self.add(Operator::Concat(vec![left, removed]));
        self.open(Origin::Collection(rest), [key, carried].concat())
    }

    /// Only the groups that the rule asks for are folded.
    fn aggregate(&mut self, left: Bindings, aggregate: &Aggregate, live: &[bool]) -> Flow {
        let keys = &aggregate.keys;
        let (left, carried) = self.keyed(left, keys, live);
        let asked = self.open(Origin::Collection(left), [&keys[..], &carried].concat());
        let asked = self.close(asked, terms(keys), Vec::new());
        let groups = self.add(Operator::Distinct(asked));
        let start = Bindings::Flow(self.open(Origin::Collection(groups), keys.clone()));
        let steps =
            order::without_sizes(&aggregate.body, ir::live(self.variables, &[], &terms(keys)));
        let members = self.body(
            start,
            &steps,
            &[terms(keys), vec![aggregate.value]].concat(),
        );
        let members = self.close(members, terms(keys), vec![aggregate.value]);
        let all = self.add(Operator::Concat(vec![groups, members]));
        let position = keys
            .iter()
            .position(|&key| Term::Variable(key) == aggregate.initial);
        let initial = position.map_or(aggregate.initial, Term::Variable);
        let folded = self.add(Operator::Fold(
            all,
            Fold {
                aggregator: aggregate.aggregator,
                kind: aggregate.kind,
                initial,
            },
        ));
        self.joined(left, folded, [keys, &carried, &[aggregate.result]])
    }
}

fn distinct_variables(atom: &Atom) -> impl Iterator<Item = Variable> {
    let first = atom
        .terms
        .iter()
        .enumerate()
        .filter(|&(column, term)| !atom.terms[..column].contains(term));
    first.filter_map(|(_, term)| term.variable())
}

/// The tests for an atom's constants and repeated variables, given where its columns are loaded.
fn filters(atom: &Atom, loads: &[Variable]) -> Vec<Action> {
    let filter = |(column, term): (usize, &Term)| {
        let expected = match *term {
            Term::Any => return None,
            Term::Constant(cell) => Expr::Constant(cell),
            Term::Variable(_) => Expr::Variable(
                loads[atom.terms[..column]
                    .iter()
                    .position(|other| other == term)?],
            ),
        };
        Some(Action::Test(
            Comparison::Equal,
            Kind::Number,
            Expr::Variable(loads[column]),
            expected,
        ))
    };
    atom.terms.iter().enumerate().filter_map(filter).collect()
}
