//! Puts steps in an order in which they can run.
//!
//! Atoms keep their written order. Constraints and negations run as soon as their variables are
//! bound. Aggregates and ranges, which cost more, run no earlier than they are written. Compiled
//! rules keep this order; the other engines start from it.

use crate::builtin::{Aggregator, Comparison};
use crate::ir::{Action, Expr, Step, Term, Variable};

/// A step that is not yet placed. Every equality is still a test.
#[derive(Clone)]
pub(super) enum Pending {
    Step(Step),
    /// Runs after the rest of the body.
    Last(Step),
    /// An aggregate, and the steps of its body.
    Aggregate(Step, Vec<Pending>),
}

impl Pending {
    pub fn last(self) -> Self {
        match self {
            Pending::Step(step) => Pending::Last(step),
            other => other,
        }
    }

    /// A counter gives a number for each way through the rest of the body.
    pub fn last_if_counter(self) -> Self {
        let mut counts = false;
        (self.action()).visit_exprs(&mut |expr| counts |= expr.is_counter());
        if counts { self.last() } else { self }
    }

    pub fn action(&self) -> &Action {
        let (Pending::Step(step) | Pending::Last(step) | Pending::Aggregate(step, _)) = self;
        &step.action
    }

    fn is_cheap(&self) -> bool {
        matches!(
            self,
            Pending::Step(Step {
                action: Action::Test(..) | Action::Absent(_),
                ..
            })
        )
    }

    /// The variable that only this step may bind.
    fn result(&self) -> Option<Variable> {
        match self.action() {
            Action::Range(variable, ..) => Some(*variable),
            Action::Aggregate(aggregate) => Some(aggregate.result),
            _ => None,
        }
    }

    fn is_ready(&self, bound: &[bool], pending: &[Pending]) -> bool {
        let mut unbound = 0;
        self.action()
            .visit_inputs(&mut |variable| unbound += usize::from(!bound[variable]));
        match self.action() {
            Action::Join(_) => true,
            Action::Test(Comparison::Equal, _, left, right) if unbound == 1 => {
                let target = free(left, bound).or(free(right, bound));
                target.is_some() && pending.iter().all(|other| other.result() != target)
            }
            _ => unbound == 0,
        }
    }

    fn keys(&self) -> &[Variable] {
        match self.action() {
            Action::Aggregate(aggregate) => &aggregate.keys,
            _ => &[],
        }
    }

    /// One within this aggregate that has a witness, and reads nothing that is local to `outermost`.
    fn inner_extremum(&self, outermost: &Pending, bound: &[bool]) -> Option<&Pending> {
        let Pending::Aggregate(_, body) = self else {
            return None;
        };
        let is_liftable = |inner: &&Pending| {
            inner.is_extremum()
                && inner.keys().iter().any(|&key| !bound[key])
                && (inner.keys().iter()).all(|key| outermost.keys().contains(key))
        };
        let deeper = || {
            body.iter()
                .find_map(|it| it.inner_extremum(outermost, bound))
        };
        body.iter().find(is_liftable).or_else(deeper)
    }

    fn is_extremum(&self) -> bool {
        matches!(self.action(), Action::Aggregate(aggregate) if matches!(aggregate.aggregator, Aggregator::Min | Aggregator::Max))
    }
}

fn free(expr: &Expr, bound: &[bool]) -> Option<Variable> {
    match expr {
        Expr::Variable(variable) if !bound[*variable] => Some(*variable),
        _ => None,
    }
}

/// Orders a body that must bind `results`, or gives the variables that nothing binds.
pub(super) fn body(
    mut pending: Vec<Pending>,
    mut bound: Vec<bool>,
    results: &[Term],
) -> Result<Vec<Step>, Vec<Variable>> {
    let mut steps = Vec::with_capacity(pending.len());
    loop {
        let first = |wanted: &dyn Fn(&Pending) -> bool| {
            pending
                .iter()
                .position(|next| wanted(next) && next.is_ready(&bound, &pending))
        };
        let next = first(&Pending::is_cheap)
            .or_else(|| first(&|next| !matches!(next, Pending::Last(_))))
            .or_else(|| pending.iter().position(Pending::is_extremum))
            .or_else(|| first(&|_| true));
        let Some(next) = next else {
            // An extremum inside another aggregate gives its witnesses from out here too.
            let inner = (pending.iter()).find_map(|stuck| stuck.inner_extremum(stuck, &bound));
            match inner.cloned() {
                Some(extremum) => pending.push(extremum),
                None => break,
            }
            continue;
        };
        let mut step = match pending.remove(next) {
            Pending::Step(step) | Pending::Last(step) => step,
            Pending::Aggregate(step, inner) => aggregate(step, inner, &bound, &mut pending)?,
        };
        if let Action::Test(Comparison::Equal, _, left, right) = &mut step.action {
            if free(right, &bound).is_some() {
                std::mem::swap(left, right);
            }
            if let Some(variable) = free(left, &bound) {
                step.action = Action::Let(variable, std::mem::replace(right, Expr::Constant(0)));
            }
        }
        step.action.bind(&mut bound);
        steps.push(step);
    }
    let mut unbound: Vec<Variable> = results.iter().filter_map(|term| term.variable()).collect();
    pending.iter().for_each(|stuck| {
        stuck
            .action()
            .visit_inputs(&mut |variable| unbound.push(variable))
    });
    unbound.retain(|&variable| !bound[variable]);
    if unbound.is_empty() {
        Ok(steps)
    } else {
        Err(causes(unbound, &pending, &bound))
    }
}

/// Leaves out the variables that are unbound only because others are.
fn causes(unbound: Vec<Variable>, stuck: &[Pending], bound: &[bool]) -> Vec<Variable> {
    let is_defined = |variable: Variable| {
        stuck.iter().any(|stuck| matches!(stuck.action(), Action::Test(Comparison::Equal, _, left, _) if free(left, bound) == Some(variable)))
    };
    let causes: Vec<Variable> = unbound
        .iter()
        .copied()
        .filter(|&variable| !is_defined(variable))
        .collect();
    if causes.is_empty() { unbound } else { causes }
}

fn aggregate(
    mut step: Step,
    inner: Vec<Pending>,
    bound: &[bool],
    outer: &mut Vec<Pending>,
) -> Result<Step, Vec<Variable>> {
    let Action::Aggregate(aggregate) = &mut step.action else {
        return Ok(step);
    };
    if aggregate.keys.iter().any(|&key| !bound[key]) {
        // The unbound keys are witnesses: they take their values from the rows that attain the
        // minimum or maximum, which a second pass over the body finds.
        aggregate.keys.retain(|&key| bound[key]);
        outer.extend(inner.iter().cloned());
        if let Term::Variable(value) = aggregate.value {
            let action = Action::Test(
                Comparison::Equal,
                aggregate.kind,
                Expr::Variable(value),
                Expr::Variable(aggregate.result),
            );
            outer.push(Pending::Step(Step {
                action,
                span: step.span,
            }));
        }
    }
    let mut visible = vec![false; bound.len()];
    aggregate.keys.iter().for_each(|&key| visible[key] = true);
    aggregate.body = body(inner, visible, &[aggregate.value])?;
    Ok(step)
}
