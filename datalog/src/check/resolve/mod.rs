//! Resolves the names in one branch of a rule.

mod expression;
mod records;

use super::branches::Signed;
use super::declarations::{Declarations, check_arity};
use super::inference::{Inference, Kinds, Role, Slot, Use};
use super::lower::{self, Draft, Literal, Node, Shape};
use super::types::{Type, UNTYPED_RECORD};
use crate::builtin::{Builtin, Comparison};
use crate::error::Fault;
use crate::ir::{Purpose, Variable};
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
    reads_untyped: bool,
    unchecked: Vec<records::Unchecked>,
}

pub(super) fn rule(
    declarations: &mut Declarations,
    symbols: &mut Symbols,
    rule: &ast::Rule,
    head: &ast::Atom,
    body: &[Signed],
) -> Result<Rule, Vec<Fault>> {
    let mut resolver = Resolver::new(declarations, symbols);
    let atoms = [head].into_iter().chain(&rule.dominant);
    (atoms.flat_map(|atom| &atom.arguments)).for_each(|argument| resolver.declare(argument));
    let subsumed = (rule.dominant.as_ref()).map(|dominant| resolver.subsumption(head, dominant));
    resolver.body(body);
    let head = subsumed.unwrap_or_else(|| resolver.atom(head, Role::Sink));
    resolver.check_fields();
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
            (&inference, &declarations.types),
            Draft {
                head,
                literals,
                variables,
                span: rule.span,
                purpose: match rule.dominant {
                    Some(_) => Purpose::Subsumption,
                    None => Purpose::Derivation,
                },
            },
        ),
        _ => Err(inference.faults),
    }
}

/// The types that a branch gives the head's arguments, once all that it reads has types.
pub(super) fn head_types(
    declarations: &mut Declarations,
    symbols: &mut Symbols,
    head: &ast::Atom,
    body: &[Signed],
) -> Option<Vec<Type>> {
    let mut resolver = Resolver::new(declarations, symbols);
    (head.arguments.iter()).for_each(|argument| resolver.declare(argument));
    resolver.body(body);
    let slots: Vec<Slot> = (head.arguments.iter())
        .map(|argument| resolver.node(argument).at.slot)
        .collect();
    resolver.check_fields();
    let inference = &mut resolver.inference;
    inference.finish(&mut resolver.declarations.types);
    let is_untyped = slots
        .iter()
        .any(|&slot| inference.kind(slot) == UNTYPED_RECORD);
    (inference.faults.is_empty() && !resolver.reads_untyped && !is_untyped)
        .then(|| slots.iter().map(|&slot| inference.type_of(slot)).collect())
}

impl<'a, 's> Resolver<'a, 's> {
    fn new(declarations: &'a mut Declarations<'s>, symbols: &'a mut Symbols) -> Self {
        Self {
            inference: Inference::new(declarations.sources),
            declarations,
            symbols,
            variables: Vec::new(),
            scope: Vec::new(),
            literals: Vec::new(),
            reads_untyped: false,
            unchecked: Vec::new(),
        }
    }

    /// Adds both atoms to the body, and the test that they are two rows. Gives the first.
    fn subsumption(
        &mut self,
        subsumed: &ast::Atom,
        dominant: &ast::Atom,
    ) -> Option<(usize, Vec<Node>)> {
        let [first, second] = [subsumed, dominant].map(|atom| self.whole_row(atom));
        let ((relation, first), (other, second)) = first.zip(second)?;
        if relation != other {
            let message = "a row can be subsumed only by one of the same relation";
            self.inference
                .faults
                .push(Fault::new(dominant.name, message));
        }
        let span = subsumed.span.to(dominant.span);
        let cells = first
            .iter()
            .chain(&second)
            .map(|&it| self.reference(it, span));
        let [same, no] = [
            Shape::Builtin(Builtin::SameHalves, cells.collect()),
            Shape::Integer(0),
        ]
        .map(|shape| self.leaf(shape, Kinds::only(Kind::Number), span));
        (self.literals).push((Literal::Comparison(Comparison::Equal, same, no), span));
        Some((
            relation,
            first.iter().map(|&it| self.reference(it, span)).collect(),
        ))
    }

    /// Adds an atom to the body, and gives a variable for each of its columns.
    fn whole_row(&mut self, atom: &ast::Atom) -> Option<(usize, Vec<Variable>)> {
        let (relation, arguments) = self.atom(atom, Role::Source)?;
        let variable = |argument: Node| match argument.shape {
            Shape::Variable(variable) => variable,
            _ => {
                let Use { slot, span } = argument.at;
                self.variables.push((Some(span), slot));
                let variable = self.variables.len() - 1;
                if !matches!(argument.shape, Shape::Any) {
                    let own = self.reference(variable, span);
                    (self.literals)
                        .push((Literal::Comparison(Comparison::Equal, own, argument), span));
                }
                variable
            }
        };
        let variables = Vec::from_iter(arguments.into_iter().map(variable));
        let literal = Literal::Atom {
            relation,
            arguments: (variables.iter().map(|&it| self.reference(it, atom.span))).collect(),
            is_negated: false,
        };
        self.literals.push((literal, atom.span));
        Some((relation, variables))
    }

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
            Form::Builtin(_, parts)
            | Form::Range(parts)
            | Form::Call(_, parts)
            | Form::Compound(_, parts) => parts.iter().for_each(|part| self.declare(part)),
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
            Form::Builtin(_, parts)
            | Form::Range(parts)
            | Form::Call(_, parts)
            | Form::Compound(_, parts) => parts.iter().any(|part| self.mentions(part, name)),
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
                    if self.declarations.find_relation(atom.name).is_none() =>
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
        if let (Comparison::Matches | Comparison::NotMatches, Form::Text(pattern)) =
            (comparison, &left.form)
            && let Err(cause) = crate::context::whole_match(pattern)
            // A malformed pattern matches nothing, as in Soufflé. These would match there.
            && cause.to_string().contains("not supported")
        {
            let message = format!("this pattern cannot be used: {cause}");
            self.inference.faults.push(Fault::new(left.span, message));
        }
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
        self.reads_untyped |= self.declarations.column_types[relation].contains(&None);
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
}
