//! Chooses the order of a rule's steps, from the sizes of the relations that it reads.
//!
//! The estimates are those of a relational database: values are spread evenly, columns are
//! independent, and the values of a narrow column are among those of a wider one.

use crate::Kind;
use crate::builtin::{Builtin, Comparison};
use crate::ir::{Action, Atom, Expr, Step, Term, Variable};

/// A set of columns, one bit each.
pub(crate) type Columns = u64;

/// Estimates are rough, so the written order stays unless another is this many times cheaper.
const MARGIN: f64 = 1.5;
/// The share of bindings that pass a filter.
const FILTER_SHARE: f64 = 0.7;
const RANGE_LENGTH: f64 = 10.0;
/// In rows read: one call, aggregate or new string.
const COSTLY_STEP: f64 = 10.0;
/// In rows read: weighing one atom as the next.
const SEARCH_STEP: f64 = 10.0;
const MOST_SEARCH: f64 = 1e7;

pub(crate) trait Sizes {
    fn rows(&self, relation: usize) -> f64;
    /// How many different values a column holds.
    fn values(&self, relation: usize, column: usize) -> f64;
    /// The work that this run would be charged for an index.
    fn index_cost(&self, relation: usize, columns: Columns) -> f64;
}

/// A body to order.
pub(crate) struct Body<'a> {
    pub steps: &'a [Step],
    /// By variable, whether it has a value from the start.
    pub bound: &'a [bool],
    /// The step that reads only the rows of the last round, and how many those are.
    pub delta: Option<(usize, f64)>,
    /// How many times it will run.
    pub runs: f64,
}

/// Some or all of a body's steps.
#[derive(Clone)]
pub(crate) struct Order {
    /// Each step's index, and the bindings expected after it.
    pub steps: Vec<(usize, f64)>,
    /// In rows read.
    pub cost: f64,
    rows: f64,
    is_placed: Vec<bool>,
    /// By variable, how many values it ranges over; 0 while it is unbound.
    values: Vec<f64>,
}

struct Search<'a> {
    body: &'a Body<'a>,
    sizes: &'a dyn Sizes,
    /// By variable, whether only its range or aggregate may bind it.
    is_result: Vec<bool>,
    effort: f64,
}

/// The sides of a step that says two values are equal.
fn equality(action: &Action) -> Option<[Side<'_>; 2]> {
    let side = |expr| match expr {
        &Expr::Variable(variable) => Side::Variable(variable),
        _ => Side::Value(expr),
    };
    match action {
        Action::Let(variable, value) => Some([Side::Variable(*variable), side(value)]),
        Action::Test(Comparison::Equal, _, left, right) => Some([side(left), side(right)]),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Side<'a> {
    Variable(Variable),
    Value(&'a Expr),
}

impl Side<'_> {
    fn expr(self) -> Expr {
        match self {
            Side::Variable(variable) => Expr::Variable(variable),
            Side::Value(expr) => expr.clone(),
        }
    }
}

/// A step as it runs once `bound` have values: an equality either gives a value or tests one.
pub(crate) fn oriented(action: &Action, bound: &[bool]) -> Option<Action> {
    Some(match equality(action)? {
        [Side::Variable(free), value] | [value, Side::Variable(free)] if !bound[free] => {
            Action::Let(free, value.expr())
        }
        [left, right] => Action::Test(Comparison::Equal, Kind::Number, left.expr(), right.expr()),
    })
}

fn is_costly(action: &Action) -> bool {
    let mut is_costly = matches!(action, Action::Range(..) | Action::Aggregate(_));
    action.visit_exprs(&mut |expr| {
        is_costly |= expr.needs_context() && !matches!(expr, Expr::Builtin(Builtin::Field(..), ..))
    });
    is_costly
}

/// An order that suits relations of any size: it avoids cross products, and filters early.
#[cfg(feature = "dataflow")]
pub(crate) fn without_sizes(steps: &[Step], mut bound: Vec<bool>) -> Vec<Step> {
    struct Alike;
    impl Sizes for Alike {
        fn rows(&self, _: usize) -> f64 {
            1e6
        }
        fn values(&self, _: usize, _: usize) -> f64 {
            1e5
        }
        fn index_cost(&self, _: usize, _: Columns) -> f64 {
            0.0
        }
    }
    let body = Body {
        steps,
        bound: &bound,
        delta: None,
        runs: 1.0,
    };
    let order = body.order(&Alike);
    let place = |(index, _): (usize, f64)| {
        let Step { action, span } = &steps[index];
        let action = oriented(action, &bound).unwrap_or_else(|| action.clone());
        action.bind(&mut bound);
        Step {
            action,
            span: *span,
        }
    };
    order.steps.into_iter().map(place).collect()
}

impl Body<'_> {
    /// Tries the written order, and then a greedy one from each atom, for no longer than the best
    /// so far would run.
    pub fn order(&self, sizes: &dyn Sizes) -> Order {
        let mut search = Search {
            body: self,
            sizes,
            is_result: vec![false; self.bound.len()],
            effort: 0.0,
        };
        for step in self.steps {
            if matches!(step.action, Action::Range(..) | Action::Aggregate(_)) {
                step.action.bind(&mut search.is_result);
            }
        }
        let mut start = Order {
            steps: Vec::with_capacity(self.steps.len()),
            cost: 0.0,
            rows: self.runs,
            is_placed: vec![false; self.steps.len()],
            values: Vec::from_iter(self.bound.iter().map(|&is| f64::from(u8::from(is)))),
        };
        search.settle(&mut start);
        let mut best = start.clone();
        let mut atoms = Vec::from_iter(search.open_atoms(&start).map(|(step, _)| step));
        atoms.iter().for_each(|&step| search.join(&mut best, step));
        if atoms.len() < 2 {
            return best;
        }
        let first_cost = |&step: &usize| search.estimate(&start, step).0;
        atoms.sort_by(|left, right| first_cost(left).total_cmp(&first_cost(right)));
        let mut to_beat = best.cost / MARGIN;
        for first in atoms {
            if search.effort >= to_beat.min(MOST_SEARCH) {
                break;
            }
            if let Some(order) = search.greedy(start.clone(), first, to_beat) {
                (to_beat, best) = (order.cost, order);
            }
        }
        best
    }
}

impl Search<'_> {
    fn open_atoms<'s>(&'s self, order: &'s Order) -> impl Iterator<Item = (usize, &'s Atom)> {
        let steps = self.body.steps.iter().enumerate();
        steps.filter_map(|(index, step)| match &step.action {
            Action::Join(atom) if !order.is_placed[index] => Some((index, atom)),
            _ => None,
        })
    }

    fn atom(&self, step: usize) -> &Atom {
        match &self.body.steps[step].action {
            Action::Join(atom) => atom,
            _ => unreachable!("only atoms are joined"),
        }
    }

    fn greedy(&mut self, mut order: Order, first: usize, to_beat: f64) -> Option<Order> {
        let mut next = Some(first);
        while let Some(step) = next {
            self.join(&mut order, step);
            if order.cost >= to_beat {
                return None;
            }
            self.effort += SEARCH_STEP * self.open_atoms(&order).count() as f64;
            let weigh = |(step, _)| {
                let (cost, rows) = self.estimate(&order, step);
                (step, cost + rows)
            };
            let cheapest = (self.open_atoms(&order).map(weigh)).min_by(|a, b| a.1.total_cmp(&b.1));
            next = cheapest.map(|(step, _)| step);
        }
        Some(order)
    }

    /// The cost of joining an atom next, and the bindings after that.
    fn estimate(&self, order: &Order, step: usize) -> (f64, f64) {
        let atom = self.atom(step);
        let all = self.sizes.rows(atom.relation);
        let delta = (self.body.delta).and_then(|(at, rows)| (at == step).then_some(rows));
        let read = delta.unwrap_or(all);
        let (mut columns, mut keys, mut present): (Columns, f64, f64) = (0, 1.0, 1.0);
        for (column, term) in atom.terms.iter().enumerate() {
            let asked = match *term {
                Term::Variable(variable) if order.values[variable] > 0.0 => order.values[variable],
                Term::Constant(_) => 1.0,
                _ => continue,
            };
            let held = self.sizes.values(atom.relation, column);
            columns |= Columns::unbounded_shl(1, column as u32);
            keys *= held;
            present = present.min(held / asked);
        }
        // More keys could be asked for than there are rows, though columns are seldom so independent.
        if keys > all {
            present *= FILTER_SHARE;
        }
        let rows = (order.rows * present * read / keys.min(all).max(1.0)).min(f64::MAX);
        let finding = match columns {
            0 => 0.0,
            _ if delta.is_some() && order.rows <= 1.0 => read,
            _ => self.sizes.index_cost(atom.relation, columns),
        };
        (finding + order.rows + rows, rows)
    }

    fn join(&self, order: &mut Order, step: usize) {
        let ((cost, rows), atom) = (self.estimate(order, step), self.atom(step));
        for (column, term) in atom.terms.iter().enumerate() {
            if let Term::Variable(variable) = *term {
                let held = self.sizes.values(atom.relation, column).max(1.0);
                let values = &mut order.values[variable];
                *values = if *values > 0.0 {
                    values.min(held)
                } else {
                    held
                };
            }
        }
        order.place(step, cost, rows);
        self.settle(order);
    }

    /// Places the steps other than atoms that can run now. A costly one waits for the atoms that
    /// are written before it, unless it gives one of them a key.
    fn settle(&self, order: &mut Order) {
        let mut from = 0;
        while let Some((index, target)) =
            (from..self.body.steps.len()).find_map(|index| Some((index, self.ready(order, index)?)))
        {
            let action = &self.body.steps[index].action;
            let each = if is_costly(action) { COSTLY_STEP } else { 1.0 };
            let (mut values, mut rows) = (1.0_f64, order.rows);
            action.visit_inputs(&mut |variable| values = values.max(order.values[variable]));
            match (action, target) {
                (Action::Range(..), _) => (values, rows) = (RANGE_LENGTH, rows * RANGE_LENGTH),
                (_, None) => rows *= FILTER_SHARE,
                _ => {}
            }
            order.place(index, order.rows * each, rows.min(f64::MAX));
            from = index;
            if let Some(variable) = target {
                (order.values[variable], from) = (values, 0);
            }
        }
    }

    /// If a step can run now, the variable that it binds.
    fn ready(&self, order: &Order, index: usize) -> Option<Option<Variable>> {
        let action = &self.body.steps[index].action;
        if order.is_placed[index] || matches!(action, Action::Join(_)) {
            return None;
        }
        let mut unbound = 0;
        action.visit_inputs(&mut |variable| unbound += usize::from(order.values[variable] == 0.0));
        let target = match (action, equality(action)) {
            (Action::Range(variable, ..), _) => Some(*variable),
            (Action::Aggregate(aggregate), _) => Some(aggregate.result),
            (_, Some(sides)) => {
                if let Action::Let(variable, _) = action {
                    unbound += usize::from(order.values[*variable] == 0.0);
                }
                let free = sides.into_iter().find_map(|side| match side {
                    Side::Variable(free) if order.values[free] == 0.0 && !self.is_result[free] => {
                        Some(free)
                    }
                    _ => None,
                });
                unbound -= usize::from(free.is_some());
                free
            }
            _ => None,
        };
        if unbound > 0 {
            return None;
        }
        let earlier = || self.open_atoms(order).take_while(|(step, _)| *step < index);
        let is_key = |free| earlier().any(|(_, atom)| atom.terms.contains(&Term::Variable(free)));
        (!is_costly(action) || earlier().next().is_none() || target.is_some_and(is_key))
            .then_some(target)
    }
}

impl Order {
    fn place(&mut self, step: usize, cost: f64, rows: f64) {
        self.steps.push((step, rows));
        self.is_placed[step] = true;
        (self.cost, self.rows) = (self.cost + cost, rows);
    }
}
