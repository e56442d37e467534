//! Declared types. A type is the set of primitives and subtypes whose values it admits.

use super::components::{Expansion, Place};
use crate::error::Fault;
use crate::records::Constructor;
use crate::source::Span;
use crate::syntax::ast::{Item, Parameter, TypeDefinition};
use crate::{Column, Kind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Defining and comparing types takes time that grows with the square of their number.
const MAX_TYPES: usize = 2000;

/// The kind of a record that only variables hold. Its constructor is the first.
pub(super) const UNTYPED_RECORD: Kind = Kind::Record(4);

/// Columns or fields, and their types. A type is `None` where its name is at fault.
pub(super) type Columns = (Vec<Column>, Vec<Option<Type>>);

/// An index into [`Types`].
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
    pub constructors: Vec<Constructor>,
    /// By constructor.
    pub fields: Vec<Columns>,
}

impl Types {
    pub fn new(expansion: &Expansion, faults: &mut Vec<Fault>) -> Self {
        let mut types = Self {
            entries: Vec::new(),
            by_name: FxHashMap::default(),
            constructors: Vec::new(),
            fields: Vec::new(),
        };
        for kind in Kind::PRIMITIVE {
            let index = types.add_widest(kind.name().to_owned(), kind);
            types.by_name.insert(kind.name().to_owned(), Some(index));
        }
        types.add_widest("record".to_owned(), UNTYPED_RECORD);
        types.add_constructor(None, UNTYPED_RECORD, Columns::default());
        let (mut pending, mut compounds) = (Vec::new(), Vec::new());
        for (place, item) in expansion.items() {
            let Item::Type(name, definition) = item else {
                continue;
            };
            let text = place.qualified(*name);
            if types.by_name.contains_key(&text) {
                faults.push(Fault::new(
                    *name,
                    format!("the type `{text}` is already declared"),
                ));
            } else if pending.len() + compounds.len() == MAX_TYPES {
                faults.push(Fault::new(
                    *name,
                    format!("there are more than {MAX_TYPES} types"),
                ));
                return types;
            } else if let TypeDefinition::Compound(branches) = definition {
                let kind = Kind::Record(types.entries.len() as u16);
                let index = types.add_widest(text.clone(), kind);
                types.by_name.insert(text, Some(index));
                compounds.push((place, kind, branches));
            } else {
                types.by_name.insert(text, None);
                pending.push((place, *name, definition));
            }
        }
        // A type may be used above its declaration, so define them as their parts become known.
        let mut waiting: FxHashSet<String> =
            (pending.iter().map(|it| it.0.qualified(it.1))).collect();
        while let Some(next) = pending.iter().position(|(place, _, definition)| {
            parts(definition).iter().all(|&part| {
                let (place, part) = place.substitute(part);
                let is_waiting =
                    |name: &str| types.by_name.get(name).map(|_| waiting.contains(name));
                place.find(part, is_waiting) != Some(true)
            })
        }) {
            let (place, name, definition) = pending.remove(next);
            waiting.remove(&place.qualified(name));
            let index = types.define(place, name, definition, faults);
            types.by_name.insert(place.qualified(name), index);
        }
        for (place, name, _) in pending {
            let message = format!("the definition of `{}` is circular", place.qualified(name));
            faults.push(Fault::new(name, message));
        }
        let mut branch_names = FxHashSet::default();
        for (place, kind, branches) in compounds {
            for (name, fields) in branches {
                if let Some(name) = name.filter(|&it| !branch_names.insert(place.qualified(it))) {
                    let message =
                        format!("the branch `{}` is already declared", place.qualified(name));
                    faults.push(Fault::new(name, message));
                }
                let fields = types.columns(place, fields, faults);
                types.add_constructor(name.map(|name| place.qualified(name)), kind, fields);
            }
        }
        types
    }

    fn add_widest(&mut self, name: String, kind: Kind) -> Type {
        self.add(
            name,
            kind,
            Some(kind.type_index()),
            [kind.type_index()].into(),
        )
    }

    fn add_constructor(&mut self, name: Option<String>, kind: Kind, columns: Columns) {
        let fields = columns.0.iter().map(|column| column.kind).collect();
        self.constructors.push(Constructor { name, kind, fields });
        self.fields.push(columns);
    }

    pub fn columns(
        &self,
        place: Place,
        parameters: &[Parameter],
        faults: &mut Vec<Fault>,
    ) -> Columns {
        let column = |parameter: &Parameter| {
            let found = self.find(place, parameter.type_name, faults);
            let written = parameter.type_name.text(place.sources);
            let column = Column {
                name: (parameter.name.map_or("", |name| name.text(place.sources))).to_owned(),
                type_name: found.map_or(written, |found| self.name(found)).to_owned(),
                kind: found.map_or(Kind::Number, |found| self.kind(found)),
            };
            (column, found)
        };
        parameters.iter().map(column).unzip()
    }

    /// The constructor of a branch.
    pub fn branch(&self, place: Place, name: Span) -> Result<u32, Fault> {
        let names = || self.constructors.iter().map(|it| it.name.as_deref());
        let found = place.find(name, |name| names().position(|it| it == Some(name)));
        let unknown =
            || Fault::unknown(name, "branch", name.text(place.sources), names().flatten());
        found.map(|at| at as u32).ok_or_else(unknown)
    }

    /// `None` for an algebraic data type.
    pub fn record_constructor(&self, kind: Kind) -> Option<u32> {
        let fits = |it: &Constructor| it.kind == kind && it.name.is_none();
        self.constructors.iter().position(fits).map(|at| at as u32)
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
        place: Place,
        name: Span,
        definition: &TypeDefinition,
        faults: &mut Vec<Fault>,
    ) -> Option<Type> {
        let parts: Vec<Type> = parts(definition)
            .iter()
            .map(|&part| self.find(place, part, faults))
            .collect::<Option<_>>()?;
        let (text, kind, base) = (
            place.qualified(name),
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
            return Some(self.add(text, kind, Some(index), [index].into()));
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
        Some(self.add(text, kind, base.filter(|_| parts.len() == 1), members))
    }

    pub fn find(&self, place: Place, name: Span, faults: &mut Vec<Fault>) -> Option<Type> {
        let (place, name) = place.substitute(name);
        let found = place.find(name, |name| self.by_name.get(name).copied());
        found.unwrap_or_else(|| {
            let known = self.by_name.keys().map(String::as_str);
            faults.push(Fault::unknown(
                name,
                "type",
                name.text(place.sources),
                known,
            ));
            None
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
        TypeDefinition::Compound(_) => &[],
    }
}
