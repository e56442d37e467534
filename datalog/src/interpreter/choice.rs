//! Keeps at most one row for each value of a choice domain.

use crate::context::Cells;
use crate::{Program, Symbols, Table};
use rustc_hash::FxHashSet;

/// The domains of one relation: their columns, and the values that are taken.
pub(super) struct Chooser<'a> {
    program: &'a Program,
    relation: usize,
    domains: Vec<(&'a [usize], FxHashSet<Cells>)>,
}

impl<'a> Chooser<'a> {
    pub fn of(program: &'a Program, relation: usize) -> Option<Self> {
        let domains = program.logic().choices.iter();
        let own = domains.filter(|domain| domain.relation == relation);
        let domains = Vec::from_iter(own.map(|it| (&*it.columns, FxHashSet::default())));
        (!domains.is_empty()).then_some(Self {
            program,
            relation,
            domains,
        })
    }

    /// The least rows win, so that the choice does not depend on the order in which they were found.
    pub fn choose(&mut self, offered: impl Iterator<Item = Table>, symbols: &Symbols) -> Table {
        let columns = &self.program.relations[self.relation].columns;
        let (mut all, mut chosen) = (Table::new(columns.len()), Table::new(columns.len()));
        offered.for_each(|rows| all.extend(rows));
        for row in symbols.sorted(columns, &all) {
            let key = |columns: &[usize]| Cells::from_iter(columns.iter().map(|&at| row[at]));
            if (self.domains.iter()).all(|(columns, taken)| !taken.contains(&key(columns))) {
                (self.domains.iter_mut())
                    .for_each(|(columns, taken)| _ = taken.insert(key(columns)));
                chosen.push(row);
            }
        }
        chosen
    }
}
