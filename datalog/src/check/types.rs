//! Declared types. A type is the set of primitives and subtypes whose values it admits.

use crate::Kind;
use crate::error::Fault;
use crate::source::{Source, Span};
use crate::syntax::ast::{Item, TypeDefinition};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Defining and comparing types takes time that grows with the square of their number.
const MAX_TYPES: usize = 2000;

/// An index into [`Types`]. A primitive's is its [`Kind`].
pub(super) type Type = usize;

struct Entry {
    name: String,
    kind: Kind,
    /// The primitive or subtype that this is, or is an alias of.
    base: Option<Type>,
    members: BTreeSet<Type>,
}

pub(super) struct Types {
    entries: Vec<Entry>,
    /// `None` for a type whose definition is at fault.
    by_name: FxHashMap<String, Option<Type>>,
}

impl Types {
    pub fn new(sources: &[Source], items: &[Item], faults: &mut Vec<Fault>) -> Self {
        let mut types = Self {
            entries: Vec::new(),
            by_name: FxHashMap::default(),
        };
        for kind in Kind::ALL {
            let index = types.add(
                kind.name().to_owned(),
                kind,
                Some(kind as Type),
                [kind as Type].into(),
            );
            types.by_name.insert(kind.name().to_owned(), Some(index));
        }
        let mut pending = Vec::new();
        for item in items {
            let Item::Type(name, definition) = item else {
                continue;
            };
            let text = name.text(sources);
            if types.by_name.contains_key(text) {
                faults.push(Fault::new(
                    *name,
                    format!("the type `{text}` is already declared"),
                ));
            } else if pending.len() == MAX_TYPES {
                faults.push(Fault::new(
                    *name,
                    format!("there are more than {MAX_TYPES} types"),
                ));
                return types;
            } else {
                types.by_name.insert(text.to_owned(), None);
                pending.push((*name, definition));
            }
        }
        // A type may be used above its declaration, so define them as their parts become known.
        let mut waiting: FxHashSet<&str> =
            pending.iter().map(|(name, _)| name.text(sources)).collect();
        while let Some(next) = pending.iter().position(|(_, definition)| {
            (parts(definition).iter()).all(|part| !waiting.contains(part.text(sources)))
        }) {
            let (name, definition) = pending.remove(next);
            waiting.remove(name.text(sources));
            let index = types.define(sources, name, definition, faults);
            types.by_name.insert(name.text(sources).to_owned(), index);
        }
        for (name, _) in pending {
            faults.push(Fault::new(
                name,
                format!("the definition of `{}` is circular", name.text(sources)),
            ));
        }
        types
    }

    fn add(
        &mut self,
        name: String,
        kind: Kind,
        base: Option<Type>,
        members: BTreeSet<Type>,
    ) -> Type {
        self.entries.push(Entry {
            name,
            kind,
            base,
            members,
        });
        self.entries.len() - 1
    }

    fn define(
        &mut self,
        sources: &[Source],
        name: Span,
        definition: &TypeDefinition,
        faults: &mut Vec<Fault>,
    ) -> Option<Type> {
        let parts: Vec<Type> = parts(definition)
            .iter()
            .map(|&part| self.find(sources, part, faults))
            .collect::<Option<_>>()?;
        let (text, kind, base) = (
            name.text(sources),
            self.kind(parts[0]),
            self.entries[parts[0]].base,
        );
        if let TypeDefinition::Subtype(parent) = definition {
            let Some(base) = base else {
                faults.push(Fault::new(*parent, "a union cannot have subtypes"));
                return None;
            };
            let index = self.entries.len();
            for entry in self
                .entries
                .iter_mut()
                .filter(|entry| entry.members.contains(&base))
            {
                entry.members.insert(index);
            }
            return Some(self.add(text.to_owned(), kind, Some(index), [index].into()));
        }
        if parts.iter().any(|&part| self.kind(part) != kind) {
            faults.push(Fault::new(
                name,
                format!("the members of `{text}` have different primitive types"),
            ));
            return None;
        }
        let members = parts
            .iter()
            .flat_map(|&part| &self.entries[part].members)
            .copied()
            .collect();
        Some(self.add(
            text.to_owned(),
            kind,
            base.filter(|_| parts.len() == 1),
            members,
        ))
    }

    pub fn find(&self, sources: &[Source], name: Span, faults: &mut Vec<Fault>) -> Option<Type> {
        let text = name.text(sources);
        *self.by_name.get(text).unwrap_or_else(|| {
            faults.push(Fault::unknown(
                name,
                "type",
                text,
                self.by_name.keys().map(String::as_str),
            ));
            &None
        })
    }

    pub fn kind(&self, index: Type) -> Kind {
        self.entries[index].kind
    }

    pub fn name(&self, index: Type) -> &str {
        &self.entries[index].name
    }

    pub fn is_within(&self, inner: Type, outer: Type) -> bool {
        inner == outer
            || self.entries[inner]
                .members
                .is_subset(&self.entries[outer].members)
    }

    /// The type of the values that both admit, if there are any.
    pub fn meet(&mut self, left: Type, right: Type) -> Option<Type> {
        if self.is_within(left, right) {
            return Some(left);
        }
        if self.is_within(right, left) {
            return Some(right);
        }
        let members = &self.entries[left].members & &self.entries[right].members;
        if members.is_empty() {
            return None;
        }
        self.entries
            .iter()
            .position(|entry| entry.members == members)
            .or_else(|| {
                let names: Vec<&str> = members.iter().map(|&member| self.name(member)).collect();
                Some(self.add(names.join(" | "), self.kind(left), None, members))
            })
    }

    /// The smallest type that admits the values of both.
    pub fn join(&self, left: Type, right: Type) -> Option<Type> {
        let candidates = std::iter::once(left).chain(0..self.entries.len());
        candidates
            .filter(|&each| self.is_within(left, each) && self.is_within(right, each))
            .min_by_key(|&each| self.entries[each].members.len())
    }

    pub fn into_names(self) -> Vec<String> {
        self.entries.into_iter().map(|entry| entry.name).collect()
    }
}

fn parts(definition: &TypeDefinition) -> &[Span] {
    match definition {
        TypeDefinition::Subtype(parent) => std::slice::from_ref(parent),
        TypeDefinition::Union(members) => members,
    }
}
