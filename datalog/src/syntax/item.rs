//! The grammar of declarations, directives and rules.

use super::ast::{Formula, Item, Parameter, Rule, TypeDefinition};
use super::cursor::{Cursor, Parsed};
use super::lexer::{self, Class, DIRECTIVES};
use crate::DirectiveKind;
use crate::error::Fault;
use crate::source::Span;

/// Qualifiers that steer Soufflé's code generator and leave the rows alone.
const HINTS: [&str; 8] = [
    "inline",
    "no_inline",
    "magic",
    "no_magic",
    "brie",
    "btree",
    "btree_delete",
    "overridable",
];

pub(super) fn parse(file: u32, text: &str, faults: &mut Vec<Fault>) -> Vec<Item> {
    let earlier = faults.len();
    let mut cursor = Cursor {
        tokens: lexer::tokens(file, text, faults),
        at: 0,
        depth: 0,
        steps: 0,
    };
    let mut items = Vec::new();
    if faults.len() > earlier {
        return items;
    }
    while cursor.peek().class != Class::End {
        let start = cursor.at;
        cursor.steps = 0;
        if let Err(fault) = cursor.item(&mut items) {
            faults.push(fault);
            cursor.recover(start);
        }
    }
    items
}

impl Cursor<'_> {
    /// Skips to where the next item probably starts.
    fn recover(&mut self, start: usize) {
        self.depth = 0;
        self.at = self.at.max(start + 1);
        while !matches!(self.peek().class, Class::Directive | Class::End)
            && self.advance().text != "."
        {}
    }

    fn item(&mut self, items: &mut Vec<Item>) -> Parsed<()> {
        if self.peek().class != Class::Directive {
            items.push(Item::Rule(self.rule()?));
            return Ok(());
        }
        let directive = self.advance();
        match directive.text {
            ".decl" => self.relations(directive.span, items)?,
            ".type" => items.push(self.type_declaration()?),
            ".functor" => items.push(self.functor(directive.span)?),
            ".input" => self.directive(DirectiveKind::Input, items)?,
            ".output" => self.directive(DirectiveKind::Output, items)?,
            ".printsize" => self.directive(DirectiveKind::PrintSize, items)?,
            ".include" | "#include" => {
                items.push(Item::Include(self.string()?, self.since(directive.span)))
            }
            ".once" => {}
            "#pragma" => self.expect("once")?,
            ".pragma" => {
                self.string()?;
                self.at += usize::from(self.peek().class == Class::Text);
            }
            ".plan" => drop(self.separated(",", Self::plan)?),
            ".comp" | ".init" | ".override" => {
                // A component's body would only give more errors.
                self.at = self.tokens.len() - 1;
                return Err(Fault::new(directive.span, "components are not supported"));
            }
            ".limitsize" => {
                return Err(Fault::new(directive.span, "`.limitsize` is not supported"));
            }
            text if text.starts_with('#') => {
                return Err(Fault::new(
                    directive.span,
                    format!("the preprocessor directive `{text}` is not supported"),
                ));
            }
            text => {
                return Err(Fault::unknown(
                    directive.span,
                    "directive",
                    text,
                    DIRECTIVES.into_iter(),
                ));
            }
        }
        Ok(())
    }

    fn plan(&mut self) -> Parsed<()> {
        let number = |cursor: &mut Self| match cursor.peek().class {
            Class::Number => Ok(cursor.advance().span),
            _ => Err(cursor.expected("a number")),
        };
        number(self)?;
        self.expect(":")?;
        self.parenthesised(number).map(drop)
    }

    fn relations(&mut self, start: Span, items: &mut Vec<Item>) -> Parsed<()> {
        let names = self.separated(",", |cursor| cursor.name("a relation's name"))?;
        let columns = self.parenthesised(|cursor| {
            let name = Some(cursor.name("a column's name")?);
            cursor.expect(":")?;
            Ok(Parameter {
                name,
                type_name: cursor.name("a type")?,
            })
        })?;
        let mut equivalence = None;
        while self.peek().class == Class::Word && self.ahead(1).text != "(" {
            match self.peek().text {
                "eqrel" => equivalence = Some(self.peek().span),
                "choice" => return Err(self.unsupported("choice domains")),
                hint if HINTS.contains(&hint) => {}
                _ => break,
            }
            self.advance();
        }
        items.extend(names.into_iter().map(|name| Item::Relation {
            start,
            name,
            columns: columns.clone(),
            equivalence,
        }));
        Ok(())
    }

    fn type_declaration(&mut self) -> Parsed<Item> {
        let name = self.name("a type's name")?;
        if self.eat("<:") {
            return Ok(Item::Type(
                name,
                TypeDefinition::Subtype(self.name("a type")?),
            ));
        }
        if !self.eat("=") {
            return Err(self.expected("`<:` or `=`"));
        }
        let members = self.separated("|", |cursor| {
            match (cursor.peek().text, cursor.ahead(1).text) {
                ("[", _) => Err(cursor.unsupported("records")),
                (_, "{") => Err(cursor.unsupported("algebraic data types")),
                _ => cursor.name("a type"),
            }
        })?;
        Ok(Item::Type(name, TypeDefinition::Union(members)))
    }

    fn functor(&mut self, start: Span) -> Parsed<Item> {
        let name = self.name("a functor's name")?;
        let parameters = self.parenthesised(|cursor| {
            let first = cursor.name("a parameter")?;
            Ok(if cursor.eat(":") {
                Parameter {
                    name: Some(first),
                    type_name: cursor.name("a type")?,
                }
            } else {
                Parameter {
                    name: None,
                    type_name: first,
                }
            })
        })?;
        self.expect(":")?;
        let result = self.name("a type")?;
        self.eat("stateful");
        Ok(Item::Functor {
            start,
            name,
            parameters,
            result,
        })
    }

    fn directive(&mut self, kind: DirectiveKind, items: &mut Vec<Item>) -> Parsed<()> {
        let names = self.separated(",", |cursor| cursor.name("a relation's name"))?;
        let parameters = if self.peek().text == "(" {
            self.parenthesised(Self::parameter)?
        } else {
            Vec::new()
        };
        items.extend(
            names
                .into_iter()
                .map(|name| Item::Directive(kind, name, parameters.clone())),
        );
        Ok(())
    }

    fn parameter(&mut self) -> Parsed<(String, String)> {
        let key = self.peek().text.to_owned();
        self.name("a parameter's name")?;
        self.expect("=")?;
        match self.peek().class {
            Class::Word | Class::Number => Ok((key, self.advance().text.to_owned())),
            _ => Ok((key, self.string()?)),
        }
    }

    fn rule(&mut self) -> Parsed<Rule> {
        let start = self.peek().span;
        let heads = self.separated(",", Self::atom)?;
        if self.peek().text == "<=" {
            return Err(self.unsupported("subsumption rules"));
        }
        let has_body = self.eat(":-");
        let body = if has_body {
            self.disjunction()?
        } else {
            Formula::All(Vec::new())
        };
        if !self.eat(".") {
            return Err(self.expected(if has_body {
                "`,`, `;` or `.`"
            } else {
                "`:-` or `.`"
            }));
        }
        Ok(Rule {
            heads,
            body,
            span: self.since(start),
        })
    }
}
