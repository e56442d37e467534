//! The built-in operators, and their arithmetic on cells. Nothing here panics: integers wrap,
//! and an operation with no result gives `None`.

use crate::{Cell, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Gcd,
    Modulo,
    Negate,
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    And,
    Or,
    Xor,
    Not,
    Min,
    Max,
    Concatenate,
    Length,
    Substring,
    Ordinal,
    ToNumber,
    ToUnsigned,
    ToFloat,
    ToString,
    /// One of [`REAL_FUNCTIONS`], by index.
    Real(u8),
    /// `autoinc()`.
    Counter,
    /// Makes a record with this constructor.
    Pack(u32),
    /// The field at a position, of a record with this constructor.
    Field(u32, u32),
    /// 1 if the first half of the operands is the same as the second, and else 0.
    SameHalves,
}

type RealFunction = (&'static str, fn(f64) -> f64);

/// For an integer, the result is rounded towards zero.
pub(crate) const REAL_FUNCTIONS: [RealFunction; 15] = [
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("asin", f64::asin),
    ("acos", f64::acos),
    ("atan", f64::atan),
    ("sinh", f64::sinh),
    ("cosh", f64::cosh),
    ("tanh", f64::tanh),
    ("asinh", f64::asinh),
    ("acosh", f64::acosh),
    ("atanh", f64::atanh),
    ("log", f64::ln),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Matches,
    NotMatches,
    Contains,
    NotContains,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aggregator {
    Count,
    Sum,
    Min,
    Max,
    Mean,
    /// A declared functor, by index.
    User(usize),
}

impl Comparison {
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::Matches => Self::NotMatches,
            Self::NotMatches => Self::Matches,
            Self::Contains => Self::NotContains,
            Self::NotContains => Self::Contains,
        }
    }
}

pub(crate) fn float(cell: Cell) -> f64 {
    f64::from_bits(cell as u64)
}

/// Gives zero and NaN one bit pattern each, so that equal floats are equal cells.
pub(crate) fn float_cell(value: f64) -> Cell {
    (if value.is_nan() {
        f64::NAN
    } else {
        value + 0.0
    })
    .to_bits() as Cell
}

/// Reads an optional sign and a decimal, `0x` or `0b` integer.
pub(crate) fn parse_integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, digits),
    };
    let magnitude = i128::from(
        u64::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'))?,
    );
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

pub(crate) fn integer_cell(kind: Kind, value: i128) -> Option<Cell> {
    match kind {
        Kind::Number => i64::try_from(value).ok(),
        Kind::Unsigned => u64::try_from(value).ok().map(|value| value as Cell),
        Kind::Float => Some(float_cell(value as f64)),
        Kind::Symbol | Kind::Record(_) => None,
    }
}

pub(crate) fn parse_number(kind: Kind, text: &str) -> Option<Cell> {
    match kind {
        Kind::Float => text.trim().parse().ok().map(float_cell),
        _ => integer_cell(kind, parse_integer(text.trim())?),
    }
}

/// The number that `text` starts with, as Soufflé's `to_number` and its like read it.
pub(crate) fn parse_leading_number(kind: Kind, text: &str) -> Option<Cell> {
    let text = text.trim_start();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let after_digits =
        |text, radix| str::trim_start_matches(text, move |c: char| c.is_digit(radix));
    let rest = match (kind, unsigned.split_at_checked(2)) {
        (Kind::Float, _) if unsigned.starts_with(char::is_alphabetic) => "",
        (Kind::Float, _) => {
            let rest = after_digits(unsigned, 10);
            let rest = (rest.strip_prefix('.')).map_or(rest, |rest| after_digits(rest, 10));
            let exponent = (rest.strip_prefix(['e', 'E']))
                .map(|rest| rest.strip_prefix(['-', '+']).unwrap_or(rest))
                .filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit()));
            exponent.map_or(rest, |digits| after_digits(digits, 10))
        }
        (_, Some(("0x", digits))) => after_digits(digits, 16),
        (_, Some(("0b", digits))) => after_digits(digits, 2),
        _ => after_digits(unsigned, 10),
    };
    parse_number(kind, &text[..text.len() - rest.len()])
}

/// Converts between numeric kinds, as a C cast does.
pub(crate) fn convert(from: Kind, to: Kind, cell: Cell) -> Cell {
    match (from, to) {
        (Kind::Float, Kind::Number) => float(cell) as i64,
        (Kind::Float, Kind::Unsigned) => float(cell) as u64 as Cell,
        (Kind::Number, Kind::Float) => float_cell(cell as f64),
        (Kind::Unsigned, Kind::Float) => float_cell(cell as u64 as f64),
        _ => cell,
    }
}

/// Applies an arithmetic, bit or logical operator. A unary one ignores `right`.
pub(crate) fn arithmetic(operator: Builtin, kind: Kind, left: Cell, right: Cell) -> Option<Cell> {
    if let Builtin::Real(function) = operator {
        let result =
            REAL_FUNCTIONS[usize::from(function)].1(float(convert(kind, Kind::Float, left)));
        let has_value = kind == Kind::Float || result.is_finite();
        return has_value.then(|| convert(Kind::Float, kind, float_cell(result)));
    }
    if kind == Kind::Float {
        return float_arithmetic(operator, float(left), float(right)).map(float_cell);
    }
    let unsigned = kind == Kind::Unsigned;
    Some(match operator {
        Builtin::Add => left.wrapping_add(right),
        Builtin::Subtract => left.wrapping_sub(right),
        Builtin::Multiply => left.wrapping_mul(right),
        Builtin::Divide | Builtin::Remainder if right == 0 => return None,
        Builtin::Divide if unsigned => (left as u64 / right as u64) as Cell,
        Builtin::Divide => left.wrapping_div(right),
        Builtin::Remainder if unsigned => (left as u64 % right as u64) as Cell,
        Builtin::Remainder => left.wrapping_rem(right),
        // A negative power is a fraction, which truncates to 0 unless the base is 1 or -1.
        Builtin::Power if right < 0 && !unsigned => {
            power(Cell::checked_div(1, left)?, right.unsigned_abs())
        }
        Builtin::Power => power(left, right as u64),
        Builtin::Gcd if unsigned => gcd(left as u64, right as u64) as Cell,
        Builtin::Gcd => gcd(left.unsigned_abs(), right.unsigned_abs()) as Cell,
        Builtin::Modulo if right == 0 => left,
        Builtin::Modulo if unsigned => (left as u64 % right as u64) as Cell,
        Builtin::Modulo => left.wrapping_rem_euclid(right),
        Builtin::Negate => left.wrapping_neg(),
        Builtin::BitAnd => left & right,
        Builtin::BitOr => left | right,
        Builtin::BitXor => left ^ right,
        Builtin::BitNot => !left,
        Builtin::ShiftLeft => left.wrapping_shl(right as u32),
        Builtin::ShiftRight if !unsigned => left.wrapping_shr(right as u32),
        Builtin::ShiftRight | Builtin::ShiftRightUnsigned => {
            (left as u64).wrapping_shr(right as u32) as Cell
        }
        Builtin::And => Cell::from(left != 0 && right != 0),
        Builtin::Or => Cell::from(left != 0 || right != 0),
        Builtin::Xor => Cell::from((left != 0) != (right != 0)),
        Builtin::Not => Cell::from(left == 0),
        _ => return None,
    })
}

fn float_arithmetic(operator: Builtin, left: f64, right: f64) -> Option<f64> {
    Some(match operator {
        Builtin::Add => left + right,
        Builtin::Subtract => left - right,
        Builtin::Multiply => left * right,
        Builtin::Divide => left / right,
        Builtin::Power => left.powf(right),
        Builtin::Negate => -left,
        _ => return None,
    })
}

fn gcd(left: u64, right: u64) -> u64 {
    if right == 0 {
        left
    } else {
        gcd(right, left % right)
    }
}

fn power(base: Cell, exponent: u64) -> Cell {
    (0..u64::BITS - exponent.leading_zeros())
        .rev()
        .fold(1, |result: Cell, bit| {
            result
                .wrapping_mul(result)
                .wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
        })
}

/// The values of `range(from, to)` or `range(from, to, step)`. `to` is excluded, the default step
/// is one towards it, and a step of zero gives `from` alone.
pub fn range(kind: Kind, bounds: &[Cell]) -> Box<dyn Iterator<Item = Cell>> {
    if kind == Kind::Float {
        let (from, to) = (float(bounds[0]), float(bounds[1]));
        let step = bounds
            .get(2)
            .map_or(if from <= to { 1.0 } else { -1.0 }, |&step| float(step));
        let values = std::iter::successors(Some(from), move |&at| {
            Some(at + step).filter(|&next| next != at)
        });
        let inside = move |&at: &f64| {
            if step < 0.0 {
                at > to
            } else {
                at < to || (step == 0.0 && at != to)
            }
        };
        return Box::new(values.take_while(inside).map(float_cell));
    }
    let wide = |cell: Cell| {
        if kind == Kind::Unsigned {
            i128::from(cell as u64)
        } else {
            i128::from(cell)
        }
    };
    let (from, to) = (wide(bounds[0]), wide(bounds[1]));
    let step = bounds
        .get(2)
        .map_or(if from <= to { 1 } else { -1 }, |&step| wide(step));
    let values = std::iter::successors(Some(from), move |&at| (step != 0).then_some(at + step));
    let inside = move |&at: &i128| {
        if step < 0 {
            at > to
        } else {
            at < to || (step == 0 && at != to)
        }
    };
    Box::new(values.take_while(inside).map(|at| at as Cell))
}
