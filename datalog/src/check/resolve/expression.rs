//! Resolves expressions, lifting their aggregates and ranges into literals of their own.

use super::Resolver;
use crate::Kind;
use crate::builtin::{Aggregator, Builtin, float_cell};
use crate::check::branches;
use crate::check::inference::{Kinds, Role, Slot, Use};
use crate::check::lower::{DraftAggregate, Literal, Node, Shape};
use crate::error::Fault;
use crate::source::Span;
use crate::syntax::ast::{self, Form};

impl Resolver<'_, '_> {
    pub(super) fn node(&mut self, expr: &ast::Expr) -> Node {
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
            Form::Nil => (Shape::Constant(crate::records::NIL), Kinds::RECORD),
            Form::Compound(name, parts) => return self.compound(*name, parts, span),
            Form::Builtin(operator, operands) => return self.builtin(*operator, operands, span),
            Form::Call(name, arguments) => return self.call(*name, arguments, span),
            Form::Aggregate(aggregate) => return self.aggregate(aggregate, None, span),
            Form::Cast(inner, name) => {
                let inner = self.node(inner);
                let cast = self.leaf(Shape::Cast(Box::new(inner)), Kinds::ANY, span);
                let declared = self.declarations.types.find(
                    self.declarations.place,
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

    pub(super) fn nodes(&mut self, exprs: &[ast::Expr]) -> Vec<Node> {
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
            Add => self.shared_slot(&operands, Kinds::PRIMITIVE),
            Min | Max => self.shared_slot(&operands, Kinds::ANY),
            Subtract | Multiply | Divide | Power | Negate | Real(_) => {
                self.shared_slot(&operands, Kinds::NUMERIC)
            }
            Remainder | Gcd | Modulo | BitAnd | BitOr | BitXor | BitNot | ShiftLeft
            | ShiftRight | ShiftRightUnsigned | And | Or | Xor | Not => {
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
            Ordinal | Counter => self.inference.slot(only(Kind::Number)),
            ToNumber | ToUnsigned | ToFloat => {
                self.shared_slot(&operands, Kinds::PRIMITIVE);
                self.inference.slot(only(match operator {
                    ToNumber => Kind::Number,
                    ToUnsigned => Kind::Unsigned,
                    _ => Kind::Float,
                }))
            }
            Pack(_) | Field(..) | SameHalves => unreachable!("they have no name to be called by"),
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
    pub(super) fn aggregate(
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
