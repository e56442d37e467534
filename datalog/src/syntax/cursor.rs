//! A position among tokens, with the moves that the grammar is written in.

use super::lexer::{self, Class, Token};
use crate::error::Fault;
use crate::source::Span;

/// Bounds the depth of the syntax tree, and so the recursion of every later pass.
const MAX_DEPTH: usize = 200;

/// Bounds the steps of a rule, which take more than linear time to order and to plan.
const MAX_STEPS: usize = 1000;

pub(super) type Parsed<T> = Result<T, Fault>;

pub(super) struct Cursor<'a> {
    pub tokens: Vec<Token<'a>>,
    pub at: usize,
    pub depth: usize,
    /// The conditions, ranges and aggregates of this item so far.
    pub steps: usize,
    /// Those of the items that were skipped.
    pub faults: Vec<Fault>,
}

impl<'a> Cursor<'a> {
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.class != Class::End);
        token
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at - 1].span)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    pub fn expected(&self, what: &str) -> Fault {
        let token = self.peek();
        let found = if token.class == Class::End {
            "the end of the file".into()
        } else {
            format!("`{}`", token.text)
        };
        Fault::new(token.span, format!("expected {what}, found {found}"))
    }

    pub fn name(&mut self, what: &str) -> Parsed<Span> {
        if self.peek().class == Class::Word {
            Ok(self.advance().span)
        } else {
            Err(self.expected(what))
        }
    }

    /// Whether the token at this distance is the dot in a name such as `graph.edge`.
    fn is_qualifying(&self, distance: usize) -> bool {
        let [before, dot, after] = [distance - 1, distance, distance + 1].map(|at| self.ahead(at));
        (before.class, dot.text, after.class) == (Class::Word, ".", Class::Word)
            && before.span.end + 1 == after.span.start
    }

    /// How many tokens the name here has.
    pub fn name_length(&self) -> usize {
        let dots = (1..).step_by(2).take_while(|&at| self.is_qualifying(at));
        1 + 2 * dots.count()
    }

    pub fn qualified_name(&mut self, what: &str) -> Parsed<Span> {
        let (length, first) = (self.name_length(), self.name(what)?);
        self.at += length - 1;
        Ok(self.since(first))
    }

    pub fn string(&mut self) -> Parsed<String> {
        if self.peek().class == Class::Text {
            Ok(lexer::unquote(self.advance().text))
        } else {
            Err(self.expected("a string"))
        }
    }

    pub fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        loop {
            items.push(item(self)?);
            if !self.eat(separator) {
                return Ok(items);
            }
        }
    }

    pub fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.enclosed(["(", ")"], item)
    }

    pub fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let items = if self.peek().text == close {
            Vec::new()
        } else {
            self.separated(",", item)?
        };
        if self.eat(close) {
            Ok(items)
        } else {
            Err(self.expected(&format!("`,` or `{close}`")))
        }
    }

    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            Err(Fault::new(self.peek().span, "this is nested too deeply"))
        } else {
            Ok(())
        }
    }

    pub fn count_step(&mut self) -> Parsed<()> {
        self.steps += 1;
        if self.steps <= MAX_STEPS {
            return Ok(());
        }
        let message = format!("this rule has more than {MAX_STEPS} conditions");
        Err(Fault::new(self.peek().span, message)
            .help("move some of them to a relation of their own"))
    }

    /// The distance to the first token from `from` on that is outside parentheses and passes
    /// `stop`, or that closes a parenthesis opened earlier, or ends the rule.
    pub fn scan(&self, from: usize, stop: impl Fn(&str) -> bool) -> usize {
        let mut depth = 0;
        for distance in from.. {
            match self.ahead(distance).text {
                "." if self.is_qualifying(distance) => {}
                "" | "." => return distance,
                "(" | "[" => depth += 1,
                ")" | "]" if depth > 0 => depth -= 1,
                text if depth == 0 && (text == ")" || stop(text)) => return distance,
                _ => {}
            }
        }
        unreachable!("the last token has no text")
    }
}
