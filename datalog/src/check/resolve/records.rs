//! Resolves records and the branches of algebraic data types.
//!
//! A branch names its type. A record takes that of the place where it stands, which may be known
//! only when the whole rule has been seen.

use super::Resolver;
use crate::Kind;
use crate::check::declarations::check_arity;
use crate::check::inference::{Kinds, Role, Use};
use crate::check::lower::{Node, Shape};
use crate::check::types::UNTYPED_RECORD;
use crate::error::Fault;
use crate::source::Span;
use crate::syntax::ast;

/// A record or branch whose fields are yet to be checked.
pub(super) struct Unchecked {
    whole: Use,
    branch: Option<u32>,
    fields: Vec<Use>,
}

impl Resolver<'_, '_> {
    pub(super) fn compound(&mut self, name: Option<Span>, parts: &[ast::Expr], span: Span) -> Node {
        let (fields, types) = (self.nodes(parts), &self.declarations.types);
        let found = name.map(|name| types.branch(self.declarations.place, name));
        let kind = |&branch: &u32| Kinds::only(types.constructors[branch as usize].kind);
        let kinds = (found.iter().flatten().map(kind).next()).unwrap_or(Kinds::RECORD);
        let branch = found.and_then(|found| self.report(found));
        let uses = Vec::from_iter(fields.iter().map(|field| field.at));
        let node = self.leaf(Shape::Compound(branch, fields), kinds, span);
        if branch.is_some() == name.is_some() {
            self.unchecked.push(Unchecked {
                whole: node.at,
                branch,
                fields: uses,
            });
        }
        node
    }

    /// Gives the fields their types, outermost record first.
    pub(super) fn check_fields(&mut self) {
        let mut untyped: Vec<Unchecked> = Vec::new();
        while !self.unchecked.is_empty() {
            let is_typed = |it: &Unchecked| self.inference.kind(it.whole.slot) != UNTYPED_RECORD;
            let typed = self.unchecked.iter().rposition(is_typed);
            let next = (self.unchecked).remove(typed.unwrap_or(self.unchecked.len() - 1));
            if typed.is_some() {
                let checked = self.check_typed(&next);
                self.report(checked);
                continue;
            }
            // A record that no relation holds needs only to agree with those that it is equated with.
            let is_equated = |it: &&Unchecked| self.inference.are_unified(it.whole, next.whole);
            match untyped.iter().find(is_equated) {
                Some(other) if other.fields.len() != next.fields.len() => {
                    let message =
                        format!("a record of {} fields is needed here", other.fields.len());
                    (self.inference.faults).push(Fault::new(next.whole.span, message));
                }
                Some(other) => (other.fields.iter().zip(&next.fields))
                    .for_each(|(&left, &right)| self.inference.equate(left, right)),
                None => untyped.push(next),
            }
        }
    }

    fn check_typed(&mut self, record: &Unchecked) -> Result<(), Fault> {
        let (types, span) = (&mut self.declarations.types, record.whole.span);
        let kind: Kind = self.inference.kind(record.whole.slot);
        let type_name = types.name(kind.type_index()).to_owned();
        let constructor =
            (record.branch.or_else(|| types.record_constructor(kind))).ok_or_else(|| {
                Fault::new(span, format!("{type_name} is not a record type"))
                    .help("a branch is written as `$Name(...)`")
            })? as usize;
        let (columns, declared) = types.fields[constructor].clone();
        let name = (types.constructors[constructor].name.clone()).unwrap_or(type_name);
        check_arity(span, &name, &columns, record.fields.len())?;
        for (&field, declared) in record.fields.iter().zip(declared) {
            let role = match self.inference.has_type(field) {
                true => Role::Probe,
                false => Role::Source,
            };
            self.inference.place(types, field, declared, role);
        }
        Ok(())
    }
}
