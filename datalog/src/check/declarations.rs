//! The relations and functors that a program declares.

use super::components::{Expansion, Place};
use super::types::{Type, Types};
use crate::error::Fault;
use crate::ir::ChoiceDomain;
use crate::source::{Source, Span};
use crate::syntax::ast::{Atom, Form, Item, Parameter};
use crate::{Column, Directive, Functor, Kind, Relation};
use rustc_hash::FxHashMap;

pub(super) struct Declarations<'a> {
    pub sources: &'a [Source],
    /// That of the item being checked.
    pub place: Place<'a>,
    pub types: Types,
    pub choices: Vec<ChoiceDomain>,
    pub relations: Vec<Relation>,
    pub relation_indices: FxHashMap<String, usize>,
    /// By relation. A type is `None` where its name is at fault.
    pub column_types: Vec<Vec<Option<Type>>>,
    /// The relations that only a head names. Their types are `None` until they are inferred.
    pub undeclared: Vec<(usize, Span)>,
    pub functors: Vec<Functor>,
    functor_indices: FxHashMap<&'a str, usize>,
    /// By functor: its parameters, then its result.
    pub signatures: Vec<Vec<Option<Type>>>,
}

impl<'a> Declarations<'a> {
    pub fn new(expansion: &'a Expansion, infers: bool, faults: &mut Vec<Fault>) -> Self {
        let (place, sources) = (expansion.place(0), expansion.place(0).sources);
        let mut this = Self {
            sources,
            place,
            types: Types::new(expansion, faults),
            choices: Vec::new(),
            relations: Vec::new(),
            relation_indices: FxHashMap::default(),
            column_types: Vec::new(),
            undeclared: Vec::new(),
            functors: Vec::new(),
            functor_indices: FxHashMap::default(),
            signatures: Vec::new(),
        };
        for (place, item) in expansion.items() {
            this.place = place;
            match item {
                Item::Relation {
                    start,
                    name,
                    columns,
                    qualifiers,
                } => {
                    this.add_relation(*start, *name, columns, faults);
                    for domain in &qualifiers.choices {
                        faults.extend(this.add_choice(*name, domain).err());
                    }
                }
                Item::Functor {
                    start,
                    name,
                    parameters,
                    result,
                } => {
                    let signature = [
                        &parameters[..],
                        &[Parameter {
                            name: None,
                            type_name: *result,
                        }],
                    ]
                    .concat();
                    this.add_functor(*start, *name, &signature, faults);
                }
                _ => {}
            }
        }
        for (place, head) in expansion.heads().filter(|_| infers) {
            this.place = place;
            if this.find_relation(head.name).is_none() {
                let relation = this.relations.len();
                this.add_relation(head.name, head.name, &[], faults);
                this.relations[relation].columns = untyped_columns(sources, head);
                this.column_types[relation] = vec![None; head.arguments.len()];
                this.undeclared.push((relation, head.name));
            }
        }
        for (place, item) in expansion.items() {
            this.place = place;
            let Item::Directive(kind, name, parameters) = item else {
                continue;
            };
            match this.relation(*name) {
                Ok(relation) => this.relations[relation].directives.push(Directive {
                    kind: *kind,
                    parameters: parameters.clone(),
                    location: name.location(sources),
                }),
                Err(fault) => faults.push(fault),
            }
        }
        this
    }

    fn add_choice(&mut self, name: Span, domain: &[Span]) -> Result<(), Fault> {
        let relation = self.relation(name)?;
        let names = || self.relations[relation].columns.iter().map(|it| &*it.name);
        let column = |&name: &Span| {
            let text = name.text(self.sources);
            (names().position(|it| it == text))
                .ok_or_else(|| Fault::unknown(name, "column", text, names()))
        };
        let columns = domain.iter().map(column).collect::<Result<_, _>>()?;
        self.choices.push(ChoiceDomain {
            relation,
            columns,
            span: name,
        });
        Ok(())
    }

    fn add_relation(
        &mut self,
        start: Span,
        name: Span,
        parameters: &[Parameter],
        faults: &mut Vec<Fault>,
    ) {
        let text = &self.place.qualified(name);
        if let Some(&earlier) = self.relation_indices.get(text) {
            let message = format!(
                "`{text}` is already declared at {}",
                self.relations[earlier].location
            );
            return faults.push(Fault::new(name, message));
        }
        let (columns, types) = self.types.columns(self.place, parameters, faults);
        self.relation_indices
            .insert(text.to_owned(), self.relations.len());
        self.column_types.push(types);
        self.relations.push(Relation {
            name: text.to_owned(),
            columns,
            doc: start.comment_above(self.sources, true),
            location: name.location(self.sources),
            directives: Vec::new(),
        });
    }

    fn add_functor(
        &mut self,
        start: Span,
        name: Span,
        signature: &[Parameter],
        faults: &mut Vec<Fault>,
    ) {
        let text = name.text(self.sources);
        if let Some(&earlier) = self.functor_indices.get(text) {
            let message = format!(
                "the functor `{text}` is already declared at {}",
                self.functors[earlier].location
            );
            return faults.push(Fault::new(name, message));
        }
        let (mut parameters, types) = self.types.columns(self.place, signature, faults);
        self.functor_indices.insert(text, self.functors.len());
        self.signatures.push(types);
        self.functors.push(Functor {
            name: text.to_owned(),
            result: parameters.remove(signature.len() - 1),
            parameters,
            doc: start.comment_above(self.sources, true),
            location: name.location(self.sources),
            is_used: false,
        });
    }

    /// Makes the columns admit `found` too, where the primitive types agree. True if one changed.
    pub fn widen(&mut self, relation: usize, found: &[Type]) -> bool {
        let mut changed = false;
        let columns = self.relations[relation].columns.iter_mut();
        for ((column, known), &found) in columns.zip(&mut self.column_types[relation]).zip(found) {
            let wider = known.map_or(found, |known| {
                self.types.join(known, found).unwrap_or(known)
            });
            changed |= known.replace(wider) != Some(wider);
            column.type_name = self.types.name(wider).to_owned();
            column.kind = self.types.kind(wider);
        }
        changed
    }

    pub fn find_relation(&self, name: Span) -> Option<usize> {
        (self.place).find(name, |name| self.relation_indices.get(name).copied())
    }

    pub fn relation(&self, name: Span) -> Result<usize, Fault> {
        let known = self.relations.iter().map(|relation| relation.name.as_str());
        self.find_relation(name)
            .ok_or_else(|| Fault::unknown(name, "relation", name.text(self.sources), known))
    }

    /// Finds a functor that is called with `count` arguments, and marks it as used.
    pub fn use_functor(&mut self, name: Span, count: usize) -> Result<usize, Fault> {
        let text = name.text(self.sources);
        let known = self.functor_indices.keys().copied();
        let &index = self
            .functor_indices
            .get(text)
            .ok_or_else(|| Fault::unknown(name, "functor", text, known))?;
        let functor = &mut self.functors[index];
        functor.is_used = true;
        check_arity(name, text, &functor.parameters, count).map(|()| index)
    }
}

pub(super) fn check_arity(
    span: Span,
    name: &str,
    columns: &[Column],
    count: usize,
) -> Result<(), Fault> {
    if columns.len() == count {
        return Ok(());
    }
    let plural = if columns.len() == 1 { "" } else { "s" };
    let message = format!(
        "`{name}` takes {} argument{plural}, but is given {count}",
        columns.len()
    );
    let column = |column: &Column| match column.name.as_str() {
        "" => column.type_name.clone(),
        name => format!("{name}: {}", column.type_name),
    };
    let columns: Vec<String> = columns.iter().map(column).collect();
    Err(Fault::new(span, message).help(format!("it is declared as {name}({})", columns.join(", "))))
}

/// Columns named after the head's variables, with no types yet.
fn untyped_columns(sources: &[Source], head: &Atom) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::new();
    for (position, argument) in (1..).zip(&head.arguments) {
        let mut name = match argument.form {
            Form::Variable => argument.span.text(sources).to_owned(),
            _ => format!("column{position}"),
        };
        while columns.iter().any(|column| column.name == name) {
            name = format!("{name}_{position}");
        }
        columns.push(Column {
            name,
            type_name: "?".into(),
            kind: Kind::Number,
        });
    }
    columns
}
