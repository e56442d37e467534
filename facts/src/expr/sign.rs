//! Decides signs from known conditions, with a bounded search, and simplifies with them.

use super::store::{Atom, Expr, Expressions, Set, Width};
use super::sum::{AtomId, Sum};
use std::sync::Arc;

/// How many known conditions one proof may combine.
const DEPTH: u32 = 3;
/// How many goals one proof may visit.
const EFFORT: u32 = 120;

impl Expressions {
    /// The conditions of all `sets`, each "and" taken apart.
    pub fn merge_conditions(&mut self, sets: &[Set]) -> Option<Set> {
        let mut pending = Vec::new();
        for &set in sets {
            pending.extend_from_slice(&self.members(set)?);
        }
        let mut conditions = Vec::new();
        // Several minima in one condition multiply out, so their number is capped.
        let mut effort = EFFORT + 8 * pending.len() as u32;
        pending.sort_by_key(|&condition| self.rank(condition));
        while let Some(condition) = pending.pop() {
            effort = effort.saturating_sub(1);
            if self.range(condition).low < 0 {
                match self.consequences(condition).filter(|_| effort > 0) {
                    Some(parts) => pending.extend(parts),
                    None => conditions.extend(self.tightened(condition)),
                }
            }
        }
        conditions.sort_by_key(|&condition| self.rank(condition));
        conditions.dedup();
        Some(self.set(&conditions))
    }

    /// Conditions that together say the same without one minimum or maximum, if there are any.
    fn consequences(&mut self, condition: Expr) -> Option<Vec<Expr>> {
        let sum = self.sum(condition);
        sum.terms.iter().find_map(|&(atom, times)| {
            let (operands, all_hold) = match self.atom(atom) {
                Atom::Min(operands) => (operands.clone(), times > 0),
                Atom::Max(operands) => (operands.clone(), times < 0),
                _ => return None,
            };
            let cases = operands
                .iter()
                .map(|&operand| self.intern(sum.without(atom).plus(&self.sum(operand), times)?));
            let mut cases: Vec<Expr> = cases.collect::<Option<_>>()?;
            cases.retain(|&case| all_hold || self.range(case).high >= 0);
            (all_hold || cases.len() == 1).then_some(cases)
        })
    }

    /// Over the integers, `4n - 1 >= 0` says `n - 1 >= 0`.
    fn tightened(&mut self, condition: Expr) -> Option<Expr> {
        let sum = self.sum(condition);
        self.intern(sum.divided(sum.common_factor().max(1)))
    }

    /// True only if `condition` follows from `known`.
    pub fn holds(&mut self, condition: Expr, known: Set) -> Option<bool> {
        if self.range(condition).low >= 0 {
            return Some(true);
        }
        if let Some(&found) = self.held.get(&(condition, known)) {
            return found;
        }
        let found = self.relevant(condition, known).and_then(|facts| {
            let simple = self.simplify_with(condition, &facts)?;
            Some(self.proves(&self.sum(simple), &facts))
        });
        self.held.insert((condition, known), found);
        found
    }

    /// An expression that equals `expr` wherever `known` holds.
    pub fn simplify(&mut self, expr: Expr, known: Set) -> Option<Expr> {
        if self.summary(expr).polynomial {
            return Some(expr);
        }
        if let Some(&found) = self.simplified.get(&(expr, known)) {
            return found;
        }
        let found = (self.relevant(expr, known)).and_then(|it| self.simplify_with(expr, &it));
        self.simplified.insert((expr, known), found);
        found
    }

    /// A condition that agrees with `condition` wherever `known` holds: 0 if it follows.
    pub fn simplify_condition(&mut self, condition: Expr, known: Set) -> Option<Expr> {
        if let Some(Atom::Min(parts)) = self.as_atom(condition).cloned() {
            let parts: Option<Vec<Expr>> = parts
                .iter()
                .map(|&part| self.simplify_condition(part, known))
                .collect();
            let mut open = parts?;
            open.retain(|&part| self.range(part).low < 0);
            return if open.is_empty() {
                self.constant(0)
            } else {
                self.min(&open)
            };
        }
        if self.holds(condition, known)? {
            return self.constant(0);
        }
        let mut simple = self.simplify(condition, known)?;
        if let Some(Atom::Max(mut cases)) = self.as_atom(simple).cloned() {
            cases.retain(|case| self.range(*case).high >= 0);
            simple = self.max(&cases).unwrap_or(simple);
        }
        self.tightened(simple)
    }

    /// The known conditions within two steps of `expr`, as given and simplified by each other.
    fn relevant(&mut self, expr: Expr, known: Set) -> Option<Vec<Arc<Sum>>> {
        let known = self.members(known)?;
        let mut wanted = self.mentions(expr);
        let mut near = Vec::new();
        for _ in 0..2 {
            let mask = wanted.iter().fold(0, |mask, id| mask | 1u64 << (id % 64));
            let related = |fact: &Expr| {
                self.summary(*fact).mentions & mask != 0
                    && self.mentions(*fact).iter().any(|id| wanted.contains(id))
            };
            near = known.iter().copied().filter(related).collect();
            wanted.extend(
                near.iter()
                    .flat_map(|&fact| self.mentions(fact))
                    .collect::<Vec<_>>(),
            );
        }
        let mut facts: Vec<Arc<Sum>> = near.iter().map(|&fact| self.sum(fact)).collect();
        for fact in near {
            let simple = self
                .simplify_with(fact, &facts)
                .and_then(|simple| self.tightened(simple));
            facts.extend(
                simple
                    .filter(|&simple| simple != fact)
                    .map(|simple| self.sum(simple)),
            );
        }
        Some(facts)
    }

    fn simplify_with(&mut self, expr: Expr, facts: &[Arc<Sum>]) -> Option<Expr> {
        if self.summary(expr).polynomial {
            return Some(expr);
        }
        let inside_done = self.map_terms(expr, &mut |table, atom| {
            table.map_operands(atom, &mut |table, operand| {
                table.simplify_with(operand, facts)
            })
        })?;
        self.map_terms(inside_done, &mut |table, atom| {
            let mut proves = |table: &mut Self, goal: &Sum| table.proves(goal, facts);
            match table.atom(atom).clone() {
                Atom::Min(operands) => table.extreme(&operands, false, &mut proves).map(Some),
                Atom::Max(operands) => table.extreme(&operands, true, &mut proves).map(Some),
                Atom::Wrap { of, width, near } => Some(table.unwrapped(of, width, near, facts)),
                _ => Some(None),
            }
        })
    }

    /// An expression with the low bits of `of` that provably fits `width`.
    fn unwrapped(
        &mut self,
        of: Expr,
        width: Width,
        near: bool,
        facts: &[Arc<Sum>],
    ) -> Option<Expr> {
        let fits = |table: &mut Self, candidate: Expr, width: Width| {
            table
                .fits(candidate, width)
                .is_some_and(|goal| table.proves(&table.sum(goal), facts))
        };
        let near_enough = near && !width.signed && self.proves(&self.sum(of), facts);
        if near_enough || fits(self, of, width) {
            return Some(of);
        }
        if self.as_atom(of).is_some() {
            return None;
        }
        // `n - 1` may fit once `n` itself is read with the wanted signedness.
        let reread = self.map_terms(of, &mut |table, atom| match *table.atom(atom) {
            Atom::Variable(variable) if variable.width.bits == width.bits => {
                let variable = table.variable(variable)?;
                table.wrap(variable, width).map(Some)
            }
            _ => Some(None),
        })?;
        (reread != of && fits(self, reread, width)).then_some(reread)
    }

    fn proves(&mut self, goal: &Sum, facts: &[Arc<Sum>]) -> bool {
        Search {
            facts,
            effort: EFFORT,
        }
        .proves(self, goal, DEPTH)
    }
}

struct Search<'a> {
    facts: &'a [Arc<Sum>],
    effort: u32,
}

impl Search<'_> {
    fn proves(&mut self, table: &Expressions, goal: &Sum, depth: u32) -> bool {
        let range = table.range_of(goal);
        if range.low >= 0 || range.high < 0 || self.effort == 0 {
            return range.low >= 0;
        }
        self.effort -= 1;
        // A single condition is tried first, so that a long search cannot starve a short proof.
        self.by_conditions(table, goal, depth.min(1))
            || goal
                .terms
                .iter()
                .any(|&(atom, times)| self.by_opening(table, goal, atom, times, depth))
            || depth > 1 && self.by_conditions(table, goal, depth)
    }

    /// Cancels one atom of the goal against a known condition.
    fn by_conditions(&mut self, table: &Expressions, goal: &Sum, depth: u32) -> bool {
        let facts = if depth == 0 { &[] } else { self.facts };
        facts.iter().any(|fact| {
            let shared = goal.terms.iter().find_map(|&(atom, wanted)| {
                let known = fact.coefficient(atom);
                (known.signum() == wanted.signum()).then(|| {
                    goal.scaled(known.checked_abs()?)?
                        .plus(fact, -wanted.checked_abs()?)
                })
            });
            shared.flatten().is_some_and(|rest| match depth {
                1 => table.range_of(&rest).low >= 0,
                _ => self.proves(table, &rest, depth - 1),
            })
        })
    }

    /// Replaces one compound atom with a bound in terms of its operands.
    fn by_opening(
        &mut self,
        table: &Expressions,
        goal: &Sum,
        atom: AtomId,
        times: i128,
        depth: u32,
    ) -> bool {
        let mut with = |scale: i128, bound: Option<&Sum>| {
            let opened =
                bound.and_then(|bound| goal.without(atom).scaled(scale)?.plus(bound, times));
            opened.is_some_and(|opened| self.proves(table, &opened, depth))
        };
        match table.atom(atom) {
            extreme @ (Atom::Min(operands) | Atom::Max(operands)) => {
                let mut cases = operands
                    .iter()
                    .map(|&operand| with(1, Some(&table.sum(operand))));
                let one_suffices = matches!(extreme, Atom::Max(_)) == (times > 0);
                if one_suffices {
                    cases.any(|held| held)
                } else {
                    cases.all(|held| held)
                }
            }
            &Atom::Quotient(dividend, divisor) => table.as_constant(divisor).is_some_and(|by| {
                let lost = if times > 0 { by - 1 } else { 0 };
                let least = Sum::clone(&table.sum(dividend)).plus(&Sum::constant(lost), -1);
                with(by, least.as_ref())
            }),
            &Atom::Wrap { of, .. } => {
                times < 0 && table.range(of).low >= 0 && with(1, Some(&table.sum(of)))
            }
            _ => false,
        }
    }
}
