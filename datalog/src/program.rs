//! A checked program: its relations, functors and rules.

use crate::error::Error;
use crate::ir::{Atom, Step, Term, VariableInfo};
use crate::source::{Location, Source, Span};
use crate::strata::Strata;
use crate::{Cell, Symbols, check, syntax};
use rustc_hash::FxHashMap;
use std::{io, sync::OnceLock};

/// The primitive type under a column's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Number,
    Unsigned,
    Float,
    Symbol,
}

impl Kind {
    pub(crate) const ALL: [Kind; 4] = [Kind::Number, Kind::Unsigned, Kind::Float, Kind::Symbol];

    pub fn name(self) -> &'static str {
        ["number", "unsigned", "float", "symbol"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// The type as declared.
    pub type_name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub name: String,
    pub columns: Vec<Column>,
    /// The `///` comment above the declaration.
    pub doc: String,
    pub location: Location,
    /// Each `.input`, `.output` and `.printsize` that names the relation.
    pub directives: Vec<Directive>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    Input,
    Output,
    PrintSize,
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub kind: DirectiveKind,
    pub parameters: Vec<(String, String)>,
    pub location: Location,
}

impl Directive {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }
}

impl Relation {
    pub fn is_input(&self) -> bool {
        self.directives
            .iter()
            .any(|directive| directive.kind == DirectiveKind::Input)
    }

    pub fn is_output(&self) -> bool {
        self.directives
            .iter()
            .any(|directive| directive.kind == DirectiveKind::Output)
    }

    /// An input or output whose doc comment does not start with "Internal".
    pub fn is_public(&self) -> bool {
        (self.is_input() || self.is_output()) && !self.doc.starts_with("Internal")
    }
}

/// A `.functor` declaration.
#[derive(Clone, Debug)]
pub struct Functor {
    pub name: String,
    pub parameters: Vec<Column>,
    pub result: Column,
    pub doc: String,
    pub location: Location,
    pub(crate) is_used: bool,
}

/// A rule with one head and no disjunction. A written rule gives one for each head and branch.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The `//` comment directly above the rule.
    pub comment: String,
    pub location: Location,
    pub(crate) span: Span,
    pub(crate) head: Atom,
    pub(crate) body: Vec<Step>,
    pub(crate) variables: Vec<VariableInfo>,
}

impl Rule {
    /// The index of the relation that the rule derives.
    pub fn relation(&self) -> usize {
        self.head.relation
    }

    /// The row that the rule states, if it has no body.
    pub(crate) fn fact(&self) -> Option<Vec<Cell>> {
        let constant = |term: &Term| match term {
            Term::Constant(cell) => Some(*cell),
            _ => None,
        };
        self.body
            .is_empty()
            .then(|| self.head.terms.iter().map(constant).collect())?
    }
}

/// A parsed, type-checked and stratified program.
#[derive(Debug)]
pub struct Program {
    pub(crate) sources: Vec<Source>,
    pub(crate) relations: Vec<Relation>,
    pub(crate) relation_indices: FxHashMap<String, usize>,
    pub(crate) functors: Vec<Functor>,
    /// By relation, those that its rules read.
    pub(crate) reads: Vec<Vec<usize>>,
    /// Empty until it is needed, in a program that was restored from generated code.
    pub(crate) logic: OnceLock<Logic>,
    pub(crate) symbols: Symbols,
    /// A hash of the text, which ties generated code to it.
    pub(crate) fingerprint: u64,
}

#[derive(Debug)]
pub(crate) struct Logic {
    pub rules: Vec<Rule>,
    pub type_names: Vec<String>,
    pub strata: Strata,
}

impl Program {
    /// Reads `entry` and all that it includes through `loader`.
    ///
    /// An include is looked for beside the including file and then under its name as written, and
    /// each file is read once. Relations are numbered in the order they are declared.
    pub fn load(entry: &str, loader: &dyn Fn(&str) -> io::Result<String>) -> Result<Self, Error> {
        let (sources, items) = syntax::load(None, entry, loader)?;
        check::program(sources, &items)
    }

    /// As [`load`](Self::load), after the declarations of `prelude`, a file's name and text.
    ///
    /// A head needs no declaration, and a relation that `entry` declares or defines hides the
    /// prelude's of that name. Also gives the relation of the last head.
    pub fn load_query(
        prelude: (&str, &str),
        entry: &str,
        loader: &dyn Fn(&str) -> io::Result<String>,
    ) -> Result<(Self, Option<usize>), Error> {
        let (sources, items) = syntax::load(Some(prelude), entry, loader)?;
        check::query(sources, items)
    }

    /// Checks a program that includes nothing. `name` is the file name in messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Self::load(name, &|file| {
            if file == name {
                Ok(text.to_owned())
            } else {
                Err(io::ErrorKind::NotFound.into())
            }
        })
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub fn relations(&self) -> &[Relation] {
        &self.relations
    }

    /// The index of the relation with this name.
    pub fn relation(&self, name: &str) -> Option<usize> {
        self.relation_indices.get(name).copied()
    }

    pub fn functors(&self) -> &[Functor] {
        &self.functors
    }

    pub fn rules(&self) -> &[Rule] {
        &self.logic().rules
    }

    pub(crate) fn strata(&self) -> &Strata {
        &self.logic().strata
    }

    pub(crate) fn type_names(&self) -> &[String] {
        &self.logic().type_names
    }

    fn logic(&self) -> &Logic {
        self.logic.get_or_init(|| {
            let loader = |name: &str| {
                let source = self.sources.iter().find(|source| *source.name == *name);
                source
                    .map(|source| source.text.clone())
                    .ok_or_else(|| io::ErrorKind::NotFound.into())
            };
            let whole = Self::load(&self.sources[0].name, &loader).ok();
            whole
                .and_then(|whole| whole.logic.into_inner())
                .expect("the text was checked when its code was generated")
        })
    }

    /// A fresh symbol table that holds the program's constants. Takes constant time.
    pub fn symbols(&self) -> Symbols {
        self.symbols.clone()
    }

    /// For each relation, whether it is wanted or a wanted relation depends on it.
    pub fn needed_for(&self, wanted: &[usize]) -> Vec<bool> {
        let mut needed = vec![false; self.relations.len()];
        let mut open = wanted.to_vec();
        while let Some(relation) = open.pop() {
            if !std::mem::replace(&mut needed[relation], true) {
                open.extend(&self.reads[relation]);
            }
        }
        needed
    }
}
