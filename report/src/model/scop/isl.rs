//! Writes a SCoP's expressions in the notation of isl, the integer set library.

use super::model::Model;
use super::records::{Parameter, Scalar};
use loopfacts_datalog::Cell;
use loopfacts_facts::expr::{Atom, Expr, Expressions, Interval, Names, Width};
use rustc_hash::FxHashMap;

/// isl reads these without regard to case.
const KEYWORDS: [&str; 18] = [
    "and", "ceil", "ceild", "exists", "false", "floor", "floord", "implies", "infinity", "infty",
    "max", "min", "mod", "nan", "not", "or", "rat", "true",
];

/// Arithmetic of this many bits or more is assumed not to wrap around.
const WIDE: u32 = 32;

pub(super) struct Notation<'a> {
    model: Model<'a>,
    /// By identifier, the highest number that has been put after it.
    taken: FxHashMap<String, usize>,
    /// The identifier of each parameter, array and loop.
    ids: FxHashMap<Named, String>,
    pub parameters: Vec<Parameter>,
    /// By identifier, the values that a parameter can take.
    ranges: FxHashMap<String, Interval>,
    pub scalars: Vec<Scalar>,
    /// The loops whose iteration numbers may be used.
    scope: Vec<Cell>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Thing(Cell),
    Array(Cell),
    Formula(Expr),
    Scalar { value: Cell, is_incoming: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Number,
    /// In a condition, a minimum or a maximum.
    Compared,
}

/// The body of a set or map.
pub(super) fn constrained(tuples: &str, constraints: &[String]) -> String {
    match constraints {
        [] => tuples.to_owned(),
        _ => format!("{tuples} : {}", constraints.join(" and ")),
    }
}

pub(super) fn is_identifier_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Notation<'a> {
    pub fn new(model: Model<'a>) -> Self {
        let mut notation = Self {
            model,
            taken: FxHashMap::default(),
            ids: FxHashMap::default(),
            parameters: Vec::new(),
            ranges: FxHashMap::default(),
            scalars: Vec::new(),
            scope: Vec::new(),
        };
        let names = model.names;
        for thing in model
            .rows
            .scop_parameter
            .column([model.scop], |row| row.parameter)
        {
            let is_loop =
                (model.subject.names.index).has(loopfacts_facts::Relation::LoopHeader, thing);
            notation.parameter(
                Named::Thing(thing),
                if is_loop {
                    names.iteration(thing)
                } else {
                    names.value(thing)
                },
            );
        }
        for &id in model.loops {
            let name = notation.fresh(&model.subject.names.iteration(id));
            notation.ids.insert(Named::Thing(id), name);
        }
        notation
    }

    /// An identifier like `name` that is safe and not yet in use.
    pub fn fresh(&mut self, name: &str) -> String {
        let words = name
            .split(|c| !is_identifier_part(c))
            .filter(|word| !word.is_empty());
        let mut stem = Vec::from_iter(words).join("_");
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic())
            || KEYWORDS.contains(&&*stem.to_lowercase())
        {
            stem.insert(0, 'v');
        }
        let mut id = stem.clone();
        while self.taken.contains_key(&id) {
            let repeats = self.taken.entry(stem.clone()).or_default();
            *repeats += 1;
            id = format!("{stem}_{repeats}");
        }
        self.taken.insert(id.clone(), 1);
        id
    }

    fn parameter(&mut self, named: Named, name: String) -> String {
        if !self.ids.contains_key(&named) {
            let id = self.fresh(&name);
            self.ids.insert(named, id.clone());
            self.parameters.push(Parameter { name, id });
        }
        self.ids[&named].clone()
    }

    /// The parameter that an atom is.
    fn bounded_parameter(&mut self, named: Named, name: String, range: Interval) -> String {
        let id = self.parameter(named, name);
        let known = self.ranges.entry(id.clone()).or_insert(range);
        (known.low, known.high) = (known.low.min(range.low), known.high.max(range.high));
        id
    }

    /// The body of the set of the parameters' values. Call it after all else is written.
    pub fn context(&mut self, conditions: &[Cell]) -> String {
        self.scope.clear();
        let written = conditions.iter().filter_map(|&each| self.condition(each));
        let convex = written.filter(|&(_, pieces)| pieces == 1);
        let mut known = Vec::from_iter(convex.map(|(text, _)| text));
        known.sort();
        known.dedup();
        let bounds = self.parameters.iter().filter_map(|Parameter { id, .. }| {
            let Interval { low, high } = *self.ranges.get(id)?;
            match (low > -i128::MAX, high < i128::MAX) {
                (true, true) => Some(format!("{low} <= {id} <= {high}")),
                (true, false) => Some(format!("{low} <= {id}")),
                (false, true) => Some(format!("{id} <= {high}")),
                (false, false) => None,
            }
        });
        match Vec::from_iter(bounds.chain(known)).join(" and ") {
            all if all.is_empty() => ":".into(),
            all => format!(": {all}"),
        }
    }

    pub fn scalar(&mut self, value: Cell, is_incoming: bool) -> String {
        let named = Named::Scalar { value, is_incoming };
        if !self.ids.contains_key(&named) {
            let role = if is_incoming { " (incoming)" } else { "" };
            let name = self.model.names.value(value) + role;
            let id = self.fresh(&name);
            self.ids.insert(named, id.clone());
            self.scalars.push(Scalar { name, id });
        }
        self.ids[&named].clone()
    }

    pub fn array(&mut self, base: Cell) -> String {
        if !self.ids.contains_key(&Named::Array(base)) {
            let id = self.fresh(&self.model.names.value(base));
            self.ids.insert(Named::Array(base), id);
        }
        self.ids[&Named::Array(base)].clone()
    }

    pub fn iterator(&self, of: Cell) -> String {
        self.ids[&Named::Thing(of)].clone()
    }

    /// Makes the loops around `block` the scope, and gives their iterators.
    pub fn enter(&mut self, block: Cell) -> Vec<String> {
        self.scope = self.model.loops_around(block);
        self.scope.iter().map(|&id| self.iterator(id)).collect()
    }

    pub fn with_parameters(&self, body: &str) -> String {
        let ids: Vec<&str> = self
            .parameters
            .iter()
            .map(|each| each.id.as_str())
            .collect();
        format!("[{}] -> {{ {body} }}", ids.join(", "))
    }

    /// The body of an access's map, and whether it is exact. What cannot be written is left free.
    pub fn access(
        &mut self,
        tuple: &str,
        base: Cell,
        subscripts: &[Option<Cell>],
        elements: Cell,
    ) -> (String, bool) {
        let mut indexes: Vec<Option<String>> =
            subscripts.iter().map(|&each| self.value(each?)).collect();
        let (elements, mut constraints) = (self.value(elements), Vec::new());
        let exact = elements.is_some() && indexes.iter().all(Option::is_some);
        if let Some(last) = indexes
            .last_mut()
            .filter(|_| elements.as_deref() != Some("1"))
        {
            let element = self.fresh("e");
            if let Some(first) = last.replace(element.clone()) {
                constraints.push(format!("{element} >= {first}"));
                constraints
                    .extend(elements.map(|count| format!("{element} < {first} + ({count})")));
            }
        }
        let indexes: Vec<String> = indexes
            .into_iter()
            .map(|each| each.unwrap_or_else(|| self.fresh("e")))
            .collect();
        let tuples = format!("{tuple} -> {}[{}]", self.array(base), indexes.join(", "));
        (constrained(&tuples, &constraints), exact)
    }

    /// None if it is not affine in the scope.
    pub fn value(&mut self, cell: Cell) -> Option<String> {
        let table = &mut *self.model.subject.analysis.arithmetic.table();
        let expr = table.get(cell)?;
        self.sum(table, expr, Use::Number)
    }

    /// As a constraint, with the number of convex pieces that it may take.
    pub fn condition(&mut self, cell: Cell) -> Option<(String, usize)> {
        let table = &mut *self.model.subject.analysis.arithmetic.table();
        let expr = table.get(cell)?;
        self.constraint(table, expr)
    }

    fn constraint(&mut self, table: &mut Expressions, expr: Expr) -> Option<(String, usize)> {
        let (parts, is_and) = match table.as_atom(expr) {
            Some(Atom::Min(parts)) => (parts.clone(), true),
            Some(Atom::Max(parts)) => (parts.clone(), false),
            _ => return Some((format!("0 <= {}", self.sum(table, expr, Use::Compared)?), 1)),
        };
        let parts = parts.iter().map(|&part| self.constraint(table, part));
        let (texts, pieces): (Vec<String>, Vec<usize>) = parts.collect::<Option<_>>()?;
        Some(match is_and {
            true => (
                format!("({})", texts.join(" and ")),
                pieces.into_iter().fold(1, usize::saturating_mul),
            ),
            false => (
                format!("({})", texts.join(" or ")),
                pieces.into_iter().fold(0, usize::saturating_add),
            ),
        })
    }

    fn sum(&mut self, table: &mut Expressions, expr: Expr, used: Use) -> Option<String> {
        let expr = without_wide_wraps(table, expr, used)?;
        let (constant, atoms) = table.terms(expr)?;
        let mut terms = Vec::new();
        for (atom, factor) in atoms {
            let text = self.atom(table, atom)?;
            terms.push((
                factor < 0,
                if factor.abs() == 1 {
                    text
                } else {
                    format!("{} * {text}", factor.abs())
                },
            ));
        }
        if constant != 0 || terms.is_empty() {
            terms.push((constant < 0, constant.abs().to_string()));
        }
        terms.sort_by_key(|(is_negative, _)| *is_negative);
        let signed = terms
            .into_iter()
            .enumerate()
            .map(
                |(position, (is_negative, term))| match (position, is_negative) {
                    (0, false) => term,
                    (0, true) => format!("-{term}"),
                    (_, false) => format!(" + {term}"),
                    (_, true) => format!(" - {term}"),
                },
            );
        Some(signed.collect())
    }

    fn operands(&mut self, table: &mut Expressions, atom: &Atom) -> Option<String> {
        let texts = atom
            .operands()
            .into_iter()
            .map(|each| self.sum(table, each, Use::Compared));
        Some(texts.collect::<Option<Vec<_>>>()?.join(", "))
    }

    fn atom(&mut self, table: &mut Expressions, expr: Expr) -> Option<String> {
        let (model, names, range) = (self.model, self.model.names, table.range(expr));
        let atom = table.as_atom(expr)?.clone();
        match atom {
            Atom::Variable(variable) => Some(self.bounded_parameter(
                Named::Thing(variable.value),
                names.value(variable.value),
                range,
            )),
            Atom::Iteration { of, .. } if self.scope.contains(&of) => Some(self.iterator(of)),
            // After a loop, its iteration number is that of its last iteration.
            Atom::Iteration { of, .. } if model.has_loop(of) => {
                let count = table.get(model.backedge_count(of)?)?;
                (!table.mentions(count).contains(&of)).then_some(())?;
                Some(format!("({})", self.sum(table, count, Use::Number)?))
            }
            Atom::Iteration { of, .. } => {
                Some(self.bounded_parameter(Named::Thing(of), names.iteration(of), range))
            }
            Atom::Min(_) => Some(format!("min({})", self.operands(table, &atom)?)),
            Atom::Max(_) => Some(format!("max({})", self.operands(table, &atom)?)),
            Atom::Wrap { width, .. } => Some(wrapped(&self.operands(table, &atom)?, width)),
            Atom::Quotient(dividend, divisor)
                if table.as_constant(divisor).is_some_and(|by| by > 0) =>
            {
                Some(format!(
                    "floor(({}) / {})",
                    self.sum(table, dividend, Use::Number)?,
                    table.as_constant(divisor)?
                ))
            }
            _ if table
                .mentions(expr)
                .iter()
                .any(|&thing| model.has_loop(thing)) =>
            {
                None
            }
            _ => Some(self.bounded_parameter(
                Named::Formula(expr),
                table.display(expr, names),
                range,
            )),
        }
    }
}

fn wrapped(text: &str, width: Width) -> String {
    let modulus = 1u128 << width.bits;
    match width.signed {
        true => format!(
            "((({text} + {half}) mod {modulus}) - {half})",
            half = modulus / 2
        ),
        false => format!("(({text}) mod {modulus})"),
    }
}

/// Replaces the wide wrap-arounds among the terms of `expr` by what they wrap. An unsigned
/// difference that is compared stays: that is how a compiler writes `low <= x && x < high`.
fn without_wide_wraps(table: &mut Expressions, expr: Expr, used: Use) -> Option<Expr> {
    let (constant, terms) = table.terms(expr)?;
    let mut sum = table.constant(constant)?;
    for (mut term, factor) in terms {
        if let Some(&Atom::Wrap { of, width, .. }) = table.as_atom(term) {
            let (offset, parts) = table.terms(of)?;
            let subtracts = offset < 0 || parts.iter().any(|&(_, factor)| factor < 0);
            let is_meant = used == Use::Compared && subtracts && !width.signed && width.bits <= 64;
            if width.bits >= WIDE && !is_meant {
                term = without_wide_wraps(table, of, used)?;
            }
        }
        sum = table.add_scaled(sum, term, factor)?;
    }
    Some(sum)
}
