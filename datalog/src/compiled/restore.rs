//! Rebuilds a program's declarations from the constants that were generated for it.

use crate::{
    Cell, Column, Directive, DirectiveKind, Functor, Kind, Location, Program, Relation, Source,
    Symbols,
};
use std::sync::OnceLock;

type Text = &'static str;
type List<T> = &'static [T];
/// A source's index, and a line.
type Place = (usize, usize);
type ColumnOutline = (Text, Text, Kind);
type DirectiveOutline = (DirectiveKind, Place, List<(Text, Text)>);
type RelationOutline = (
    Text,
    Text,
    Place,
    List<ColumnOutline>,
    List<DirectiveOutline>,
    List<usize>,
);
type FunctorOutline = (Text, Text, Place, List<ColumnOutline>, ColumnOutline, bool);

pub struct Outline {
    pub fingerprint: u64,
    pub sources: List<(Text, Text)>,
    pub relations: List<RelationOutline>,
    pub functors: List<FunctorOutline>,
    pub constants: List<Text>,
    pub facts: List<(usize, List<Cell>)>,
}

fn column(&(name, type_name, kind): &ColumnOutline) -> Column {
    Column {
        name: name.into(),
        type_name: type_name.into(),
        kind,
    }
}

impl Outline {
    pub(super) fn program(&self) -> Program {
        let sources: Vec<Source> = self
            .sources
            .iter()
            .map(|&(name, text)| Source::new(name, text.into()))
            .collect();
        let location = |(file, line): Place| Location {
            file: sources[file].name.clone(),
            line,
        };
        let directive = |&(kind, place, parameters): &DirectiveOutline| Directive {
            kind,
            parameters: parameters
                .iter()
                .map(|&(key, value)| (key.into(), value.into()))
                .collect(),
            location: location(place),
        };
        let relation = |&(name, doc, place, columns, directives, _): &RelationOutline| Relation {
            name: name.into(),
            columns: columns.iter().map(column).collect(),
            doc: doc.into(),
            location: location(place),
            directives: directives.iter().map(directive).collect(),
        };
        let functor = |&(name, doc, place, parameters, result, is_used): &FunctorOutline| Functor {
            name: name.into(),
            parameters: parameters.iter().map(column).collect(),
            result: column(&result),
            doc: doc.into(),
            location: location(place),
            is_used,
        };
        let mut symbols = Symbols::default();
        for constant in self.constants {
            symbols.intern(constant);
        }
        Program {
            relations: self.relations.iter().map(relation).collect(),
            relation_indices: self
                .relations
                .iter()
                .map(|relation| relation.0.into())
                .zip(0..)
                .collect(),
            reads: self
                .relations
                .iter()
                .map(|relation| relation.5.to_vec())
                .collect(),
            functors: self.functors.iter().map(functor).collect(),
            symbols: symbols.into_constants(),
            fingerprint: self.fingerprint,
            logic: OnceLock::new(),
            sources,
        }
    }
}
