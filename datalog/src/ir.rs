//! The rule IR that the engines and the proof builder run.
//!
//! A body is a list of steps in execution order. Each reads only variables that earlier steps
//! bound, except that a join binds those of its variables that are still free.

use crate::builtin::{Aggregator, Builtin, Comparison};
use crate::source::{Location, Span};
use crate::{Cell, Kind};

pub(crate) type Variable = usize;

#[derive(Clone, Debug)]
pub(crate) struct VariableInfo {
    /// Where it is first written; `None` for one that holds an intermediate value.
    pub name: Option<Span>,
    pub kind: Kind,
    /// An index into the program's type names.
    pub type_index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Variable(Variable),
    Constant(Cell),
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expr {
    Variable(Variable),
    Constant(Cell),
    /// The kind is that of the first operand.
    Builtin(Builtin, Kind, Vec<Expr>),
    Call(usize, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Atom {
    pub relation: usize,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub action: Action,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Join(Atom),
    Absent(Atom),
    Let(Variable, Expr),
    Test(Comparison, Kind, Expr, Expr),
    Range(Variable, Kind, Vec<Expr>),
    Aggregate(Box<Aggregate>),
}

/// Folds `value` over every way through `body`. Only `keys` are visible inside, and only
/// `result` is bound afterwards.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Aggregate {
    pub result: Variable,
    pub aggregator: Aggregator,
    pub kind: Kind,
    pub value: Term,
    /// A constant or one of the keys. Only a user's aggregator reads it.
    pub initial: Term,
    pub keys: Vec<Variable>,
    pub body: Vec<Step>,
}

impl Term {
    pub fn variable(self) -> Option<Variable> {
        match self {
            Term::Variable(variable) => Some(variable),
            _ => None,
        }
    }
}

impl Atom {
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.terms.iter().filter_map(|term| term.variable())
    }
}

impl Expr {
    /// Visits the expression and all those inside it.
    fn visit(&self, visit: &mut dyn FnMut(&Expr)) {
        visit(self);
        if let Expr::Builtin(_, _, operands) | Expr::Call(_, operands) = self {
            operands.iter().for_each(|operand| operand.visit(visit));
        }
    }

    /// Whether its own operation, apart from its operands, needs more than their cells.
    pub fn needs_context(&self) -> bool {
        match self {
            Expr::Builtin(Builtin::ToString | Builtin::Counter | Builtin::Pack(_), ..) => true,
            Expr::Builtin(Builtin::SameHalves, ..) | Expr::Variable(_) | Expr::Constant(_) => false,
            Expr::Builtin(_, kind, _) => kind.is_interned(),
            Expr::Call(..) => true,
        }
    }

    pub fn is_counter(&self) -> bool {
        matches!(self, Expr::Builtin(Builtin::Counter, ..))
    }

    pub fn visit_variables(&self, visit: &mut dyn FnMut(Variable)) {
        match self {
            Expr::Variable(variable) => visit(*variable),
            Expr::Constant(_) => {}
            Expr::Builtin(_, _, operands) | Expr::Call(_, operands) => {
                operands
                    .iter()
                    .for_each(|operand| operand.visit_variables(visit));
            }
        }
    }
}

impl Action {
    /// Visits the variables that the step reads or matches.
    pub fn visit_inputs(&self, visit: &mut dyn FnMut(Variable)) {
        match self {
            Action::Join(atom) | Action::Absent(atom) => atom.variables().for_each(visit),
            Action::Let(_, value) => value.visit_variables(visit),
            Action::Test(_, _, left, right) => {
                left.visit_variables(visit);
                right.visit_variables(visit);
            }
            Action::Range(_, _, bounds) => {
                bounds.iter().for_each(|bound| bound.visit_variables(visit))
            }
            Action::Aggregate(aggregate) => aggregate.keys.iter().copied().for_each(visit),
        }
    }

    /// Visits every expression and subexpression, those inside an aggregate included.
    pub fn visit_exprs(&self, visit: &mut dyn FnMut(&Expr)) {
        match self {
            Action::Join(_) | Action::Absent(_) => {}
            Action::Let(_, value) => value.visit(visit),
            Action::Test(_, _, left, right) => [left, right].iter().for_each(|it| it.visit(visit)),
            Action::Range(_, _, bounds) => bounds.iter().for_each(|bound| bound.visit(visit)),
            Action::Aggregate(aggregate) => {
                (aggregate.body.iter()).for_each(|step| step.action.visit_exprs(visit))
            }
        }
    }

    /// Marks the variables that have a value after the step.
    pub fn bind(&self, bound: &mut [bool]) {
        match self {
            Action::Join(atom) => atom.variables().for_each(|variable| bound[variable] = true),
            Action::Let(variable, _) | Action::Range(variable, ..) => bound[*variable] = true,
            Action::Aggregate(aggregate) => bound[aggregate.result] = true,
            Action::Absent(_) | Action::Test(..) => {}
        }
    }
}

/// For each of `count` variables, whether `steps` or `results` use it.
pub(crate) fn live(count: usize, steps: &[Step], results: &[Term]) -> Vec<bool> {
    let mut live = vec![false; count];
    results
        .iter()
        .filter_map(|term| term.variable())
        .for_each(|variable| live[variable] = true);
    steps.iter().for_each(|step| {
        step.action
            .visit_inputs(&mut |variable| live[variable] = true)
    });
    live
}

pub(crate) fn has_expr(steps: &[Step], is_sought: impl Fn(&Expr) -> bool) -> bool {
    let mut is_found = false;
    for step in steps {
        (step.action).visit_exprs(&mut |expr| is_found |= is_sought(expr));
    }
    is_found
}

/// Whether the steps use `ord` or a counter, whose numbers depend on the order in which rows are found.
pub(crate) fn numbers_in_turn(steps: &[Step]) -> bool {
    has_expr(steps, |expr| {
        expr.is_counter()
            || matches!(expr, Expr::Builtin(Builtin::Ordinal, kind, _) if kind.is_interned())
    })
}

/// Whether the steps call a functor or a counter, or look into or make a symbol or record.
pub(crate) fn needs_context(steps: &[Step]) -> bool {
    let compares_contents = |step: &Step| match &step.action {
        Action::Test(Comparison::Equal | Comparison::NotEqual, ..) => false,
        Action::Test(_, kind, ..) => kind.is_interned(),
        Action::Aggregate(inner) => {
            inner.kind.is_interned()
                || matches!(inner.aggregator, Aggregator::User(_))
                || needs_context(&inner.body)
        }
        _ => false,
    };
    steps.iter().any(compares_contents) || has_expr(steps, Expr::needs_context)
}

/// How a body reads a relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Positive,
    Negated,
    Aggregated,
}

/// Visits every atom of a body, those inside aggregates included.
pub(crate) fn visit_atoms(steps: &[Step], visit: &mut dyn FnMut(&Atom, Reading, Span)) {
    for step in steps {
        match &step.action {
            Action::Join(atom) => visit(atom, Reading::Positive, step.span),
            Action::Absent(atom) => visit(atom, Reading::Negated, step.span),
            Action::Aggregate(aggregate) => {
                visit_atoms(&aggregate.body, &mut |atom, _, span| {
                    visit(atom, Reading::Aggregated, span)
                });
            }
            _ => {}
        }
    }
}

/// A rule with one head and no disjunction. A written rule gives one for each head and branch.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The `//` comment directly above the rule.
    pub comment: String,
    pub location: Location,
    pub(crate) span: Span,
    pub(crate) head: Atom,
    pub(crate) body: Vec<Step>,
    pub(crate) variables: Vec<VariableInfo>,
    pub(crate) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Derivation,
    /// Its head is a row to remove.
    Subsumption,
    /// It is implied by `eqrel`.
    Equivalence,
}

/// No two rows of the relation may agree in all of these columns.
#[derive(Debug)]
pub(crate) struct ChoiceDomain {
    pub relation: usize,
    pub columns: Vec<usize>,
    pub span: Span,
}

impl Rule {
    /// The index of the relation that the rule derives.
    pub fn relation(&self) -> usize {
        self.head.relation
    }

    pub(crate) fn has_records(&self) -> bool {
        self.variables.iter().any(|it| it.kind.is_record())
    }

    /// The row that the rule states, if it has no body.
    pub(crate) fn fact(&self) -> Option<Vec<Cell>> {
        let constant = |term: &Term| match term {
            Term::Constant(cell) => Some(*cell),
            _ => None,
        };
        self.body
            .is_empty()
            .then(|| self.head.terms.iter().map(constant).collect())?
    }
}
