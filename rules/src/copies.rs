//! Ids for the loops that a plan makes, so that its later steps can name them.

use loopfacts_datalog::Cell;
use loopfacts_facts::plan::{Role, Target};
use loopfacts_facts::{Loop, Thing};
use std::collections::HashMap;

/// A made loop, with the key of its function.
type Made = (u32, Target);

/// Their ids are negative, which no thing's is.
#[derive(Default)]
pub(crate) struct Copies {
    made: Vec<Made>,
    ids: HashMap<Made, Cell>,
}

impl Copies {
    /// The id of the loop `inner` in the copy of `copied` that has this role.
    pub fn name(&mut self, inner: Cell, copied: Cell, role: Role) -> Option<Cell> {
        let (function, mut target) = self.target(copied)?;
        target.copies.push((target.original, role));
        target.original = self.target(inner)?.1.original;
        let id = self
            .ids
            .entry((function, target))
            .or_insert_with_key(|made| {
                self.made.push(made.clone());
                -(self.made.len() as Cell)
            });
        Some(*id)
    }

    /// What the id of any loop stands for.
    pub fn target(&self, id: Cell) -> Option<Made> {
        if id < 0 {
            return self.made.get(!id as usize).cloned();
        }
        let (function, Thing(index)) = Thing::split(id);
        Some((function, Loop(index).into()))
    }
}
