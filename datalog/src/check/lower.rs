//! Turns a resolved and typed rule into steps whose atoms hold only variables and constants.

use super::inference::{Inference, Slot, Use};
use super::schedule::{self, Pending};
use super::types::Types;
use crate::builtin::{self, Aggregator, Builtin, Comparison};
use crate::error::Fault;
use crate::ir::{self, Action, Aggregate, Atom, Expr, Step, Term, Variable, VariableInfo};
use crate::source::{Source, Span};
use crate::{Cell, Kind, Rule};

pub(super) struct Draft {
    pub head: (usize, Vec<Node>),
    pub literals: Vec<(Literal, Span)>,
    pub variables: Vec<(Option<Span>, Slot)>,
    pub span: Span,
    pub purpose: ir::Purpose,
}

pub(super) enum Literal {
    Atom {
        relation: usize,
        arguments: Vec<Node>,
        is_negated: bool,
    },
    Comparison(Comparison, Node, Node),
    Range(Variable, Vec<Node>),
    Aggregate(Box<DraftAggregate>),
}

pub(super) struct DraftAggregate {
    pub result: Variable,
    pub aggregator: Aggregator,
    pub value: Node,
    pub initial: Option<Node>,
    /// Variables before this one belong to enclosing bodies.
    pub first_local: Variable,
    pub literals: Vec<(Literal, Span)>,
}

pub(super) struct Node {
    pub shape: Shape,
    pub at: Use,
}

pub(super) enum Shape {
    Any,
    Variable(Variable),
    /// Its cell depends on the kind that is inferred for it.
    Integer(i128),
    Constant(Cell),
    Builtin(Builtin, Vec<Node>),
    Call(usize, Vec<Node>),
    Cast(Box<Node>),
    /// A record, or the branch with this constructor.
    Compound(Option<u32>, Vec<Node>),
}

struct Lowering<'a> {
    inference: &'a Inference<'a>,
    types: &'a Types,
    /// The steps that tie records to their fields, for the body being lowered.
    record_steps: Vec<Pending>,
    variables: Vec<VariableInfo>,
    faults: Vec<Fault>,
}

pub(super) fn rule(
    sources: &[Source],
    (inference, types): (&Inference, &Types),
    draft: Draft,
) -> Result<Rule, Vec<Fault>> {
    let mut lowering = Lowering {
        inference,
        types,
        record_steps: Vec::new(),
        variables: Vec::with_capacity(draft.variables.len()),
        faults: Vec::new(),
    };
    for &(name, slot) in &draft.variables {
        lowering.variable(name, slot);
    }
    let mut pending = lowering.literals(&draft.literals);
    let terms = draft
        .head
        .1
        .iter()
        .map(|node| lowering.result(node, &mut pending))
        .collect();
    let head = Atom {
        relation: draft.head.0,
        terms,
    };
    let Lowering {
        variables,
        mut faults,
        ..
    } = lowering;
    match schedule::body(pending, vec![false; variables.len()], &head.terms) {
        Ok(body) if faults.is_empty() => {
            let (comment, location) = (draft.span.comment_above(sources, false), draft.span.location(sources));
            return Ok(Rule { comment, location, span: draft.span, head, body, variables, purpose: draft.purpose });
        }
        Ok(_) => {}
        Err(unbound) => faults.extend(unbound.iter().filter_map(|&variable| variables[variable].name).map(|name| {
            Fault::new(name, format!("`{}` is not bound", name.text(sources)))
                .help("a variable gets its value from a positive atom, or from `=` with a known other side")
        })),
    }
    if faults.is_empty() {
        faults.push(Fault::new(
            draft.span,
            "the values in this rule depend on each other in a circle",
        ));
    }
    Err(faults)
}

impl Lowering<'_> {
    fn variable(&mut self, name: Option<Span>, slot: Slot) -> Variable {
        self.variables.push(VariableInfo {
            name,
            kind: self.inference.kind(slot),
            type_index: self.inference.type_of(slot),
        });
        self.variables.len() - 1
    }

    fn expr(&mut self, node: &Node) -> Expr {
        match &node.shape {
            Shape::Any => unreachable!("a wildcard is a variable everywhere but in an atom"),
            Shape::Variable(variable) => Expr::Variable(*variable),
            Shape::Constant(cell) => Expr::Constant(*cell),
            Shape::Integer(value) => {
                let kind = self.inference.kind(node.at.slot);
                Expr::Constant(builtin::integer_cell(kind, *value).unwrap_or_else(|| {
                    self.faults.push(Fault::new(
                        node.at.span,
                        format!("{value} is out of range for the type {}", kind.name()),
                    ));
                    0
                }))
            }
            Shape::Builtin(operator, operands) => Expr::Builtin(
                *operator,
                (operands.first()).map_or(Kind::Number, |first| self.inference.kind(first.at.slot)),
                self.exprs(operands),
            ),
            Shape::Call(functor, arguments) => Expr::Call(*functor, self.exprs(arguments)),
            Shape::Cast(inner) => self.expr(inner),
            Shape::Compound(branch, fields) => self.compound(node.at, *branch, fields),
        }
    }

    /// A record equals its packed fields, and each field that part of the record. Whichever side
    /// is known first thus gives the other.
    fn compound(&mut self, at: Use, branch: Option<u32>, fields: &[Node]) -> Expr {
        let kind = self.inference.kind(at.slot);
        let constructor = (branch.or_else(|| self.types.record_constructor(kind))).unwrap_or(0);
        let (whole, fields) = (
            Expr::Variable(self.variable(None, at.slot)),
            self.exprs(fields),
        );
        let field = |at| Expr::Builtin(Builtin::Field(constructor, at), kind, vec![whole.clone()]);
        let parts = (0..)
            .zip(&fields)
            .map(|(at, part)| (part.clone(), field(at)));
        let packed = Expr::Builtin(Builtin::Pack(constructor), kind, fields.clone());
        for (left, right) in parts.chain([(whole.clone(), packed)]) {
            self.record_steps.push(Pending::Step(Step {
                action: Action::Test(Comparison::Equal, kind, left, right),
                span: at.span,
            }));
        }
        whole
    }

    fn exprs(&mut self, nodes: &[Node]) -> Vec<Expr> {
        nodes.iter().map(|node| self.expr(node)).collect()
    }

    /// Anything but a written variable or a constant is equated with a new variable. So an atom
    /// never binds the result of a range or an aggregate.
    fn term(&mut self, node: &Node, pending: &mut Vec<Pending>) -> Term {
        if matches!(node.shape, Shape::Any) {
            return Term::Any;
        }
        let value = self.expr(node);
        pending.append(&mut self.record_steps);
        match value {
            Expr::Constant(cell) => Term::Constant(cell),
            Expr::Variable(variable) if self.variables[variable].name.is_some() => {
                Term::Variable(variable)
            }
            value => {
                let variable = self.variable(None, node.at.slot);
                let action = Action::Test(
                    Comparison::Equal,
                    self.variables[variable].kind,
                    Expr::Variable(variable),
                    value,
                );
                pending.push(Pending::Step(Step {
                    action,
                    span: node.at.span,
                }));
                Term::Variable(variable)
            }
        }
    }

    /// A term of the head, or an aggregate's value: computed only for rows that pass the body.
    fn result(&mut self, node: &Node, pending: &mut Vec<Pending>) -> Term {
        let mut steps = Vec::new();
        let term = self.term(node, &mut steps);
        pending.extend(steps.into_iter().map(Pending::last));
        term
    }

    fn literals(&mut self, literals: &[(Literal, Span)]) -> Vec<Pending> {
        let mut pending = Vec::with_capacity(literals.len());
        for (literal, span) in literals {
            let action = match literal {
                Literal::Atom {
                    relation,
                    arguments,
                    is_negated,
                } => {
                    let terms = arguments
                        .iter()
                        .map(|argument| self.term(argument, &mut pending))
                        .collect();
                    let atom = Atom {
                        relation: *relation,
                        terms,
                    };
                    if *is_negated {
                        Action::Absent(atom)
                    } else {
                        Action::Join(atom)
                    }
                }
                Literal::Comparison(comparison, left, right) => Action::Test(
                    *comparison,
                    self.inference.kind(left.at.slot),
                    self.expr(left),
                    self.expr(right),
                ),
                Literal::Range(variable, bounds) => Action::Range(
                    *variable,
                    self.variables[*variable].kind,
                    self.exprs(bounds),
                ),
                Literal::Aggregate(draft) => {
                    let aggregate = self.aggregate(draft, *span, &mut pending);
                    pending.push(aggregate);
                    continue;
                }
            };
            pending.push(Pending::Step(Step {
                action,
                span: *span,
            }));
            pending.append(&mut self.record_steps);
        }
        pending.into_iter().map(Pending::last_if_counter).collect()
    }

    fn aggregate(
        &mut self,
        draft: &DraftAggregate,
        span: Span,
        outer: &mut Vec<Pending>,
    ) -> Pending {
        let initial = draft
            .initial
            .as_ref()
            .map_or(Term::Constant(0), |initial| self.term(initial, outer));
        let mut body = self.literals(&draft.literals);
        let value = self.result(&draft.value, &mut body);
        let mut used = ir::live(self.variables.len(), &[], &[value]);
        body.iter().for_each(|pending| {
            pending
                .action()
                .visit_inputs(&mut |variable| used[variable] = true)
        });
        let mut keys: Vec<Variable> = (0..draft.first_local)
            .filter(|&variable| used[variable])
            .collect();
        keys.extend(
            initial
                .variable()
                .filter(|variable| !keys.contains(variable)),
        );
        let kind = self.inference.kind(draft.value.at.slot);
        let aggregate = Aggregate {
            result: draft.result,
            aggregator: draft.aggregator,
            kind,
            value,
            initial,
            keys,
            body: Vec::new(),
        };
        Pending::Aggregate(
            Step {
                action: Action::Aggregate(Box::new(aggregate)),
                span,
            },
            body,
        )
    }
}
