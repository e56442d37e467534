//! Writes expressions for people.

use super::store::{Atom, Expr, Expressions};

/// What to call the values and loops in an expression.
pub trait Names {
    /// The name of the value with that id.
    fn value(&self, id: i64) -> String;
    /// The name of the iteration number of the loop with that id.
    fn iteration(&self, id: i64) -> String;
}

impl Expressions {
    /// Such as `max(n, 1) - 1`. `u32(x)` and `i32(x)` wrap around, and `/` rounds down. A value
    /// read with the other signedness is written as itself.
    pub fn display(&self, expr: Expr, names: &dyn Names) -> String {
        let sum = self.sum(expr);
        let alone = sum.as_atom().is_some();
        let mut terms: Vec<(i128, String)> = Vec::new();
        for &(atom, coefficient) in &sum.terms {
            let text = self.display_atom(self.atom(atom), names, alone || coefficient.abs() == 1);
            terms.push((
                coefficient,
                if coefficient.abs() == 1 {
                    text
                } else {
                    format!("{} * {text}", coefficient.abs())
                },
            ));
        }
        if sum.constant != 0 || terms.is_empty() {
            terms.push((sum.constant, sum.constant.abs().to_string()));
        }
        terms.sort_by_key(|term| term.0 < 0);
        let mut text = String::new();
        for (coefficient, term) in terms {
            text += match (text.is_empty(), coefficient < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &term;
        }
        text
    }

    fn display_atom(&self, atom: &Atom, names: &dyn Names, bare: bool) -> String {
        let list = |operands: &[Expr]| {
            let mut operands = operands.to_vec();
            operands.sort_by_key(|&operand| self.as_constant(operand).is_some());
            operands
                .iter()
                .map(|&operand| self.display(operand, names))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match atom {
            Atom::Variable(variable) => names.value(variable.value),
            Atom::Iteration { of, .. } => names.iteration(*of),
            Atom::Wrap { of, width, .. } => match self.as_atom(*of) {
                Some(Atom::Variable(variable)) if variable.width.bits == width.bits => {
                    names.value(variable.value)
                }
                _ => format!(
                    "{}{}({})",
                    if width.signed { 'i' } else { 'u' },
                    width.bits,
                    self.display(*of, names)
                ),
            },
            Atom::Quotient(dividend, divisor) => {
                let text = format!(
                    "{} / {}",
                    self.display_factor(*dividend, names),
                    self.display_factor(*divisor, names)
                );
                if bare { text } else { format!("({text})") }
            }
            Atom::Min(operands) => format!("min({})", list(operands)),
            Atom::Max(operands) => format!("max({})", list(operands)),
            Atom::Product(factors) => {
                let mut factors: Vec<String> = factors
                    .iter()
                    .map(|&factor| self.display_factor(factor, names))
                    .collect();
                factors.sort();
                factors.join(" * ")
            }
        }
    }

    fn display_factor(&self, expr: Expr, names: &dyn Names) -> String {
        match self.as_atom(expr) {
            Some(Atom::Product(_)) | None if self.as_constant(expr).is_none() => {
                format!("({})", self.display(expr, names))
            }
            Some(atom) => self.display_atom(atom, names, false),
            None => self.display(expr, names),
        }
    }
}
