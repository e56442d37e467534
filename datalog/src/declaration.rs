//! What a program declares: relations, their directives, and functors.

use crate::{Kind, Location};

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
