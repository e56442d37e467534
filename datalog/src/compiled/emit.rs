//! Writes one clause as Rust: as an Ascent rule if it is recursive, and else as nested loops.
//!
//! Relations are `r0`, `r1`, ... and variables `v0`, `v1`, ..., so no name can be a keyword.

use super::split::Clause;
use crate::Kind;
use crate::builtin::Comparison;
use crate::ir::{self, Action, Aggregate, Atom, Expr, Term, Variable};
use crate::store::Columns;
use std::collections::BTreeMap;

/// What the clauses of a program have in common.
#[derive(Default)]
pub(super) struct Shared {
    /// By finished relation and key columns.
    pub indices: BTreeMap<(usize, Columns), IndexUse>,
    /// The number of the part that is being written.
    pub part: usize,
    pub aggregates: usize,
}

pub(super) struct IndexUse {
    pub number: usize,
    pub keeps_rows: bool,
    pub last_part: usize,
}

/// The items of a body. All but atoms are written alike in Ascent and as openers of Rust blocks.
struct Body<'a> {
    items: Vec<String>,
    /// By variable, the expression for its cell once it is bound.
    cells: Vec<Option<String>>,
    temporaries: usize,
    shared: &'a mut Shared,
}

/// The atoms whose rows Ascent goes through: those that may grow, and what one is paired with.
pub(super) fn ascent_atoms(clause: &Clause) -> impl Iterator<Item = (usize, &Atom)> {
    let steps = clause.body.iter().enumerate();
    steps.filter_map(|(index, step)| match &step.action {
        Action::Join(atom) => ((clause.starts_with_pair && index < 2)
            || clause.growing.contains(&atom.relation))
        .then_some((index, atom)),
        _ => None,
    })
}

/// The clause is a part of the rule with that `index`, which derives `relation`.
pub(super) fn recursive(
    clause: &Clause,
    index: usize,
    relation: usize,
    shared: &mut Shared,
) -> String {
    let body = Body::of(clause, shared);
    format!(
        "{} <-- if run.begin({index}, {relation}), {};",
        body.atom(&clause.head, &|_| false),
        body.items.join(", ")
    )
}

/// The statement that derives all rows of a clause whose body is finished.
pub(super) fn plain(clause: &Clause, shared: &mut Shared) -> String {
    let body = Body::of(clause, shared);
    let row = Vec::from_iter(clause.head.terms.iter().filter_map(|&term| body.cell(term)));
    let relation = clause.head.relation;
    body.around(format!("run.insert({relation}, &[{}]);", row.join(", ")))
}

impl<'a> Body<'a> {
    fn of(clause: &Clause, shared: &'a mut Shared) -> Self {
        let mut body = Self {
            items: Vec::new(),
            cells: vec![None; clause.variables],
            temporaries: 0,
            shared,
        };
        for (index, step) in clause.body.iter().enumerate() {
            let later = &clause.body[index + 1..];
            let live = ir::live(clause.variables, later, &clause.head.terms);
            match ascent_atoms(clause).find(|each| each.0 == index) {
                Some((_, atom)) => body.join(atom, &live),
                None => body.step(&step.action, Some(&live)),
            }
        }
        body
    }

    /// Nests the items as Rust blocks.
    fn around(&self, innermost: String) -> String {
        self.items.iter().rfold(innermost, |rest, item| {
            if item.starts_with("let ") {
                format!("{item}; {rest}")
            } else {
                format!("{item} {{ {rest} }}")
            }
        })
    }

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

    fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("t{}", self.temporaries)
    }

    /// A free variable becomes a wildcard unless it `is_kept`.
    fn atom(&self, atom: &Atom, is_kept: &dyn Fn(Variable) -> bool) -> String {
        let argument = |&term: &Term| match term {
            Term::Variable(variable) if self.cells[variable].is_some() || is_kept(variable) => {
                format!("v{variable}")
            }
            _ => self.cell(term).unwrap_or_else(|| "_".into()),
        };
        let arguments = Vec::from_iter(atom.terms.iter().map(argument));
        format!("r{}({})", atom.relation, arguments.join(", "))
    }

    fn join(&mut self, atom: &Atom, live: &[bool]) {
        let is_kept = |variable| live[variable] || repeats(atom, variable);
        self.items.push(self.atom(atom, &is_kept));
        for variable in atom.variables().filter(|&variable| is_kept(variable)) {
            self.cells[variable].get_or_insert_with(|| format!("*v{variable}"));
        }
    }

    /// Reads a finished relation. With no `live`, as in an aggregate, every match counts.
    fn look_up(&mut self, atom: &Atom, is_absent: bool, live: Option<&[bool]>) {
        let (mut columns, mut key, mut rest) = (0, String::new(), Vec::new());
        for (column, &term) in atom.terms.iter().enumerate() {
            match self.cell(term) {
                Some(cell) => (columns, key) = (columns | 1 << column, key + &cell + ", "),
                None => rest.push(term.variable()),
            }
        }
        let is_kept = |&variable: &Variable| {
            live.is_none_or(|live| live[variable]) || repeats(atom, variable)
        };
        let is_counted = live.is_none() && !rest.is_empty();
        let loops = !is_absent && (is_counted || rest.iter().flatten().any(is_kept));
        let sign = if is_absent { "!" } else { "" };
        if key.is_empty() && !loops {
            return (self.items).push(format!("if {sign}run.has_rows({})", atom.relation));
        }
        let fresh = IndexUse {
            number: self.shared.indices.len(),
            keeps_rows: false,
            last_part: 0,
        };
        let index = (self.shared.indices.entry((atom.relation, columns))).or_insert(fresh);
        (index.keeps_rows, index.last_part) = (index.keeps_rows || loops, self.shared.part);
        let group = match columns.count_ones() {
            length @ ..=3 => format!("run.group_{length}({}, {key})", index.number),
            _ => format!("run.group({}, &[{key}])", index.number),
        };
        if !loops {
            return self.items.push(format!("if {sign}{group}.is_some()"));
        }
        let mut tests = Vec::new();
        let mut name = |variable: Option<Variable>| match variable.filter(is_kept) {
            Some(variable) if self.cells[variable].is_none() => self.bind(variable),
            Some(variable) => {
                let other = self.temporary();
                tests.push(format!("if {other} == v{variable}"));
                other
            }
            None => "_".into(),
        };
        let pattern = Vec::from_iter(rest.into_iter().map(&mut name)).join(", ");
        let rows = if is_counted { "run.gathered" } else { "rows" };
        (self.items).push(format!("for &[{pattern}] in {rows}({group})"));
        self.items.extend(tests);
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
        let temporary = self.temporary();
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

    fn step(&mut self, action: &Action, live: Option<&[bool]>) {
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
            Action::Join(atom) => return self.look_up(atom, false, live),
            Action::Absent(atom) => return self.look_up(atom, true, live),
        };
        self.items.push(item);
    }

    fn aggregate(&mut self, aggregate: &Aggregate) -> String {
        let Aggregate {
            aggregator,
            kind,
            keys,
            ..
        } = aggregate;
        let number = self.shared.aggregates;
        self.shared.aggregates += 1;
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
            temporaries: self.temporaries,
            shared: self.shared,
        };
        aggregate
            .body
            .iter()
            .for_each(|step| inner.step(&step.action, None));
        let value = inner
            .cell(aggregate.value)
            .expect("the folded value is bound");
        let loops = inner.around(format!("group.push(({value}, 1));"));
        format!(
            "run.aggregate({number}, Aggregator::{aggregator:?}, Kind::{kind:?}, {initial}, &[{key}], &|group| {{ {loops} }})"
        )
    }
}

fn repeats(atom: &Atom, variable: Variable) -> bool {
    atom.variables().filter(|&other| other == variable).count() > 1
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
