//! The syntax tree. A name is the span of its text.

use crate::DirectiveKind;
use crate::builtin::{Builtin, Comparison};
use crate::source::Span;

pub(crate) type Name = Span;

pub(crate) enum Item {
    Include(String, Span),
    Type(Name, TypeDefinition),
    Relation {
        start: Span,
        name: Name,
        columns: Vec<Parameter>,
        qualifiers: Qualifiers,
    },
    Functor {
        start: Span,
        name: Name,
        parameters: Vec<Parameter>,
        result: Name,
    },
    Directive(DirectiveKind, Name, Vec<(String, String)>),
    Rule(Rule),
    Component(Component),
    /// An `.init`.
    Instance(Name, ComponentUse),
    Override(Name),
}

#[derive(Clone, Default)]
pub(crate) struct Qualifiers {
    pub equivalence: Option<Span>,
    pub is_overridable: bool,
    /// The columns of each choice domain.
    pub choices: Vec<Vec<Name>>,
}

pub(crate) struct Component {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub bases: Vec<ComponentUse>,
    pub items: Vec<Item>,
}

pub(crate) struct ComponentUse {
    pub name: Name,
    pub arguments: Vec<Name>,
}

pub(crate) enum TypeDefinition {
    Subtype(Name),
    /// An alias is a union of one.
    Union(Vec<Name>),
    /// The fields of each branch. A record type has one, with no name.
    Compound(Vec<(Option<Name>, Vec<Parameter>)>),
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub name: Option<Name>,
    pub type_name: Name,
}

pub(crate) struct Rule {
    pub heads: Vec<Atom>,
    /// In a subsumption, the row that makes the head's needless.
    pub dominant: Option<Atom>,
    pub body: Formula,
    pub span: Span,
}

pub(crate) enum Formula {
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Not(Box<Formula>),
    Literal(Literal),
}

pub(crate) enum Literal {
    Atom(Atom),
    Comparison(Comparison, Expr, Expr),
}

pub(crate) struct Atom {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

pub(crate) struct Expr {
    pub form: Form,
    pub span: Span,
}

pub(crate) enum Form {
    Variable,
    Wildcard,
    Integer(i128),
    Unsigned(i128),
    Float(f64),
    Text(String),
    Nil,
    /// A record, or the branch with this name.
    Compound(Option<Name>, Vec<Expr>),
    Builtin(Builtin, Vec<Expr>),
    Range(Vec<Expr>),
    Call(Name, Vec<Expr>),
    Cast(Box<Expr>, Name),
    Aggregate(Box<Aggregate>),
}

pub(crate) struct Aggregate {
    /// A built-in aggregator, or a functor when there is an initial value.
    pub name: Name,
    pub value: Option<Expr>,
    pub initial: Option<Expr>,
    pub body: Formula,
}
