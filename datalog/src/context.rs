//! What a running rule needs besides rows: symbols, functors and the built-in operators.

use crate::builtin::{self, Aggregator, Builtin, Comparison};
use crate::ir::Expr;
use crate::{Cell, Kind, Program, RunError, Symbols};
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::{cell::RefCell, rc::Rc};

/// Implements the functors that a program declares. A call must give the same result each time.
pub trait Functors {
    /// The number that [`call`](Self::call) knows this functor by.
    fn find(&self, name: &str) -> Option<usize>;

    /// `None` keeps the rule from firing. As an aggregator, a functor gets the initial value and
    /// then all the values of one group.
    fn call(&self, functor: usize, arguments: &[Cell]) -> Option<Cell>;

    /// A functor that gives a symbol may give it as text, and is then not called for a cell.
    fn text(&self, _functor: usize, _arguments: &[Cell]) -> Option<String> {
        None
    }
}

/// For programs that call no functor.
pub struct NoFunctors;

impl Functors for NoFunctors {
    fn find(&self, _: &str) -> Option<usize> {
        None
    }

    fn call(&self, _: usize, _: &[Cell]) -> Option<Cell> {
        None
    }
}

pub(crate) type Cells = SmallVec<[Cell; 4]>;

/// What `match` makes of a pattern.
pub(crate) fn whole_match(pattern: &str) -> Result<Regex, regex_lite::Error> {
    // Alone first, or `a)(b` would pass.
    Regex::new(pattern)?;
    Regex::new(&format!("^(?:{pattern})$"))
}

/// Rules ask about the same few texts again and again, so it remembers some of its answers.
struct Pattern(Regex, FxHashMap<Cell, bool>);

const MOST_REMEMBERED: usize = 4096;

pub struct Context {
    pub(crate) symbols: RefCell<Symbols>,
    /// The total length of the strings that rules have built.
    pub(crate) built_bytes: std::cell::Cell<u64>,
    /// A concatenation that would take `built_bytes` past this is counted, but not made.
    pub(crate) most_built_bytes: u64,
    counter: std::cell::Cell<Cell>,
    functors: Rc<dyn Functors>,
    /// By declared functor, its number in `functors`.
    numbers: Vec<Option<usize>>,
    /// By declared functor, whether it gives a symbol.
    gives_text: Vec<bool>,
    patterns: RefCell<FxHashMap<Cell, Option<Pattern>>>,
}

impl Context {
    /// Takes the symbols only on success; the caller puts them back after the run.
    pub(crate) fn new(
        program: &Program,
        symbols: &mut Symbols,
        functors: Rc<dyn Functors>,
    ) -> Result<Self, RunError> {
        let numbers = Self::link(program, &*functors)?;
        Ok(Self {
            functors,
            numbers,
            gives_text: (program
                .functors
                .iter()
                .map(|it| it.result.kind == Kind::Symbol))
            .collect(),
            ..Self::without_functors(std::mem::take(symbols))
        })
    }

    /// For a program that [links](Self::link) with [`NoFunctors`].
    pub(crate) fn without_functors(symbols: Symbols) -> Self {
        Self {
            symbols: RefCell::new(symbols),
            functors: Rc::new(NoFunctors),
            numbers: Vec::new(),
            gives_text: Vec::new(),
            built_bytes: 0.into(),
            counter: 0.into(),
            most_built_bytes: u64::MAX,
            patterns: RefCell::default(),
        }
    }

    /// By declared functor, its number in `functors`.
    pub(crate) fn link(
        program: &Program,
        functors: &dyn Functors,
    ) -> Result<Vec<Option<usize>>, RunError> {
        let numbers = (program.functors.iter()).map(|functor| match functors.find(&functor.name) {
            None if functor.is_used => Err(RunError::MissingFunctor {
                name: functor.name.clone(),
                declared: functor.location.clone(),
            }),
            number => Ok(number),
        });
        numbers.collect()
    }

    #[inline(always)]
    pub(crate) fn evaluate(&self, expr: &Expr, variables: &[Cell]) -> Option<Cell> {
        match expr {
            Expr::Variable(variable) => Some(variables[*variable]),
            Expr::Constant(cell) => Some(*cell),
            _ => self.compute(expr, variables),
        }
    }

    fn compute(&self, expr: &Expr, variables: &[Cell]) -> Option<Cell> {
        match expr {
            Expr::Builtin(operator, kind, operands) => match &operands[..] {
                [left, right] => {
                    let left = self.evaluate(left, variables)?;
                    self.apply(*operator, *kind, &[left, self.evaluate(right, variables)?])
                }
                _ => self.apply(*operator, *kind, &self.evaluate_all(operands, variables)?),
            },
            Expr::Call(functor, arguments) => {
                self.call(*functor, &self.evaluate_all(arguments, variables)?)
            }
            Expr::Variable(_) | Expr::Constant(_) => unreachable!("`evaluate` takes those"),
        }
    }

    pub(crate) fn evaluate_all(&self, exprs: &[Expr], variables: &[Cell]) -> Option<Cells> {
        exprs
            .iter()
            .map(|expr| self.evaluate(expr, variables))
            .collect()
    }

    pub fn call(&self, functor: usize, arguments: &[Cell]) -> Option<Cell> {
        let number = self.numbers[functor]?;
        match self.gives_text[functor].then(|| self.functors.text(number, arguments)) {
            Some(Some(text)) => Some(self.symbols.borrow_mut().intern(&text)),
            _ => self.functors.call(number, arguments),
        }
    }

    pub fn apply(&self, operator: Builtin, kind: Kind, operands: &[Cell]) -> Option<Cell> {
        let first = match operator {
            Builtin::Counter => return Some(self.counter.replace(self.counter.get() + 1)),
            Builtin::Pack(shape) => {
                return Some(self.symbols.borrow_mut().records.pack(shape, operands));
            }
            Builtin::SameHalves => {
                let (left, right) = operands.split_at(operands.len() / 2);
                return Some((left == right).into());
            }
            _ => operands[0],
        };
        let symbols = self.symbols.borrow();
        let convert = |to| match kind {
            Kind::Symbol => builtin::parse_leading_number(to, symbols.text(first)?),
            _ => Some(builtin::convert(kind, to, first)),
        };
        let order = |left: &Cell, right: &Cell| symbols.compare(kind, *left, *right);
        let text = match operator {
            Builtin::Min => return operands.iter().copied().min_by(order),
            Builtin::Max => return operands.iter().copied().max_by(order),
            Builtin::Field(shape, position) => {
                return symbols.records.field(first, shape, position);
            }
            Builtin::Ordinal => return Some(first),
            Builtin::Length => return Some(symbols.text(first)?.len() as Cell),
            Builtin::ToNumber => return convert(Kind::Number),
            Builtin::ToUnsigned => return convert(Kind::Unsigned),
            Builtin::ToFloat => return convert(Kind::Float),
            Builtin::ToString if kind == Kind::Float => format!("{:.6}", builtin::float(first)),
            Builtin::ToString => symbols.format(kind, first),
            Builtin::Concatenate | Builtin::Add if kind == Kind::Symbol => {
                let parts = operands.iter().map(|&cell| symbols.text(cell));
                let length: usize = parts.clone().flatten().map(str::len).sum();
                let built = self.built_bytes.get().saturating_add(length as u64);
                if built > self.most_built_bytes {
                    self.built_bytes.set(built);
                    return None;
                }
                parts.collect::<Option<String>>()?
            }
            Builtin::Substring => {
                // As in Soufflé, a negative start is past the end and a negative length has no end.
                let [start, length] =
                    [1, 2].map(|at| usize::try_from(operands[at]).unwrap_or(usize::MAX));
                let rest = symbols
                    .text(first)?
                    .as_bytes()
                    .get(start..)
                    .unwrap_or_default();
                String::from_utf8_lossy(&rest[..length.min(rest.len())]).into_owned()
            }
            _ => return builtin::arithmetic(operator, kind, first, operands[operands.len() - 1]),
        };
        drop(symbols);
        self.built_bytes.update(|bytes| bytes + text.len() as u64);
        Some(self.symbols.borrow_mut().intern(&text))
    }

    pub fn test(&self, comparison: Comparison, kind: Kind, left: Cell, right: Cell) -> bool {
        let symbols = self.symbols.borrow();
        let order = || symbols.compare(kind, left, right);
        let contains = || Some(symbols.text(right)?.contains(symbols.text(left)?));
        // A pattern that is not a regular expression passes neither `match` nor `!match`.
        let matches = || {
            let compile = || {
                Some(Pattern(
                    whole_match(symbols.text(left)?).ok()?,
                    FxHashMap::default(),
                ))
            };
            let mut patterns = self.patterns.borrow_mut();
            let Pattern(regex, answers) = patterns.entry(left).or_insert_with(compile).as_mut()?;
            if answers.len() >= MOST_REMEMBERED {
                answers.clear();
            }
            let text = symbols.text(right)?;
            Some(*answers.entry(right).or_insert_with(|| regex.is_match(text)))
        };
        match comparison {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => order().is_lt(),
            Comparison::LessOrEqual => order().is_le(),
            Comparison::Greater => order().is_gt(),
            Comparison::GreaterOrEqual => order().is_ge(),
            Comparison::Matches => matches() == Some(true),
            Comparison::NotMatches => matches() == Some(false),
            Comparison::Contains => contains() == Some(true),
            Comparison::NotContains => contains() == Some(false),
        }
    }

    /// Folds one group, given as values and how often each occurs.
    pub(crate) fn fold(
        &self,
        aggregator: Aggregator,
        kind: Kind,
        initial: Cell,
        group: &mut [(Cell, i64)],
    ) -> Option<Cell> {
        let count = group
            .iter()
            .fold(0, |count: i64, (_, times)| count.wrapping_add(*times));
        if kind == Kind::Float || matches!(aggregator, Aggregator::User(_)) {
            // Rounding must not depend on the order in which an engine found the rows.
            group.sort_unstable();
        }
        let distinct = group.iter().map(|(value, _)| *value);
        let all = group
            .iter()
            .flat_map(|&(value, times)| std::iter::repeat_n(value, times as usize));
        let float_sum = || {
            all.clone()
                .map(|value| builtin::float(builtin::convert(kind, Kind::Float, value)))
                .sum::<f64>()
        };
        let order = |left: &Cell, right: &Cell| self.symbols.borrow().compare(kind, *left, *right);
        match aggregator {
            Aggregator::Count => Some(count),
            Aggregator::Sum if kind == Kind::Float => Some(builtin::float_cell(float_sum())),
            Aggregator::Sum => Some(group.iter().fold(0, |sum: Cell, (value, times)| {
                sum.wrapping_add(value.wrapping_mul(*times))
            })),
            Aggregator::Min => distinct.min_by(order),
            Aggregator::Max => distinct.max_by(order),
            Aggregator::Mean => {
                (count > 0).then(|| builtin::float_cell(float_sum() / count as f64))
            }
            Aggregator::User(functor) => self.call(
                functor,
                &std::iter::once(initial).chain(all).collect::<Cells>(),
            ),
        }
    }
}
