//! Checks every operation against plain evaluation, on seeded random expressions.

use super::*;
use crate::plan::{Operation, Recipe};

const BYTE: Width = Width {
    bits: 8,
    signed: true,
};
const LOOP: i64 = 9;

/// Three variables, of which the last changes in the loop, and the iteration number.
type Point = [i128; 4];

fn evaluate(table: &mut Expressions, expr: Expr, point: Point) -> i128 {
    let (constant, terms) = table.terms(expr).unwrap();
    let values = terms.into_iter().map(|(atom, coefficient)| {
        let atom = table.as_atom(atom).unwrap().clone();
        let operands: Vec<i128> = atom
            .operands()
            .iter()
            .map(|&operand| evaluate(table, operand, point))
            .collect();
        coefficient
            * match atom {
                Atom::Variable(variable) => point[variable.value as usize],
                Atom::Iteration { .. } => point[3],
                Atom::Wrap { width, .. } => wrapped(operands[0], width),
                Atom::Quotient(..) => operands[0].div_euclid(operands[1]),
                Atom::Min(_) => operands.into_iter().min().unwrap(),
                Atom::Max(_) => operands.into_iter().max().unwrap(),
                Atom::Product(_) => operands.into_iter().product(),
            }
    });
    constant + values.sum::<i128>()
}

fn wrapped(value: i128, width: Width) -> i128 {
    let spare = 128 - width.bits;
    if width.signed {
        value << spare >> spare
    } else {
        ((value as u128) << spare >> spare) as i128
    }
}

type Meaning = Box<dyn Fn(Point) -> i128>;

struct Generator {
    table: Expressions,
    random: fastrand::Rng,
}

impl Generator {
    fn new(seed: u64) -> Self {
        Generator {
            table: Expressions::default(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    fn point(&mut self) -> Point {
        let mut byte = || match self.random.u8(..3) {
            0 => self
                .random
                .choice([-128, -127, -1, 0, 1, 126, 127])
                .unwrap(),
            _ => self.random.i128(-128..128),
        };
        [byte(), byte(), byte(), self.random.i128(0..300)]
    }

    fn expression(&mut self, depth: u32) -> Option<(Expr, Meaning)> {
        if depth == 0 {
            let (which, number) = (self.random.usize(..5), self.random.i128(-9..9));
            let variable = Variable {
                value: which as i64,
                width: BYTE,
                level: (which == 2).into(),
                range: BYTE.range(),
            };
            return Some(match which {
                0..3 => (
                    self.table.variable(variable)?,
                    Box::new(move |point| point[which]),
                ),
                3 => (self.table.iteration(LOOP, 1)?, Box::new(|point| point[3])),
                _ => (self.table.constant(number)?, Box::new(move |_| number)),
            });
        }
        let shallower = self.random.u32(..depth);
        let ((a, x), (b, y)) = (self.expression(depth - 1)?, self.expression(shallower)?);
        let width = Width {
            bits: self.random.choice([1, 3, 8, 8, 16, 64])?,
            signed: self.random.bool(),
        };
        let by = self.random.i128(1..7);
        let (table, choice) = (&mut self.table, self.random.u8(..9));
        let divisor = table.constant(by)?;
        Some(match choice {
            0 => (table.add(a, b)?, Box::new(move |at| x(at) + y(at))),
            1 => (table.subtract(a, b)?, Box::new(move |at| x(at) - y(at))),
            2 if width.bits < 64 && table.range(a).high.max(table.range(b).high) < 1 << 40 => {
                (table.multiply(a, b)?, Box::new(move |at| x(at) * y(at)))
            }
            3 => (table.min(&[a, b])?, Box::new(move |at| x(at).min(y(at)))),
            4 => (table.max(&[a, b])?, Box::new(move |at| x(at).max(y(at)))),
            5 => (
                table.quotient(a, divisor)?,
                Box::new(move |at| x(at).div_euclid(by)),
            ),
            6 => (table.affine(a, by, 0)?, Box::new(move |at| x(at) * by)),
            _ => (
                table.wrap(a, width)?,
                Box::new(move |at| wrapped(x(at), width)),
            ),
        })
    }
}

/// Runs `check` on many expressions, and wants it to say that a fair share tested something.
fn for_expressions(check: impl Fn(&mut Generator, Expr, &Meaning) -> Option<()>) {
    let tested = (0..3000).filter_map(|seed| {
        let mut generator = Generator::new(seed);
        let (expr, meaning) = generator.expression(1 + seed as u32 % 4)?;
        check(&mut generator, expr, &meaning)
    });
    assert!(tested.count() > 600);
}

#[test]
fn normal_forms_keep_their_value_and_range() {
    for_expressions(|generator, expr, meaning| {
        let negation = generator.table.negation(expr)?;
        for _ in 0..20 {
            let (point, range) = (generator.point(), generator.table.range(expr));
            assert_eq!(evaluate(&mut generator.table, expr, point), meaning(point));
            assert_eq!(
                evaluate(&mut generator.table, negation, point) >= 0,
                meaning(point) < 0
            );
            assert!((range.low..=range.high).contains(&meaning(point)));
        }
        Some(())
    });
}

#[test]
fn proofs_and_simplifications_hold_wherever_the_conditions_do() {
    for_expressions(|generator, expr, meaning| {
        let ((a, a_value), (b, b_value)) = (generator.expression(1)?, generator.expression(2)?);
        let table = &mut generator.table;
        let known = table.set(&[a, b]);
        let known = table.merge_conditions(&[known])?;
        let (holds, simple) = (table.holds(expr, known)?, table.simplify(expr, known)?);
        let condition = table.simplify_condition(expr, known)?;
        for _ in 0..60 {
            let point = generator.point();
            if a_value(point) >= 0 && b_value(point) >= 0 {
                assert!(!holds || meaning(point) >= 0);
                assert_eq!(
                    evaluate(&mut generator.table, simple, point),
                    meaning(point)
                );
                assert_eq!(
                    evaluate(&mut generator.table, condition, point) >= 0,
                    meaning(point) >= 0
                );
            }
        }
        Some(())
    });
}

#[test]
fn bounds_hold_in_every_iteration_unless_a_counter_wraps() {
    for_expressions(|generator, expr, meaning| {
        let iterations = generator.random.i128(1..40);
        let table = &mut generator.table;
        let (iteration, last) = (table.iteration(LOOP, 1)?, table.constant(iterations - 1)?);
        let (plain, safe) = (
            table.unwrap_counters(expr, iteration)?,
            table.never_wraps(expr, iteration, last)?,
        );
        let (low, high) = (
            table.bound(plain, iteration, last, false)?,
            table.bound(plain, iteration, last, true)?,
        );
        assert_eq!([low, high, safe].map(|expr| table.level(expr)), [0; 3]);
        let outside = generator.point();
        let [low, high, safe] =
            [low, high, safe].map(|expr| evaluate(&mut generator.table, expr, outside));
        (safe >= 0).then(|| {
            for k in 0..iterations {
                let value = meaning([outside[0], outside[1], generator.point()[2], k]);
                assert!((low..=high).contains(&value));
            }
        })
    });
}

#[test]
fn first_zero_is_the_first_for_every_byte_and_step() {
    let mut table = Expressions::default();
    let start = table
        .variable(Variable {
            value: 0,
            width: BYTE,
            level: 0,
            range: BYTE.range(),
        })
        .unwrap();
    for step in (-128..128).filter(|&step| step != 0) {
        let (count, exists) = (
            table.first_zero(start, step, 8).unwrap(),
            table.reaches_zero(start, step).unwrap(),
        );
        for value in -128..128 {
            let [count, exists] =
                [count, exists].map(|expr| evaluate(&mut table, expr, [value, 0, 0, 0]));
            assert_eq!(
                (exists >= 0).then_some(count),
                (0..256).find(|k| (value + step * k) % 256 == 0)
            );
        }
    }
}

fn cook(recipe: &Recipe, point: Point) -> Option<i64> {
    recipe.evaluate(|operation| match operation {
        Operation::Read { value, .. } => point[value.0 as usize] as i64,
        _ => point[3] as i64,
    })
}

#[test]
fn recipes_are_exact_or_fail() {
    for_expressions(|generator, expr, meaning| {
        let point = generator.point();
        let mut builder = RecipeBuilder::new(&mut generator.table);
        builder.require(expr)?;
        let passes = cook(&builder.finish(), point).is_some();
        assert!(!passes || meaning(point) >= 0);
        let value = cook(
            &RecipeBuilder::new(&mut generator.table).finish_with(expr)?,
            point,
        )?;
        assert_eq!(i128::from(value), meaning(point));
        passes.then_some(())
    });
}
