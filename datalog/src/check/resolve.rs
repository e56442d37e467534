//! Resolves the names in one branch of a rule, and lifts aggregates and ranges out of expressions.

use super::branches::{self, Signed};
use super::declarations::{Declarations, check_arity};
use super::inference::{Inference, Kinds, Role, Slot, Use};
use super::lower::{self, Draft, DraftAggregate, Literal, Node, Shape};
use crate::builtin::{Aggregator, Builtin, Comparison, float_cell};
use crate::error::Fault;
use crate::ir::Variable;
use crate::source::Span;
use crate::syntax::ast::{self, Form};
use crate::{Kind, Rule, Symbols};

struct Resolver<'a, 's> {
    declarations: &'a mut Declarations<'s>,
    symbols: &'a mut Symbols,
    inference: Inference<'s>,
    variables: Vec<(Option<Span>, Slot)>,
    /// The names in scope; a later entry hides an earlier one.
    scope: Vec<(&'s str, Variable)>,
    /// The literals of the body or aggregate being resolved.
    literals: Vec<(Literal, Span)>,
}

pub(super) fn rule(
    declarations: &mut Declarations,
    symbols: &mut Symbols,
    head: &ast::Atom,
    body: &[Signed],
    span: Span,
) -> Result<Rule, Vec<Fault>> {
    let inference = Inference::new(declarations.sources);
    let mut resolver = Resolver {
        declarations,
        symbols,
        inference,
        variables: Vec::new(),
        scope: Vec::new(),
        literals: Vec::new(),
    };
    head.arguments
        .iter()
        .for_each(|argument| resolver.declare(argument));
    resolver.body(body);
    let head = resolver.atom(head, Role::Sink);
    let Resolver {
        declarations,
        mut inference,
        variables,
        literals,
        ..
    } = resolver;
    inference.finish(&mut declarations.types);
    match head {
        Some(head) if inference.faults.is_empty() => lower::rule(
            declarations.sources,
            &inference,
            Draft {
                head,
                literals,
                variables,
                span,
            },
        ),
        _ => Err(inference.faults),
    }
}

impl<'s> Resolver<'_, 's> {
    fn text(&self, span: Span) -> &'s str {
        span.text(self.declarations.sources)
    }

    fn report<T>(&mut self, result: Result<T, Fault>) -> Option<T> {
        result
            .map_err(|fault| self.inference.faults.push(fault))
            .ok()
    }

    fn variable(&mut self, name: Option<Span>, slot: Slot) -> Variable {
        let variable = self.variables.len();
        self.variables.push((name, slot));
        self.scope
            .extend(name.map(|name| (name.text(self.declarations.sources), variable)));
        variable
    }

    fn new_name(&mut self, name: Span) -> Variable {
        let slot = self.inference.slot(Kinds::ANY);
        self.variable(Some(name), slot)
    }

    fn name(&mut self, name: Span) -> Variable {
        let text = self.text(name);
        let found = self
            .scope
            .iter()
            .rfind(|(other, _)| *other == text)
            .map(|(_, variable)| *variable);
        found.unwrap_or_else(|| self.new_name(name))
    }

    /// Brings into scope the variables written outside aggregates, so that those inside share them.
    fn declare(&mut self, expr: &ast::Expr) {
        match &expr.form {
            Form::Variable => drop(self.name(expr.span)),
            Form::Builtin(_, parts) | Form::Range(parts) | Form::Call(_, parts) => {
                parts.iter().for_each(|part| self.declare(part))
            }
            Form::Cast(inner, _) => self.declare(inner),
            Form::Aggregate(aggregate) => aggregate
                .initial
                .iter()
                .for_each(|initial| self.declare(initial)),
            _ => {}
        }
    }

    fn mentions(&self, expr: &ast::Expr, name: Span) -> bool {
        match &expr.form {
            Form::Variable => self.text(expr.span) == self.text(name),
            Form::Builtin(_, parts) | Form::Range(parts) | Form::Call(_, parts) => {
                parts.iter().any(|part| self.mentions(part, name))
            }
            Form::Cast(inner, _) => self.mentions(inner, name),
            _ => false,
        }
    }

    fn body(&mut self, body: &[Signed]) {
        for signed in body {
            match signed.literal {
                ast::Literal::Atom(atom) => atom
                    .arguments
                    .iter()
                    .for_each(|argument| self.declare(argument)),
                ast::Literal::Comparison(_, left, right) => [left, right]
                    .into_iter()
                    .for_each(|side| self.declare(side)),
            }
        }
        body.iter().for_each(|signed| self.literal(*signed));
    }

    fn literal(
        &mut self,
        Signed {
            literal,
            is_negated,
        }: Signed,
    ) {
        let (comparison, left, right, span) = match literal {
            ast::Literal::Comparison(comparison, left, right) => {
                (*comparison, left, right, left.span.to(right.span))
            }
            ast::Literal::Atom(atom) => match (self.text(atom.name), &atom.arguments[..]) {
                (name @ ("match" | "contains"), [left, right])
                    if !self.declarations.relation_indices.contains_key(name) =>
                {
                    (
                        if name == "match" {
                            Comparison::Matches
                        } else {
                            Comparison::Contains
                        },
                        left,
                        right,
                        atom.span,
                    )
                }
                _ => {
                    let found = self.atom(
                        atom,
                        if is_negated {
                            Role::Probe
                        } else {
                            Role::Source
                        },
                    );
                    let literal = found.map(|(relation, arguments)| Literal::Atom {
                        relation,
                        arguments,
                        is_negated,
                    });
                    return self
                        .literals
                        .extend(literal.map(|literal| (literal, atom.span)));
                }
            },
        };
        let comparison = if is_negated {
            comparison.negated()
        } else {
            comparison
        };
        let receiver = (comparison == Comparison::Equal && matches!(left.form, Form::Variable))
            .then_some(left.span);
        let left = self.node(left);
        let right = match &right.form {
            Form::Aggregate(aggregate) => self.aggregate(aggregate, receiver, right.span),
            _ => self.node(right),
        };
        match comparison {
            Comparison::Equal => self.inference.equate(left.at, right.at),
            Comparison::NotEqual => self.inference.distinguish(left.at, right.at),
            Comparison::Matches
            | Comparison::NotMatches
            | Comparison::Contains
            | Comparison::NotContains => {
                self.inference.restrict(left.at, Kinds::only(Kind::Symbol));
                self.inference.restrict(right.at, Kinds::only(Kind::Symbol));
            }
            _ => drop(self.inference.unify(left.at.slot, right.at)),
        }
        self.literals
            .push((Literal::Comparison(comparison, left, right), span));
    }

    fn atom(&mut self, atom: &ast::Atom, role: Role) -> Option<(usize, Vec<Node>)> {
        let relation = self.report(self.declarations.relation(atom.name))?;
        let declared = &self.declarations.relations[relation];
        self.report(check_arity(
            atom.span,
            &declared.name,
            &declared.columns,
            atom.arguments.len(),
        ))?;
        let argument = |(column, expr): (usize, &ast::Expr)| {
            let node = match expr.form {
                Form::Wildcard if role != Role::Sink => {
                    self.leaf(Shape::Any, Kinds::ANY, expr.span)
                }
                _ => self.node(expr),
            };
            let declared = self.declarations.column_types[relation][column];
            self.inference
                .place(&mut self.declarations.types, node.at, declared, role);
            node
        };
        Some((
            relation,
            atom.arguments.iter().enumerate().map(argument).collect(),
        ))
    }

    fn leaf(&mut self, shape: Shape, kinds: Kinds, span: Span) -> Node {
        Node {
            shape,
            at: Use {
                slot: self.inference.slot(kinds),
                span,
            },
        }
    }

    fn reference(&self, variable: Variable, span: Span) -> Node {
        Node {
            shape: Shape::Variable(variable),
            at: Use {
                slot: self.variables[variable].1,
                span,
            },
        }
    }

    fn node(&mut self, expr: &ast::Expr) -> Node {
        let span = expr.span;
        let (shape, kinds) = match &expr.form {
            Form::Variable | Form::Wildcard => {
                let variable = if matches!(expr.form, Form::Variable) {
                    self.name(span)
                } else {
                    self.new_name(span)
                };
                return self.reference(variable, span);
            }
            Form::Integer(value) => (Shape::Integer(*value), Kinds::NUMERIC),
            Form::Unsigned(value) => (Shape::Integer(*value), Kinds::only(Kind::Unsigned)),
            Form::Float(value) => (
                Shape::Constant(float_cell(*value)),
                Kinds::only(Kind::Float),
            ),
            Form::Text(text) => (
                Shape::Constant(self.symbols.intern(text)),
                Kinds::only(Kind::Symbol),
            ),
            Form::Builtin(operator, operands) => return self.builtin(*operator, operands, span),
            Form::Call(name, arguments) => return self.call(*name, arguments, span),
            Form::Aggregate(aggregate) => return self.aggregate(aggregate, None, span),
            Form::Cast(inner, name) => {
                let inner = self.node(inner);
                let cast = self.leaf(Shape::Cast(Box::new(inner)), Kinds::ANY, span);
                let declared = self.declarations.types.find(
                    self.declarations.sources,
                    *name,
                    &mut self.inference.faults,
                );
                self.inference.place(
                    &mut self.declarations.types,
                    cast.at,
                    declared,
                    Role::Source,
                );
                return cast;
            }
            Form::Range(bounds) => {
                let bounds = self.nodes(bounds);
                let slot = self.shared_slot(&bounds, Kinds::NUMERIC);
                let variable = self.variable(None, slot);
                self.literals.push((Literal::Range(variable, bounds), span));
                return self.reference(variable, span);
            }
        };
        self.leaf(shape, kinds, span)
    }

    fn nodes(&mut self, exprs: &[ast::Expr]) -> Vec<Node> {
        exprs.iter().map(|expr| self.node(expr)).collect()
    }

    /// A slot of one of `kinds`, with the same kind as all the operands.
    fn shared_slot(&mut self, operands: &[Node], kinds: Kinds) -> Slot {
        let slot = self.inference.slot(kinds);
        for operand in operands {
            self.inference.unify(slot, operand.at);
        }
        slot
    }

    fn builtin(&mut self, operator: Builtin, operands: &[ast::Expr], span: Span) -> Node {
        use Builtin::*;
        let operands = self.nodes(operands);
        let only = Kinds::only;
        let slot = match operator {
            Add | Min | Max => self.shared_slot(&operands, Kinds::ANY),
            Subtract | Multiply | Divide | Power | Negate => {
                self.shared_slot(&operands, Kinds::NUMERIC)
            }
            Remainder | BitAnd | BitOr | BitXor | BitNot | ShiftLeft | ShiftRight
            | ShiftRightUnsigned | And | Or | Xor | Not => {
                self.shared_slot(&operands, Kinds::INTEGER)
            }
            Concatenate => self.shared_slot(&operands, only(Kind::Symbol)),
            Length => {
                self.shared_slot(&operands, only(Kind::Symbol));
                self.inference.slot(only(Kind::Number))
            }
            Substring => {
                self.shared_slot(&operands[1..], only(Kind::Number));
                self.shared_slot(&operands[..1], only(Kind::Symbol))
            }
            Ordinal | ToNumber => self.inference.slot(only(Kind::Number)),
            ToUnsigned => self.inference.slot(only(Kind::Unsigned)),
            ToFloat => self.inference.slot(only(Kind::Float)),
            ToString => self.inference.slot(only(Kind::Symbol)),
        };
        Node {
            shape: Shape::Builtin(operator, operands),
            at: Use { slot, span },
        }
    }

    fn call(&mut self, name: Span, arguments: &[ast::Expr], span: Span) -> Node {
        let arguments = self.nodes(arguments);
        let at = Use {
            slot: self.inference.slot(Kinds::ANY),
            span,
        };
        let functor = self.apply_functor(
            name,
            &arguments
                .iter()
                .map(|argument| argument.at)
                .collect::<Vec<_>>(),
            at,
        );
        Node {
            shape: Shape::Call(functor, arguments),
            at,
        }
    }

    /// Checks a call against the functor's signature. The index means nothing after a fault.
    fn apply_functor(&mut self, name: Span, arguments: &[Use], result: Use) -> usize {
        let found = self.declarations.use_functor(name, arguments.len());
        let Some(functor) = self.report(found) else {
            return 0;
        };
        let places = arguments
            .iter()
            .map(|&argument| (argument, Role::Sink))
            .chain([(result, Role::Source)]);
        for ((value, role), &declared) in places.zip(&self.declarations.signatures[functor]) {
            self.inference
                .place(&mut self.declarations.types, value, declared, role);
        }
        functor
    }

    /// `receiver` is the variable in `receiver = aggregate`.
    fn aggregate(
        &mut self,
        aggregate: &ast::Aggregate,
        receiver: Option<Span>,
        span: Span,
    ) -> Node {
        let initial = aggregate.initial.as_ref().map(|initial| self.node(initial));
        let (first_local, scope) = (self.variables.len(), self.scope.len());
        let outer = std::mem::take(&mut self.literals);
        // A folded value that is a plain variable, or that names the receiver, could not usefully
        // come from outside. So inside, these are new variables.
        let folded = aggregate
            .value
            .as_ref()
            .filter(|value| matches!(value.form, Form::Variable));
        let is_folded = |name: &Span| {
            aggregate
                .value
                .as_ref()
                .is_some_and(|value| self.mentions(value, *name))
        };
        for name in receiver
            .filter(is_folded)
            .into_iter()
            .chain(folded.map(|value| value.span))
        {
            self.new_name(name);
        }
        aggregate.value.iter().for_each(|value| self.declare(value));
        match self.report(branches::of(&aggregate.body, span)).as_deref() {
            Some([branch]) => self.body(branch),
            Some(_) => self.inference.faults.push(
                Fault::new(span, "the body of an aggregate cannot hold a disjunction")
                    .help("move it to a relation of its own"),
            ),
            None => {}
        }
        let value = match &aggregate.value {
            Some(value) => self.node(value),
            None => self.leaf(Shape::Integer(0), Kinds::NUMERIC, span),
        };
        let literals = std::mem::replace(&mut self.literals, outer);
        self.scope.truncate(scope);

        let (aggregator, kinds) = match self.text(aggregate.name) {
            _ if initial.is_some() => (Aggregator::User(0), Kinds::ANY),
            "count" => (Aggregator::Count, Kinds::only(Kind::Number)),
            "sum" => (Aggregator::Sum, Kinds::NUMERIC),
            "mean" => (Aggregator::Mean, Kinds::only(Kind::Float)),
            "min" => (Aggregator::Min, Kinds::ANY),
            _ => (Aggregator::Max, Kinds::ANY),
        };
        let at = Use {
            slot: self.inference.slot(kinds),
            span,
        };
        match aggregator {
            Aggregator::Min | Aggregator::Max => self.inference.equate(value.at, at),
            Aggregator::Sum => drop(self.inference.unify(at.slot, value.at)),
            Aggregator::Mean => drop(self.inference.restrict(value.at, Kinds::NUMERIC)),
            Aggregator::Count | Aggregator::User(_) => {}
        }
        let aggregator = match &initial {
            Some(initial) => {
                Aggregator::User(self.apply_functor(aggregate.name, &[initial.at, value.at], at))
            }
            None => aggregator,
        };
        let result = self.variable(None, at.slot);
        let draft = DraftAggregate {
            result,
            aggregator,
            value,
            initial,
            first_local,
            literals,
        };
        self.literals
            .push((Literal::Aggregate(Box::new(draft)), span));
        self.reference(result, span)
    }
}
