//! The relations that a query may read.

use super::formulas::TEXT_DECLARATION;
use loopfacts_datalog::{Column, Kind, Program, Relation, Symbols, Table};
use std::collections::BTreeSet;

const ACROSS: &str = include_str!("../../queries/schema.dl");
const ID_TYPES: [&str; 9] = [
    "Function", "Block", "Value", "Loop", "Region", "Tag", "ModuleId", "GlobalId", "Thing",
];
pub(super) const EXPRESSION: &str = "Expr";

pub fn is_id(column: &Column) -> bool {
    column.kind == Kind::Number && ID_TYPES.contains(&&*column.type_name)
}

/// Where a relation's rows come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Base(loopfacts_facts::Relation),
    /// The relation of the rule set with this index.
    Derived(usize),
    /// The table of a store with this index.
    Stored(usize),
    Across,
    Catalogue,
    Added,
}

pub struct Entry {
    pub name: String,
    pub columns: Vec<Column>,
    pub doc: String,
    pub origin: Origin,
}

/// Also holds the declarations of the functors, unless its expressions are only text.
pub struct Catalogue(pub Vec<Entry>, String);

fn types() -> String {
    let lines = loopfacts_facts::SCHEMA
        .lines()
        .filter(|line| line.starts_with(".type "));
    String::from_iter(lines.flat_map(|line| [line, "\n"]))
}

/// The declarations of the rules' functors, and of the types that only they have.
fn functors(rules: &Program) -> String {
    let (mut types, mut text) = (BTreeSet::from([EXPRESSION]), TEXT_DECLARATION.to_owned());
    for functor in rules.functors() {
        let parameters = Vec::from_iter(functor.parameters.iter().map(|it| &*it.type_name));
        let (name, result) = (&functor.name, &*functor.result.type_name);
        text += &format!(".functor {name}({}): {result}\n", parameters.join(", "));
        let columns = functor.parameters.iter().chain([&functor.result]);
        let own = columns.filter(|it| !is_id(it) && it.type_name != it.kind.name());
        types.extend(own.map(|it| &*it.type_name));
    }
    String::from_iter(types.iter().map(|name| format!(".type {name} <: number\n"))) + &text
}

impl Entry {
    fn new(relation: &Relation, origin: Origin) -> Self {
        let column = |column: &Column| match &*column.type_name {
            EXPRESSION => Column {
                kind: Kind::Symbol,
                ..column.clone()
            },
            _ if is_id(column) => column.clone(),
            _ => Column {
                type_name: column.kind.name().into(),
                ..column.clone()
            },
        };
        Self {
            name: relation.name.clone(),
            columns: relation.columns.iter().map(column).collect(),
            doc: relation.doc.replace('\n', " "),
            origin,
        }
    }

    /// As in a declaration, such as `loop: Loop, depth: number`.
    pub fn signature(&self) -> String {
        let columns = self
            .columns
            .iter()
            .map(|column| format!("{}: {}", column.name, column.type_name));
        Vec::from_iter(columns).join(", ")
    }
}

impl Catalogue {
    pub fn new(rules: &Program) -> Self {
        let mut entries = Vec::new();
        for (index, relation) in rules
            .relations()
            .iter()
            .enumerate()
            .filter(|(_, each)| each.is_public())
        {
            let base = (loopfacts_facts::Relation::ALL.iter()).find(|base| {
                base.name() == relation.name && base.columns().len() == relation.columns.len()
            });
            entries.push(Entry::new(
                relation,
                base.map_or(Origin::Derived(index), |&base| Origin::Base(base)),
            ));
        }
        Self(Self::with_across(entries).0, functors(rules))
    }

    /// These entries, and the relations that only queries have.
    pub fn with_across(mut entries: Vec<Entry>) -> Self {
        let across =
            Program::parse("schema.dl", &(types() + ACROSS)).expect("every query parses it");
        for relation in across.relations() {
            let origin = if relation.name == "relation" {
                Origin::Catalogue
            } else {
                Origin::Across
            };
            // These come last in any catalogue, since answers are printed in its order.
            let given = entries
                .extract_if(.., |entry| entry.name == relation.name)
                .next();
            entries.push(given.unwrap_or_else(|| Entry::new(relation, origin)));
        }
        Self(entries, String::new())
    }

    pub fn find(&self, name: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.name == name)
    }

    /// The rows of `relation`.
    pub fn describe(&self, table: &mut Table, symbols: &mut Symbols) {
        for each in &self.0 {
            table
                .push(&[&each.name, &each.signature(), &each.doc].map(|text| symbols.intern(text)));
        }
    }

    pub fn has_functors(&self) -> bool {
        !self.1.is_empty()
    }

    /// The text that comes before a query. One that `computes` has expressions in place of their text.
    pub fn declarations(&self, computes: bool) -> String {
        let declare = |entry: &Entry| {
            format!(
                ".decl {0}({1})\n.input {0}\n",
                entry.name,
                entry.signature()
            )
        };
        let expressions = match computes {
            true => self.1.clone(),
            false => format!(".type {EXPRESSION} <: symbol\n"),
        };
        types() + &expressions + &String::from_iter(self.0.iter().map(declare))
    }

    /// Whether a query's relation is one of these. The query may have declared it again itself.
    pub fn supplies(&self, relation: &Relation) -> bool {
        let is_alike = |entry: &Entry| {
            let fits = |(ours, theirs): (&Column, &Column)| {
                ours.kind == theirs.kind
                    || (ours.type_name == EXPRESSION && theirs.type_name == EXPRESSION)
            };
            entry.columns.len() == relation.columns.len()
                && entry.columns.iter().zip(&relation.columns).all(fits)
        };
        relation.is_input()
            && relation
                .directives
                .iter()
                .all(|each| each.parameter("filename").is_none())
            && self.find(&relation.name).is_some_and(is_alike)
    }
}
