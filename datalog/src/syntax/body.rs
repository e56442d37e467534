//! The grammar of rule bodies and expressions.
//!
//! Few words are reserved: what follows `count`, `max` or `range` tells whether it is an operator,
//! a variable or a relation.

use super::ast::{Aggregate, Atom, Expr, Form, Formula, Literal};
use super::cursor::{Cursor, Parsed};
use super::lexer::Class;
use crate::builtin::{self, Builtin, Comparison};
use crate::error::Fault;

const UNARY_PRECEDENCE: u8 = 10;
const UNBOUNDED: usize = usize::MAX;

/// Each built-in function, with the least and most arguments it takes.
const FUNCTIONS: [(&str, Builtin, usize, usize); 13] = [
    ("gcd", Builtin::Gcd, 2, 2),
    ("modulo", Builtin::Modulo, 2, 2),
    ("autoinc", Builtin::Counter, 0, 0),
    ("min", Builtin::Min, 2, UNBOUNDED),
    ("max", Builtin::Max, 2, UNBOUNDED),
    ("cat", Builtin::Concatenate, 1, UNBOUNDED),
    ("strlen", Builtin::Length, 1, 1),
    ("substr", Builtin::Substring, 3, 3),
    ("ord", Builtin::Ordinal, 1, 1),
    ("to_number", Builtin::ToNumber, 1, 1),
    ("to_unsigned", Builtin::ToUnsigned, 1, 1),
    ("to_float", Builtin::ToFloat, 1, 1),
    ("to_string", Builtin::ToString, 1, 1),
];

fn binary(text: &str) -> Option<(Builtin, u8)> {
    Some(match text {
        "lor" => (Builtin::Or, 1),
        "lxor" => (Builtin::Xor, 2),
        "land" => (Builtin::And, 3),
        "bor" => (Builtin::BitOr, 4),
        "bxor" => (Builtin::BitXor, 5),
        "band" => (Builtin::BitAnd, 6),
        "bshl" => (Builtin::ShiftLeft, 7),
        "bshr" => (Builtin::ShiftRight, 7),
        "bshru" => (Builtin::ShiftRightUnsigned, 7),
        "+" => (Builtin::Add, 8),
        "-" => (Builtin::Subtract, 8),
        "*" => (Builtin::Multiply, 9),
        "/" => (Builtin::Divide, 9),
        "%" => (Builtin::Remainder, 9),
        "^" => (Builtin::Power, 11),
        _ => return None,
    })
}

fn comparison(text: &str) -> Option<Comparison> {
    Some(match text {
        "=" => Comparison::Equal,
        "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        ">=" => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

impl Cursor<'_> {
    pub(super) fn disjunction(&mut self) -> Parsed<Formula> {
        let conjunction =
            |cursor: &mut Self| cursor.separated(",", Self::condition).map(Formula::All);
        self.separated(";", conjunction).map(Formula::Any)
    }

    pub(super) fn atom(&mut self) -> Parsed<Atom> {
        let name = self.qualified_name("a relation's name")?;
        let arguments = self.parenthesised(Self::expression)?;
        Ok(Atom {
            name,
            arguments,
            span: self.since(name),
        })
    }

    /// Whether the parenthesis at this distance is part of an expression, judged by what follows it.
    fn opens_operand(&self, distance: usize) -> bool {
        let after = self.ahead(self.scan(distance + 1, |_| false) + 1).text;
        binary(after).is_some() || comparison(after).is_some() || after == ":"
    }

    fn condition(&mut self) -> Parsed<Formula> {
        self.descend()?;
        self.count_step()?;
        let first = self.peek();
        let formula = if self.eat("!") {
            Formula::Not(Box::new(self.condition()?))
        } else if self.eat("true") {
            Formula::All(Vec::new())
        } else if self.eat("false") {
            Formula::Any(Vec::new())
        } else if first.text == "(" && !self.opens_operand(0) {
            self.advance();
            let inner = self.disjunction()?;
            self.expect(")")?;
            inner
        } else if first.class == Class::Word
            && self.ahead(self.name_length()).text == "("
            && !self.opens_operand(self.name_length())
        {
            Formula::Literal(Literal::Atom(self.atom()?))
        } else {
            let left = self.expression()?;
            let operator =
                comparison(self.peek().text).ok_or_else(|| self.expected("a comparison"))?;
            self.advance();
            Formula::Literal(Literal::Comparison(operator, left, self.expression()?))
        };
        self.depth -= 1;
        Ok(formula)
    }

    fn expression(&mut self) -> Parsed<Expr> {
        self.expression_above(0)
    }

    fn expression_above(&mut self, floor: u8) -> Parsed<Expr> {
        let depth = self.depth;
        self.descend()?;
        let start = self.peek().span;
        let mut left = Expr {
            form: self.operand()?,
            span: self.since(start),
        };
        if matches!(left.form, Form::Variable) && left.span != start {
            // A variable's span is its name, without the parentheses around it.
            left.span = self.tokens[..self.at]
                .iter()
                .rfind(|token| token.class == Class::Word)
                .map_or(start, |name| name.span);
        }
        while let Some((operator, precedence)) =
            binary(self.peek().text).filter(|(_, precedence)| *precedence > floor)
        {
            self.advance();
            self.descend()?;
            let right = self.expression_above(precedence - u8::from(operator == Builtin::Power))?;
            left = Expr {
                form: Form::Builtin(operator, vec![left, right]),
                span: self.since(start),
            };
        }
        self.depth = depth;
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Form> {
        let token = self.peek();
        match (token.class, token.text) {
            (Class::Number, _) => self.number(),
            (Class::Text, _) => self.string().map(Form::Text),
            (_, "-") => self.unary(Builtin::Negate),
            (_, "bnot") => self.unary(Builtin::BitNot),
            (_, "lnot") => self.unary(Builtin::Not),
            (_, "(") => {
                self.advance();
                let inner = self.expression()?;
                self.expect(")")?;
                Ok(inner.form)
            }
            (_, "@") => {
                self.advance();
                Ok(Form::Call(
                    self.name("a functor's name")?,
                    self.parenthesised(Self::expression)?,
                ))
            }
            (_, "@@") => self.aggregate(),
            (_, "count" | "sum" | "min" | "max" | "mean") if self.starts_aggregate() => {
                self.aggregate()
            }
            (_, "[") => Ok(Form::Compound(
                None,
                self.enclosed(["[", "]"], Self::expression)?,
            )),
            (_, "nil") => {
                self.advance();
                Ok(Form::Nil)
            }
            (_, "$") => self.branch(),
            (Class::Word, _) if self.ahead(1).text == "(" => self.function(),
            (Class::Word, name) => {
                self.advance();
                Ok(if name == "_" {
                    Form::Wildcard
                } else {
                    Form::Variable
                })
            }
            _ => Err(self.expected("a value")),
        }
    }

    /// `$Name(...)`, or a lone `$`, which is the older spelling of `autoinc()`.
    fn branch(&mut self) -> Parsed<Form> {
        let dollar = self.advance();
        if self.peek().class != Class::Word || self.peek().span.start != dollar.span.end {
            return Ok(Form::Builtin(Builtin::Counter, Vec::new()));
        }
        let name = self.qualified_name("a branch's name")?;
        let has_fields = self.peek().text == "(";
        let fields = has_fields
            .then(|| self.parenthesised(Self::expression))
            .transpose()?;
        Ok(Form::Compound(Some(name), fields.unwrap_or_default()))
    }

    fn number(&mut self) -> Parsed<Form> {
        let token = self.advance();
        let form = match token.text.strip_suffix('u') {
            Some(digits) => builtin::parse_integer(digits).map(Form::Unsigned),
            None if token.text.contains('.') => token.text.parse().ok().map(Form::Float),
            None => builtin::parse_integer(token.text).map(Form::Integer),
        };
        form.ok_or_else(|| {
            Fault::new(
                token.span,
                format!("`{}` is not a 64-bit number", token.text),
            )
        })
    }

    fn unary(&mut self, operator: Builtin) -> Parsed<Form> {
        self.advance();
        let operand = self.expression_above(UNARY_PRECEDENCE)?;
        Ok(match (operator, &operand.form) {
            (Builtin::Negate, Form::Integer(value)) => Form::Integer(-value),
            (Builtin::Negate, Form::Float(value)) => Form::Float(-value),
            _ => Form::Builtin(operator, vec![operand]),
        })
    }

    fn function(&mut self) -> Parsed<Form> {
        let name = self.advance();
        if name.text == "as" {
            self.expect("(")?;
            let value = self.expression()?;
            self.expect(",")?;
            let type_name = self.qualified_name("a type")?;
            self.expect(")")?;
            return Ok(Form::Cast(Box::new(value), type_name));
        }
        let real = (0..).zip(builtin::REAL_FUNCTIONS);
        let mut functions = (FUNCTIONS.into_iter())
            .chain(real.map(|(at, (name, _))| (name, Builtin::Real(at), 1, 1)));
        let (operator, least, most) = match functions.find(|function| function.0 == name.text) {
            Some((_, operator, least, most)) => (Some(operator), least, most),
            None if name.text == "range" => {
                self.count_step()?;
                (None, 2, 3)
            }
            None => {
                let fault = Fault::new(
                    name.span,
                    format!("`{}` is not a built-in function", name.text),
                );
                return Err(fault.help(format!(
                    "a declared functor is called as `@{}(...)`",
                    name.text
                )));
            }
        };
        let arguments = self.parenthesised(Self::expression)?;
        if !(least..=most).contains(&arguments.len()) {
            let wanted = match most {
                UNBOUNDED => format!("at least {least}"),
                _ if least == most => least.to_string(),
                _ => format!("{least} or {most}"),
            };
            let message = format!(
                "`{}` is given {} arguments, but takes {wanted}",
                name.text,
                arguments.len()
            );
            return Err(Fault::new(self.since(name.span), message));
        }
        Ok(match operator {
            Some(operator) => Form::Builtin(operator, arguments),
            None => Form::Range(arguments),
        })
    }

    fn starts_aggregate(&self) -> bool {
        let has_arguments =
            self.ahead(1).text == "(" && self.ahead(self.scan(2, |text| text == ",")).text == ",";
        let end = self.scan(1, |text| {
            matches!(text, ":" | "," | ";" | "}") || comparison(text).is_some()
        });
        !has_arguments && self.ahead(end).text == ":"
    }

    fn aggregate(&mut self) -> Parsed<Form> {
        self.count_step()?;
        let is_user = self.eat("@@");
        let takes_value = is_user || self.peek().text != "count";
        let name = self.name("a functor's name")?;
        let value = takes_value.then(|| self.expression()).transpose()?;
        // The lexer reads the colon and sign of `:-1` as one token.
        if is_user && self.peek().text == ":-" {
            let token = &mut self.tokens[self.at];
            (token.text, token.span.start) = ("-", token.span.start + 1);
        } else {
            self.expect(":")?;
        }
        let initial = is_user.then(|| self.expression()).transpose()?;
        if is_user {
            self.expect(",")?;
        }
        let body = if self.eat("{") {
            let body = self.disjunction()?;
            self.expect("}")?;
            body
        } else {
            Formula::Literal(Literal::Atom(self.atom()?))
        };
        Ok(Form::Aggregate(Box::new(Aggregate {
            name,
            value,
            initial,
            body,
        })))
    }
}
