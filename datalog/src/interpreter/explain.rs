//! Puts a plan in words.

use super::operation::{Access, Operation, Version};
use super::stored::Stored;
use super::variant::Plan;
use crate::{JoinPlan, PlannedStep, Program, Rule};

pub(super) fn plan(program: &Program, rule: &Rule, plan: &Plan, relations: &[Stored]) -> JoinPlan {
    let finding = |access: &Access| {
        let stored = &relations[access.relation];
        let version = match access.version {
            Version::Delta => " new",
            Version::Total | Version::Old => "",
        };
        let rows = format!("{}{version} rows", access.version.rows(stored).len());
        let Some(index) = access.index.map(|position| &stored.indices[position]) else {
            return format!("scan {rows}");
        };
        let columns = program.relations[access.relation].columns.iter().zip(0..64);
        let key = columns.filter(|(_, at)| index.columns >> at & 1 == 1);
        let key = Vec::from_iter(key.map(|(column, _)| &*column.name));
        format!("look up {} in {rows}", key.join(", "))
    };
    let step = |(&(step, rows), operation): (&(usize, f64), &Operation)| {
        let words = rule.body[step]
            .span
            .text(&program.sources)
            .split_whitespace();
        let text = Vec::from_iter(words).join(" ");
        let (text, method) = match operation {
            Operation::Join(access) => (text, finding(access)),
            Operation::Absent(access) => (format!("!{text}"), finding(access)),
            Operation::Let(..) => (text, "compute".into()),
            Operation::Test(..) => (text, "test".into()),
            Operation::Range(..) => (text, "enumerate".into()),
            Operation::Aggregate(_) => (text, "aggregate".into()),
        };
        PlannedStep { text, method, rows }
    };
    JoinPlan {
        cost: plan.order.cost,
        steps: Vec::from_iter(plan.order.steps.iter().zip(&plan.operations).map(step)),
    }
}
