//! One way in which a rule runs in a round, and its plan.

use super::operation::{Access, Compiler, Operation, Register, Version};
use super::stored::Stored;
use crate::ir::{self, Action, Expr};
use crate::order::{Body, Order};
use crate::{Cell, Program, Rule};

/// A plan is made again when a size that it rests on has changed by this factor.
const DRIFT: usize = 4;
/// In rows read: less work is not worth starting threads for.
pub(super) const SHARED_WORK: f64 = 20_000.0;

/// A recursive rule has a variant for each atom of its own stratum.
pub(super) struct Variant {
    pub rule: usize,
    /// The step that reads only the rows of the last round.
    pub delta: Option<usize>,
    /// Whether it needs nothing of the symbols, and so can run on any thread.
    pub is_pure: bool,
    pub plan: Option<Plan>,
}

pub(super) struct Plan {
    pub order: Order,
    pub operations: Vec<Operation>,
    /// What they hold at the start.
    pub registers: Vec<Cell>,
    pub head: Vec<Register>,
    /// The relation and position of each index that it reads.
    pub indices: Vec<(usize, usize)>,
    /// The round, and the rows of each atom, that it was made for.
    sizes: Vec<usize>,
}

impl Version {
    #[inline(always)]
    pub fn rows(self, stored: &Stored) -> std::ops::Range<usize> {
        match self {
            Version::Total => 0..stored.table.len(),
            Version::Delta => stored.delta_start..stored.table.len(),
            Version::Old => 0..stored.delta_start,
        }
    }
}

impl Plan {
    /// The outermost atom, if threads can share out its rows.
    pub fn lead(&self) -> Option<&Access> {
        self.operations.iter().find_map(|it| match it {
            Operation::Join(access) if access.leads && access.index.is_none() => Some(access),
            _ => None,
        })
    }
}

impl Variant {
    pub fn all_of(program: &Program, rule: usize) -> Vec<Self> {
        let written = &program.rules()[rule];
        let is_pure = !ir::needs_context(&written.body);
        let variant = |delta| Self {
            rule,
            delta,
            is_pure,
            plan: None,
        };
        let recursive =
            (0..written.body.len()).filter(|&step| is_recursive(program, written, step));
        let mut variants = Vec::from_iter(recursive.map(Some).map(variant));
        variants.extend(variants.is_empty().then(|| variant(None)));
        variants
    }

    /// Brings the plan up to date. `None` if the rule can derive nothing in this round, and else
    /// whether the plan is new.
    pub fn prepare(
        &mut self,
        program: &Program,
        relations: &mut [Stored],
        (round, threads): (usize, usize),
    ) -> Option<bool> {
        let (rule, delta) = (&program.rules()[self.rule], self.delta);
        // A pair of new rows is joined once: where the earlier atom has the delta.
        let version = |step| match delta {
            Some(delta) if step == delta => Version::Delta,
            Some(delta) if step < delta && is_recursive(program, rule, step) => Version::Old,
            _ => Version::Total,
        };
        let rows = |step: usize| match &rule.body[step].action {
            Action::Join(atom) => Some(version(step).rows(&relations[atom.relation]).len()),
            _ => None,
        };
        let sizes = || (0..rule.body.len()).filter_map(rows).chain([round]);
        if sizes().any(|size| size == 0) {
            return None;
        }
        let is_near = |(now, &then): (usize, &usize)| now < then * DRIFT && then < now * DRIFT;
        if (self.plan.as_ref()).is_some_and(|plan| sizes().zip(&plan.sizes).all(is_near)) {
            return Some(false);
        }
        let body = Body {
            steps: &rule.body,
            bound: &vec![false; rule.variables.len()],
            delta: delta.and_then(|step| Some((step, rows(step)? as f64))),
            runs: 1.0,
        };
        let sizes = sizes().collect();
        let mut compiler = Compiler {
            relations,
            round,
            registers: vec![0; rule.variables.len()],
            indices: Vec::new(),
            folds: 0,
        };
        let (order, head) = (compiler.order(&body), &rule.head.terms);
        let results = (!ir::has_expr(&rule.body, Expr::is_counter)).then_some(&head[..]);
        let is_shared = threads > 1 && self.is_pure && order.cost >= SHARED_WORK;
        self.plan = Some(Plan {
            operations: compiler.operations((&body, &order), results, &version, is_shared),
            head: head.iter().map(|&term| compiler.register(term)).collect(),
            registers: compiler.registers,
            indices: compiler.indices,
            order,
            sizes,
        });
        Some(true)
    }
}

fn is_recursive(program: &Program, rule: &Rule, step: usize) -> bool {
    let stratum_of = &program.strata().stratum_of;
    matches!(&rule.body[step].action, Action::Join(atom) if stratum_of[atom.relation] == stratum_of[rule.relation()])
}
