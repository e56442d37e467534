//! Turns a body into operations on registers: the rule's variables, and then its constants.

use super::stored::{Measured, Stored};
use crate::builtin::{Aggregator, Comparison};
use crate::ir::{self, Action, Aggregate, Atom, Expr, Step, Term};
use crate::order::{self, Body, Columns, Order};
use crate::{Cell, Kind};
use smallvec::SmallVec;

pub(super) type Register = usize;
type Places = SmallVec<[(usize, Register); 4]>;

pub(super) enum Operation {
    Join(Access),
    Absent(Access),
    Let(Register, Expr),
    Test(Comparison, Kind, Expr, Expr),
    Range(Register, Kind, Vec<Expr>),
    Aggregate(Box<Fold>),
}

/// Which of a relation's rows an atom reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    Total,
    /// Those of the last round.
    Delta,
    /// Those before it.
    Old,
}

pub(super) struct Access {
    pub relation: usize,
    pub version: Version,
    /// A position among the relation's indices. With none, every row is read.
    pub index: Option<usize>,
    pub key: SmallVec<[Register; 4]>,
    /// Columns that go to registers.
    pub loads: Places,
    /// Columns that must then equal registers.
    pub checks: Places,
    pub enough: Enough,
    /// It is the outermost loop, which threads share out.
    pub leads: bool,
}

/// When further rows could give no other result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Enough {
    Never,
    /// Nothing reads what the atom binds.
    OneMatch,
    /// The head is known already.
    OneResult,
}

pub(super) struct Fold {
    /// Tells the aggregates of a rule apart.
    pub number: usize,
    pub result: Register,
    pub aggregator: Aggregator,
    pub kind: Kind,
    pub value: Register,
    pub initial: Register,
    pub keys: Vec<Register>,
    pub body: Vec<Operation>,
}

pub(super) struct Compiler<'a> {
    pub relations: &'a mut [Stored],
    pub round: usize,
    /// What the registers hold at the start.
    pub registers: Vec<Cell>,
    /// The relation and position of each index that the operations read.
    pub indices: Vec<(usize, usize)>,
    pub folds: usize,
}

impl Compiler<'_> {
    pub fn register(&mut self, term: Term) -> Register {
        match term {
            Term::Variable(variable) => variable,
            Term::Constant(cell) => {
                self.registers.push(cell);
                self.registers.len() - 1
            }
            Term::Any => unreachable!("only atoms hold wildcards"),
        }
    }

    pub fn order(&self, body: &Body) -> Order {
        body.order(&Measured {
            relations: self.relations,
            round: self.round,
        })
    }

    /// `head` is `None` if every way through the body counts, as for an aggregate or a counter. `scans_lead` has
    /// the outermost atom read every row in place of an index.
    pub fn operations(
        &mut self,
        (body, order): (&Body, &Order),
        head: Option<&[Term]>,
        version: &dyn Fn(usize) -> Version,
        scans_lead: bool,
    ) -> Vec<Operation> {
        // By variable, the last position that mentions it.
        let mut last_use = vec![0; body.bound.len()];
        for (position, &(step, _)) in order.steps.iter().enumerate() {
            let Step { action, .. } = &body.steps[step];
            action.visit_inputs(&mut |variable| last_use[variable] = position);
            if let Action::Let(variable, _) = *action {
                last_use[variable] = position;
            }
        }
        let results = || head.into_iter().flatten().filter_map(|it| it.variable());
        results().for_each(|variable| last_use[variable] = usize::MAX);
        let (mut bound, mut is_outermost) = (body.bound.to_vec(), head.is_some());
        let mut operations = Vec::with_capacity(order.steps.len());
        for (position, &(step, rows)) in order.steps.iter().enumerate() {
            let written = &body.steps[step].action;
            let oriented = order::oriented(written, &bound);
            let action = oriented.as_ref().unwrap_or(written);
            operations.push(match action {
                Action::Join(atom) => {
                    let is_dead = |variable| bound[variable] || last_use[variable] == position;
                    let enough = match head {
                        None => Enough::Never,
                        Some(_) if atom.variables().all(is_dead) => Enough::OneMatch,
                        Some(_) if results().all(|it| bound[it]) => Enough::OneResult,
                        Some(_) => Enough::Never,
                    };
                    let leads = std::mem::take(&mut is_outermost);
                    let scans = leads && (scans_lead || version(step) == Version::Delta);
                    Operation::Join(Access {
                        version: version(step),
                        enough,
                        leads,
                        ..self.access(atom, &bound, scans)
                    })
                }
                Action::Absent(atom) => Operation::Absent(self.access(atom, &bound, false)),
                Action::Let(variable, value) => Operation::Let(*variable, value.clone()),
                Action::Test(comparison, kind, left, right) => {
                    Operation::Test(*comparison, *kind, left.clone(), right.clone())
                }
                Action::Range(variable, kind, bounds) => {
                    is_outermost = false;
                    Operation::Range(*variable, *kind, bounds.clone())
                }
                Action::Aggregate(aggregate) => {
                    Operation::Aggregate(Box::new(self.fold(aggregate, bound.len(), rows)))
                }
            });
            action.bind(&mut bound);
        }
        operations
    }

    fn access(&mut self, atom: &Atom, bound: &[bool], scans: bool) -> Access {
        let mut access = Access {
            relation: atom.relation,
            version: Version::Total,
            index: None,
            key: SmallVec::new(),
            loads: Places::new(),
            checks: Places::new(),
            enough: Enough::OneMatch,
            leads: false,
        };
        let mut columns: Columns = 0;
        for (column, &term) in atom.terms.iter().enumerate() {
            match term {
                Term::Any => {}
                Term::Variable(free) if !bound[free] => {
                    match atom.terms[..column].contains(&term) {
                        true => access.checks.push((column, free)),
                        false => access.loads.push((column, free)),
                    }
                }
                _ if scans || column >= Columns::BITS as usize => {
                    access.checks.push((column, self.register(term)))
                }
                _ => {
                    columns |= 1 << column;
                    access.key.push(self.register(term));
                }
            }
        }
        if columns != 0 {
            let position = self.relations[atom.relation].index(columns);
            self.indices.push((atom.relation, position));
            access.index = Some(position);
        }
        access
    }

    fn fold(&mut self, aggregate: &Aggregate, variables: usize, runs: f64) -> Fold {
        let keys = Vec::from_iter(aggregate.keys.iter().copied().map(Term::Variable));
        let body = Body {
            steps: &aggregate.body,
            bound: &ir::live(variables, &[], &keys),
            delta: None,
            runs: if keys.is_empty() { 1.0 } else { runs.max(1.0) },
        };
        let order = self.order(&body);
        self.folds += 1;
        Fold {
            number: self.folds,
            result: aggregate.result,
            aggregator: aggregate.aggregator,
            kind: aggregate.kind,
            value: self.register(aggregate.value),
            initial: self.register(aggregate.initial),
            keys: aggregate.keys.clone(),
            body: self.operations((&body, &order), None, &|_| Version::Total, false),
        }
    }
}
