//! The functors of `functors.dl`, as calls into an [`Expressions`] table.

use crate::copies::Copies;
use loopfacts_datalog::{Cell, Functors};
use loopfacts_facts::expr::{Atom, Expr, Expressions, Interval, Set, Variable, Width};
use loopfacts_facts::plan::Role;
use std::cell::{RefCell, RefMut};

/// The cell of an expression that is too large, or that does not exist.
const UNKNOWN: Cell = -1;
const UNKNOWN_LEVEL: Cell = 1 << 30;

/// The expressions of one run of the rules.
#[derive(Default)]
pub struct Arithmetic {
    table: RefCell<Expressions>,
    pub(crate) copies: RefCell<Copies>,
}

impl Arithmetic {
    /// The table in which the cells of `Expr` columns live.
    pub fn table(&self) -> RefMut<'_, Expressions> {
        self.table.borrow_mut()
    }

    pub(crate) fn take(&self) -> Self {
        Self {
            table: self.table.take().into(),
            copies: self.copies.take().into(),
        }
    }
}

impl Functors for Arithmetic {
    fn find(&self, name: &str) -> Option<usize> {
        FUNCTORS.iter().position(|(known, _)| *known == name)
    }

    fn call(&self, functor: usize, cells: &[Cell]) -> Option<Cell> {
        let call = &mut Call {
            table: &mut self.table.borrow_mut(),
            cells,
        };
        match FUNCTORS[functor].1 {
            Functor::Expression(make) => Some(make(call).map_or(UNKNOWN, |expr| expr.0.into())),
            Functor::Collection(make) => make(call).map(|set| set.0.into()),
            Functor::Test(test) => Some(test(call).unwrap_or(false).into()),
            Functor::Number(measure) => measure(call),
            Functor::Copy(role) => {
                (self.copies.borrow_mut()).name(call.number(0)?, call.number(1)?, role)
            }
        }
    }
}

/// Edited rules can pass any number, so every argument is checked.
struct Call<'a> {
    table: &'a mut Expressions,
    cells: &'a [Cell],
}

impl Call<'_> {
    fn number(&self, at: usize) -> Option<i64> {
        self.cells.get(at).copied()
    }

    fn expr(&self, at: usize) -> Option<Expr> {
        self.table.get(self.number(at)?)
    }

    fn exprs(&self) -> Option<Vec<Expr>> {
        (0..self.cells.len()).map(|at| self.expr(at)).collect()
    }

    /// The values of an aggregate, without its initial value.
    fn group(&self) -> Option<Vec<Expr>> {
        (1..self.cells.len()).map(|at| self.expr(at)).collect()
    }

    fn set(&self, at: usize) -> Option<Set> {
        Some(Set(self.number(at)?.try_into().ok()?))
    }

    fn sets(&self) -> Option<Vec<Set>> {
        (0..self.cells.len()).map(|at| self.set(at)).collect()
    }

    fn small(&self, at: usize) -> Option<u32> {
        self.number(at)?.try_into().ok()
    }

    fn width(&self, at: usize, signed: bool) -> Option<Width> {
        Some(Width {
            bits: self.small(at).filter(|&bits| bits > 0)?,
            signed,
        })
    }

    fn flag(&self, at: usize) -> Option<bool> {
        Some(self.number(at)? != 0)
    }
}

/// By what happens when it gives `None`.
#[derive(Clone, Copy)]
enum Functor {
    /// The result is unknown.
    Expression(fn(&mut Call) -> Option<Expr>),
    /// The rule does not fire.
    Collection(fn(&mut Call) -> Option<Set>),
    /// The result is 0.
    Test(fn(&mut Call) -> Option<bool>),
    /// The rule does not fire.
    Number(fn(&mut Call) -> Option<i64>),
    /// The rule does not fire.
    Copy(Role),
}

use Functor::{Collection, Expression, Number, Test};

#[rustfmt::skip]
const FUNCTORS: &[(&str, Functor)] = &[
    ("constant", Expression(|c| c.table.constant(c.number(0)?.into()))),
    ("power_of_two", Expression(power_of_two)),
    ("variable", Expression(variable)),
    ("iteration", Expression(|c| c.table.iteration(c.number(0)?, c.small(1)?))),
    ("between", Expression(between)),
    ("unknown", Expression(|_| None)),
    ("is_known", Test(|c| Some(c.expr(0).is_some()))),
    ("otherwise", Expression(|c| c.expr(0).or_else(|| c.expr(1)))),

    ("add", Expression(|c| c.table.add(c.expr(0)?, c.expr(1)?))),
    ("subtract", Expression(|c| c.table.subtract(c.expr(0)?, c.expr(1)?))),
    ("multiply", Expression(|c| c.table.multiply(c.expr(0)?, c.expr(1)?))),
    ("plus", Expression(|c| c.table.affine(c.expr(0)?, 1, c.number(1)?.into()))),
    ("times", Expression(|c| c.table.affine(c.expr(0)?, c.number(1)?.into(), 0))),
    ("quotient", Expression(|c| c.table.quotient(c.expr(0)?, c.expr(1)?))),
    ("truncated_quotient", Expression(|c| c.table.truncated_quotient(c.expr(0)?, c.expr(1)?))),
    ("cofactor", Expression(|c| c.table.cofactor(c.expr(0)?, c.expr(1)?))),
    ("common_factor", Expression(|c| c.table.common_factor(&c.exprs()?))),
    ("min", Expression(|c| c.table.min(&c.exprs()?))),
    ("max", Expression(|c| c.table.max(&c.exprs()?))),
    ("least", Expression(|c| c.table.min(&c.group()?))),
    ("greatest", Expression(|c| c.table.max(&c.group()?))),
    ("not", Expression(|c| c.table.negation(c.expr(0)?))),
    ("masked", Expression(masked)),

    ("signed", Expression(|c| c.table.wrap(c.expr(0)?, c.width(1, true)?))),
    ("unsigned", Expression(|c| c.table.wrap(c.expr(0)?, c.width(1, false)?))),
    ("as_signed", Expression(|c| c.table.reinterpret(c.expr(0)?, c.width(1, true)?))),
    ("as_unsigned", Expression(|c| c.table.reinterpret(c.expr(0)?, c.width(1, false)?))),
    ("residue", Expression(|c| c.table.residue(c.expr(0)?, c.width(1, true)?.bits))),
    ("without_wraps", Expression(|c| c.table.without_wraps(c.expr(0)?, c.small(1)?))),
    ("fits", Expression(|c| c.table.fits(c.expr(0)?, c.width(1, c.flag(2)?)?))),

    ("number_of", Number(|c| c.table.as_constant(c.expr(0)?)?.try_into().ok())),
    ("is_constant", Test(|c| Some(c.table.as_constant(c.expr(0)?).is_some()))),
    ("constant_term", Number(|c| c.table.constant_term(c.expr(0)?).try_into().ok())),
    ("level", Number(|c| Some(c.expr(0).map_or(UNKNOWN_LEVEL, |expr| c.table.level(expr).into())))),
    ("wrap_level", Number(|c| Some(c.expr(0).map_or(UNKNOWN_LEVEL, |expr| c.table.wrap_level(expr).map_or(-1, i64::from))))),
    ("stride", Number(|c| c.table.stride(c.expr(0)?, c.small(1)?).try_into().ok())),
    ("position", Number(|c| Some(loopfacts_facts::Thing::split(c.number(0)?).1.0.into()))),
    ("mention_count", Number(|c| Some(c.expr(0).map_or(0, |expr| c.table.mentions(expr).len() as i64)))),
    ("mention", Number(|c| c.table.mentions(c.expr(0)?).get(c.small(1)? as usize).copied())),
    ("term_count", Number(|c| Some(c.expr(0).and_then(|expr| c.table.terms(expr)).map_or(0, |terms| terms.1.len() as i64)))),
    ("term", Expression(|c| Some(c.table.terms(c.expr(0)?)?.1.get(c.small(1)? as usize)?.0))),
    ("is_linear", Test(|c| Some(c.table.is_linear(c.expr(0)?, c.expr(1)?)))),
    ("carrier", Expression(|c| c.table.carrier(c.expr(0)?, c.expr(1)?))),
    ("primitive", Expression(|c| c.table.primitive(c.expr(0)?))),
    ("long_quotient", Expression(|c| c.table.long_quotient(c.expr(0)?, c.expr(1)?))),
    ("remainder", Expression(|c| c.table.remainder(c.expr(0)?, c.expr(1)?))),
    ("fits_recipe", Test(|c| Some(c.table.fits_recipe(c.expr(0)?)))),

    ("substitute", Expression(|c| c.table.substitute(c.expr(0)?, c.expr(1)?, c.expr(2)?))),
    ("no_bindings", Collection(|c| Some(c.table.set(&[])))),
    ("binding", Collection(|c| Some(c.table.set(&c.exprs().unwrap_or_default())))),
    ("bindings", Collection(|c| c.table.merge_bindings(&c.sets()?))),
    ("rewrite", Expression(|c| c.table.rewrite(c.expr(0)?, c.set(1)?))),

    ("nothing_known", Collection(|c| Some(c.table.set(&[])))),
    ("knowing", Collection(|c| Some(c.table.set(c.expr(0).as_slice())))),
    ("known", Collection(|c| c.table.merge_conditions(&c.sets()?))),
    ("holds", Test(|c| c.table.holds(c.expr(0)?, c.set(1)?))),
    ("simplify", Expression(|c| c.table.simplify(c.expr(0)?, c.set(1)?))),
    ("simplify_condition", Expression(|c| c.table.simplify_condition(c.expr(0)?, c.set(1)?))),

    ("start", Expression(|c| Some(c.table.as_recurrence(c.expr(0)?, c.expr(1)?)?.0))),
    ("step", Expression(|c| Some(c.table.as_recurrence(c.expr(0)?, c.expr(1)?)?.1))),
    ("wrapped_step", Expression(wrapped_step)),
    ("unwrapped", Expression(|c| c.table.unwrap_counters(c.expr(0)?, c.expr(1)?))),
    ("never_wraps", Expression(|c| c.table.never_wraps(c.expr(0)?, c.expr(1)?, c.expr(2)?))),
    ("bound", Expression(|c| c.table.bound(c.expr(0)?, c.expr(1)?, c.expr(2)?, c.flag(3)?))),
    ("linear", Expression(|c| c.table.linear(c.expr(0)?, c.expr(1)?))),
    ("linear_length", Expression(|c| c.table.linear_length(c.expr(0)?, c.expr(1)?))),
    ("holding_length", Expression(|c| c.table.holding_length(c.expr(0)?, c.expr(1)?))),
    ("nonzero_length", Expression(|c| c.table.nonzero_length(c.expr(0)?, c.width(1, false)?.bits, c.expr(2)?))),
    ("first_zero", Expression(|c| c.table.first_zero(c.expr(0)?, c.number(1)?.into(), c.small(2)?))),
    ("reaches_zero", Expression(|c| c.table.reaches_zero(c.expr(0)?, c.number(1)?.into()))),

    ("fallback_copy", Functor::Copy(Role::Fallback)),
    ("first_copy", Functor::Copy(Role::First)),
    ("last_copy", Functor::Copy(Role::Last)),
];

fn power_of_two(call: &mut Call) -> Option<Expr> {
    let exponent = call
        .table
        .as_constant(call.expr(0)?)
        .filter(|exponent| (0..120).contains(exponent))?;
    call.table.constant(1 << exponent)
}

fn variable(call: &mut Call) -> Option<Expr> {
    let width = call.width(1, call.flag(2)?)?;
    call.table.variable(Variable {
        value: call.number(0)?,
        width,
        level: call.small(3)?,
        range: width.range(),
    })
}

fn between(call: &mut Call) -> Option<Expr> {
    let &Atom::Variable(variable) = call.table.as_atom(call.expr(0)?)? else {
        return None;
    };
    let (low, high) = (
        call.table.range(call.expr(1)?).low,
        call.table.range(call.expr(2)?).high,
    );
    call.table.variable(Variable {
        range: variable.range.narrowed(Interval { low, high }),
        ..variable
    })
}

fn masked(call: &mut Call) -> Option<Expr> {
    let mask = call
        .table
        .as_constant(call.expr(1)?)
        .filter(|&mask| mask > 0)?;
    let (low, high) = (mask.trailing_zeros(), mask.ilog2() + 1);
    if mask.count_ones() != high - low {
        return None;
    }
    let kept = call.table.wrap(
        call.expr(0)?,
        Width {
            bits: high,
            signed: false,
        },
    )?;
    let unit = call.table.constant(1 << low)?;
    let units = call.table.quotient(kept, unit)?;
    call.table.multiply(units, unit)
}

fn wrapped_step(call: &mut Call) -> Option<Expr> {
    let &Atom::Wrap { of, .. } = call.table.as_atom(call.expr(0)?)? else {
        return None;
    };
    Some(call.table.as_recurrence(of, call.expr(1)?)?.1)
}
