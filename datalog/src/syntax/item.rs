//! The grammar of directives and rules.

use super::ast::{Formula, Item, Rule};
use super::cursor::{Cursor, Parsed};
use super::lexer::{self, Class, DIRECTIVES};
use crate::DirectiveKind;
use crate::error::Fault;

pub(super) fn parse(file: u32, text: &str, faults: &mut Vec<Fault>) -> Vec<Item> {
    let earlier = faults.len();
    let mut cursor = Cursor {
        tokens: lexer::tokens(file, text, faults),
        at: 0,
        depth: 0,
        steps: 0,
        faults: Vec::new(),
    };
    if faults.len() > earlier {
        return Vec::new();
    }
    let items = cursor.items_until("");
    faults.append(&mut cursor.faults);
    items
}

impl Cursor<'_> {
    pub(super) fn items_until(&mut self, end: &str) -> Vec<Item> {
        let (mut items, depth) = (Vec::new(), self.depth);
        while self.peek().class != Class::End && self.peek().text != end {
            let start = self.at;
            self.steps = 0;
            if let Err(fault) = self.item(&mut items) {
                self.faults.push(fault);
                self.depth = depth;
                self.recover(start);
            }
        }
        items
    }

    /// Skips to where the next item probably starts.
    fn recover(&mut self, start: usize) {
        self.at = self.at.max(start + 1);
        while !matches!(self.peek().class, Class::Directive | Class::End) && !self.eat(".") {
            self.at += self.name_length();
        }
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
            ".comp" => items.push(self.component()?),
            ".init" => {
                let name = self.name("an instance's name")?;
                self.expect("=")?;
                items.push(Item::Instance(name, self.component_use()?));
            }
            ".override" => items.push(Item::Override(self.name("a relation's name")?)),
            ".limitsize" => {
                return Err(Fault::new(directive.span, "`.limitsize` is not supported"));
            }
            text if text.starts_with('#') => {
                return Err(Fault::new(
                    directive.span,
                    format!("the preprocessor directive `{text}` is not supported"),
                )
                .help("pass the program through `cpp -P` first"));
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

    fn directive(&mut self, kind: DirectiveKind, items: &mut Vec<Item>) -> Parsed<()> {
        let names = self.separated(",", |cursor| cursor.qualified_name("a relation's name"))?;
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
        let dominant = (heads.len() == 1 && self.eat("<="))
            .then(|| self.atom())
            .transpose()?;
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
            dominant,
            body,
            span: self.since(start),
        })
    }
}
