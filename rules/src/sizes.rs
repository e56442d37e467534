//! The measures of a function that `limits.dl` judges.

use loopfacts_facts::{FunctionFacts, Relation, Size};
use std::collections::HashMap;

/// How large the function is.
pub fn of(facts: &FunctionFacts) -> Size {
    let count = |relation| facts.rows(relation).len();
    Size {
        instructions: count(Relation::Instruction),
        blocks: count(Relation::Block),
        loops: count(Relation::NaturalLoop),
        depth: depth(facts),
    }
}

fn depth(facts: &FunctionFacts) -> usize {
    let mut children: Vec<&[i64]> = facts.rows(Relation::LoopParent).collect();
    // Loops ascend with their headers, so each comes after its parent.
    children.sort_unstable();
    let mut depths = HashMap::new();
    for row in children {
        depths.insert(row[0], depths.get(&row[1]).unwrap_or(&1) + 1);
    }
    let outermost = facts.rows(Relation::NaturalLoop).len().min(1);
    depths.into_values().max().unwrap_or(outermost)
}
