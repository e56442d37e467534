//! Writes one clause as an Ascent rule.
//!
//! Relations are `r0`, `r1`, ... and variables `v0`, `v1`, ..., so no name can be a keyword.

use super::split::Clause;
use crate::Kind;
use crate::builtin::Comparison;
use crate::ir::{self, Action, Aggregate, Atom, Expr, Step, Term, Variable};

/// The items of a body: Ascent's, or inside an aggregate the openers of nested Rust blocks.
struct Body<'a> {
    items: Vec<String>,
    /// By variable, the expression for its cell once it is bound.
    cells: Vec<Option<String>>,
    /// Numbers temporaries and aggregates across the program.
    counter: &'a mut usize,
}

/// The clause is a part of the rule with that `index`, which derives `relation`.
pub(super) fn rule(clause: &Clause, index: usize, relation: usize, counter: &mut usize) -> String {
    let mut body = Body {
        items: vec![format!("if run.begin({index}, {relation})")],
        cells: vec![None; clause.variables],
        counter,
    };
    for (index, step) in clause.body.iter().enumerate() {
        match &step.action {
            Action::Join(atom) => {
                let is_paired = clause.starts_with_pair && index < 2;
                let live = ir::live(
                    clause.variables,
                    &clause.body[index + 1..],
                    &clause.head.terms,
                );
                body.join(
                    atom,
                    &live,
                    is_paired || clause.growing.contains(&atom.relation),
                );
                if !is_paired
                    && matches!(
                        clause.body.get(index + 1).map(|next| &next.action),
                        Some(Action::Join(_))
                    )
                {
                    // Keeps Ascent from compiling two adjacent atoms in both orders.
                    body.items.push("if true".into());
                }
            }
            Action::Absent(atom) => body.items.push(format!("!{}", body.atom(atom, &|_| false))),
            action => {
                // Aggregates read the stores directly; this makes Ascent complete them first.
                ir::visit_atoms(std::slice::from_ref(step), &mut |atom, _, _| {
                    let wildcards = vec!["_"; atom.terms.len()].join(", ");
                    body.items.push(format!(
                        "agg () = after() in r{}({wildcards})",
                        atom.relation
                    ));
                });
                body.compute(action);
            }
        }
    }
    format!(
        "{} <-- {};",
        body.atom(&clause.head, &|_| false),
        body.items.join(", ")
    )
}

impl Body<'_> {
    fn cell(&self, term: Term) -> Option<String> {
        match term {
            Term::Variable(variable) => self.cells[variable].clone(),
            Term::Constant(cell) => Some(format!("{cell}_i64")),
            Term::Any => None,
        }
    }

    fn bind(&mut self, variable: Variable) -> String {
        self.cells[variable].insert(format!("v{variable}")).clone()
    }

    fn number(&mut self) -> usize {
        *self.counter += 1;
        *self.counter
    }

    /// A free variable becomes a wildcard unless it `is_kept`.
    fn atom(&self, atom: &Atom, is_kept: &dyn Fn(Variable) -> bool) -> String {
        let argument = |&term: &Term| match term {
            Term::Variable(variable) if self.cells[variable].is_some() || is_kept(variable) => {
                format!("v{variable}")
            }
            _ => self.cell(term).unwrap_or_else(|| "_".into()),
        };
        format!(
            "r{}({})",
            atom.relation,
            atom.terms
                .iter()
                .map(argument)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn join(&mut self, atom: &Atom, live: &[bool], must_loop: bool) {
        let is_kept = |variable| {
            live[variable] || atom.variables().filter(|&other| other == variable).count() > 1
        };
        let found: Vec<Variable> = atom
            .variables()
            .filter(|&variable| self.cells[variable].is_none() && is_kept(variable))
            .collect();
        let is_lookup = atom.terms.iter().all(|&term| self.cell(term).is_some());
        let text = self.atom(atom, &is_kept);
        // An atom that binds nothing needs one match, however many there are.
        self.items
            .push(if must_loop || is_lookup || !found.is_empty() {
                text
            } else {
                format!("agg () = exists() in {text}")
            });
        found
            .into_iter()
            .for_each(|variable| self.cells[variable] = Some(format!("*v{variable}")));
    }

    fn value(&mut self, expr: &Expr) -> String {
        let call = match expr {
            Expr::Variable(variable) => {
                return self.cells[*variable].clone().expect("steps are ordered");
            }
            Expr::Constant(cell) => return format!("{cell}_i64"),
            Expr::Builtin(operator, kind, operands) => {
                format!(
                    "run.apply(Builtin::{operator:?}, Kind::{kind:?}, &[{}])",
                    self.values(operands)
                )
            }
            Expr::Call(functor, arguments) => {
                format!("run.call({functor}, &[{}])", self.values(arguments))
            }
        };
        let temporary = format!("t{}", self.number());
        self.items
            .push(format!("if let Some({temporary}) = {call}"));
        temporary
    }

    fn values(&mut self, exprs: &[Expr]) -> String {
        exprs
            .iter()
            .map(|expr| self.value(expr))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// A step that is written alike in Ascent and in Rust.
    fn compute(&mut self, action: &Action) {
        let item = match action {
            Action::Let(variable, value) => {
                let value = self.value(value);
                format!("let {} = {value}", self.bind(*variable))
            }
            Action::Test(comparison, kind, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                match operator(*comparison, *kind) {
                    Some(operator) => format!("if {left} {operator} {right}"),
                    None => format!(
                        "if run.test(Comparison::{comparison:?}, Kind::{kind:?}, {left}, {right})"
                    ),
                }
            }
            Action::Range(variable, kind, bounds) => {
                let bounds = self.values(bounds);
                format!(
                    "for {} in range(Kind::{kind:?}, &[{bounds}])",
                    self.bind(*variable)
                )
            }
            Action::Aggregate(aggregate) => {
                let call = self.aggregate(aggregate);
                format!("if let Some({}) = {call}", self.bind(aggregate.result))
            }
            Action::Join(_) | Action::Absent(_) => unreachable!("atoms are written by the caller"),
        };
        self.items.push(item);
    }

    /// Ascent aggregates over one atom only, so a body is written as plain loops.
    fn aggregate(&mut self, aggregate: &Aggregate) -> String {
        let Aggregate {
            aggregator,
            kind,
            keys,
            ..
        } = aggregate;
        let number = self.number();
        let initial = self
            .cell(aggregate.initial)
            .expect("the initial value is bound");
        let key = self.values(&keys.iter().copied().map(Expr::Variable).collect::<Vec<_>>());
        let cells = (0..self.cells.len()).map(|variable| {
            self.cells[variable]
                .clone()
                .filter(|_| keys.contains(&variable))
        });
        let mut inner = Body {
            items: Vec::new(),
            cells: cells.collect(),
            counter: self.counter,
        };
        aggregate.body.iter().for_each(|step| inner.nested(step));
        let value = inner
            .cell(aggregate.value)
            .expect("the folded value is bound");
        let loops =
            inner
                .items
                .iter()
                .rev()
                .fold(format!("group.push(({value}, 1));"), |rest, item| {
                    if item.starts_with("let ") {
                        format!("{item}; {rest}")
                    } else {
                        format!("{item} {{ {rest} }}")
                    }
                });
        format!(
            "run.aggregate({number}, Aggregator::{aggregator:?}, Kind::{kind:?}, {initial}, &[{key}], &|group| {{ {loops} }})"
        )
    }

    fn nested(&mut self, step: &Step) {
        let (Action::Join(atom) | Action::Absent(atom)) = &step.action else {
            return self.compute(&step.action);
        };
        let (mut columns, mut key, mut rest) = (0_u64, Vec::new(), Vec::new());
        for (column, &term) in atom.terms.iter().enumerate() {
            match self.cell(term) {
                Some(cell) => {
                    columns |= 1 << column;
                    key.push(cell);
                }
                None => rest.push(term),
            }
        }
        let rows = format!(
            "run.matching::<{}>({}, {columns}, &[{}])",
            rest.len(),
            atom.relation,
            key.join(", ")
        );
        if matches!(step.action, Action::Absent(_)) {
            return self.items.push(format!("if {rows}.next().is_none()"));
        }
        let row = format!("t{}", self.number());
        self.items.push(format!("for {row} in {rows}"));
        for (position, variable) in rest
            .iter()
            .enumerate()
            .filter_map(|(position, term)| Some((position, term.variable()?)))
        {
            let item = match self.cells[variable].clone() {
                Some(cell) => format!("if {cell} == {row}[{position}]"),
                None => format!("let {} = {row}[{position}]", self.bind(variable)),
            };
            self.items.push(item);
        }
    }
}

/// The Rust operator that compares such cells, if there is one.
fn operator(comparison: Comparison, kind: Kind) -> Option<&'static str> {
    Some(match (comparison, kind) {
        (Comparison::Equal, _) => "==",
        (Comparison::NotEqual, _) => "!=",
        (Comparison::Less, Kind::Number) => "<",
        (Comparison::LessOrEqual, Kind::Number) => "<=",
        (Comparison::Greater, Kind::Number) => ">",
        (Comparison::GreaterOrEqual, Kind::Number) => ">=",
        _ => return None,
    })
}
