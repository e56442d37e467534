//! The grammar of relations, types, functors and components.

use super::ast::{Component, ComponentUse, Item, Name, Parameter, Qualifiers, TypeDefinition};
use super::cursor::{Cursor, Parsed};
use super::lexer::Class;
use crate::source::Span;

/// Qualifiers that steer Soufflé's code generator and leave the rows alone.
const HINTS: [&str; 7] = [
    "inline",
    "no_inline",
    "magic",
    "no_magic",
    "brie",
    "btree",
    "btree_delete",
];

impl Cursor<'_> {
    fn column(&mut self) -> Parsed<Parameter> {
        let name = Some(self.name("a column's name")?);
        self.expect(":")?;
        Ok(Parameter {
            name,
            type_name: self.qualified_name("a type")?,
        })
    }

    pub(super) fn relations(&mut self, start: Span, items: &mut Vec<Item>) -> Parsed<()> {
        let names = self.separated(",", |cursor| cursor.name("a relation's name"))?;
        let columns = self.parenthesised(Self::column)?;
        let mut qualifiers = Qualifiers::default();
        // The next item may be a rule for a relation with the name of a qualifier.
        while self.peek().class == Class::Word && self.ahead(self.name_length()).text != "(" {
            match self.peek().text {
                "eqrel" => qualifiers.equivalence = Some(self.peek().span),
                "overridable" => qualifiers.is_overridable = true,
                "choice" => {
                    self.advance();
                    self.expect("-")?;
                    self.expect("domain")?;
                    (qualifiers.choices).extend(self.separated(",", Self::choice_domain)?);
                    continue;
                }
                hint if HINTS.contains(&hint) => {}
                _ => break,
            }
            self.advance();
        }
        items.extend(names.into_iter().map(|name| Item::Relation {
            start,
            name,
            columns: columns.clone(),
            qualifiers: qualifiers.clone(),
        }));
        Ok(())
    }

    fn choice_domain(&mut self) -> Parsed<Vec<Name>> {
        let column = |cursor: &mut Self| cursor.name("a column's name");
        match self.peek().text {
            "(" => self.parenthesised(column),
            _ => Ok(vec![column(self)?]),
        }
    }

    pub(super) fn type_declaration(&mut self) -> Parsed<Item> {
        let name = self.name("a type's name")?;
        let definition = if self.eat("<:") {
            TypeDefinition::Subtype(self.qualified_name("a type")?)
        } else if !self.eat("=") {
            return Err(self.expected("`<:` or `=`"));
        } else if self.peek().text == "[" {
            TypeDefinition::Compound(vec![(None, self.enclosed(["[", "]"], Self::column)?)])
        } else if self.ahead(1).text == "{" {
            TypeDefinition::Compound(self.separated("|", |cursor| {
                let name = cursor.name("a branch's name")?;
                Ok((Some(name), cursor.enclosed(["{", "}"], Self::column)?))
            })?)
        } else {
            TypeDefinition::Union(self.separated("|", |cursor| cursor.qualified_name("a type"))?)
        };
        Ok(Item::Type(name, definition))
    }

    pub(super) fn functor(&mut self, start: Span) -> Parsed<Item> {
        let name = self.name("a functor's name")?;
        let parameters = self.parenthesised(|cursor| match cursor.ahead(1).text {
            ":" => cursor.column(),
            _ => Ok(Parameter {
                name: None,
                type_name: cursor.qualified_name("a parameter")?,
            }),
        })?;
        self.expect(":")?;
        let result = self.qualified_name("a type")?;
        self.eat("stateful");
        Ok(Item::Functor {
            start,
            name,
            parameters,
            result,
        })
    }

    pub(super) fn component_use(&mut self) -> Parsed<ComponentUse> {
        let name = self.qualified_name("a component's name")?;
        let arguments = match self.peek().text {
            "<" => self.enclosed(["<", ">"], |it| it.qualified_name("a type or component"))?,
            _ => Vec::new(),
        };
        Ok(ComponentUse { name, arguments })
    }

    pub(super) fn component(&mut self) -> Parsed<Item> {
        let ComponentUse { name, arguments } = self.component_use()?;
        let bases = match self.eat(":") {
            true => self.separated(",", Self::component_use)?,
            false => Vec::new(),
        };
        self.descend()?;
        self.expect("{")?;
        let (faults_before, items) = (self.faults.len(), self.items_until("}"));
        self.depth -= 1;
        // The search for the item after a fault may have passed the brace.
        if !self.eat("}") && self.faults.len() == faults_before {
            return Err(self.expected("`}`"));
        }
        Ok(Item::Component(Component {
            name,
            parameters: arguments,
            bases,
            items,
        }))
    }
}
