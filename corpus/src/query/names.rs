//! Names the things in an answer, from the base facts of their functions.

use super::view::View;
use crate::store::{Field, Part};
use loopfacts_datalog::Cell;
use loopfacts_engine::query::{Catalogue, Origin, label};
use loopfacts_engine::{Error, Table, Value};
use loopfacts_facts::{Column, FactsBuilder, Relation, Thing};
use loopfacts_names::{Namer, Sources};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// By function key, the ids to name.
type Wanted = BTreeMap<u32, BTreeSet<Cell>>;

pub(super) fn name_ids(
    view: &View,
    catalogue: &Catalogue,
    answer: &mut [Table],
) -> Result<(), Error> {
    let mut wanted = Wanted::new();
    for (id, _) in answer.iter_mut().flat_map(Table::ids) {
        wanted.entry(Thing::split(id).0).or_default().insert(id);
    }
    let parts = view.store.state.parts.par_iter();
    let names = parts.map(|part| names_in(view, catalogue, part, &wanted));
    let names: Vec<_> = names.collect::<Result<_, _>>()?;
    let names: FxHashMap<Cell, String> = names.into_iter().flatten().collect();
    for (id, value) in answer.iter_mut().flat_map(Table::ids) {
        if let Some(name) = names.get(&id) {
            *value = Value::Symbol(name.clone());
        }
    }
    Ok(())
}

fn names_in(
    view: &View,
    catalogue: &Catalogue,
    part: &Part,
    wanted: &Wanted,
) -> Result<Vec<(Cell, String)>, Error> {
    let keys = view.keys(part).flat_map(|keys| wanted.range(keys));
    let mut functions = FxHashMap::from_iter(keys.map(|(&key, _)| (key, FactsBuilder::default())));
    let mut row = Vec::new();
    for &relation in Relation::ALL {
        let columns = relation.columns();
        // A store of an older loopfacts may lack a relation, or have it in another shape.
        let entry = catalogue
            .find(relation.name())
            .filter(|entry| entry.columns.len() == columns.len());
        let (Some(Origin::Stored(table)), false) =
            (entry.map(|entry| entry.origin), functions.is_empty())
        else {
            continue;
        };
        let ids = Vec::from_iter(columns.iter().map(|column| *column == Column::Id));
        view.read(part, (table, &ids), |_, fields, cells| {
            let Some(builder) = functions.get_mut(&Thing::split(cells[0]).0) else {
                return;
            };
            let local = |((column, field), &cell): ((&Column, &Field), &Cell)| match column {
                Column::Id => Thing::split(cell).1.0.into(),
                Column::Number | Column::Float => cell,
                Column::Symbol => builder.symbol(field.text()).cell(),
            };
            row.clear();
            row.extend(columns.iter().zip(fields).zip(cells).map(local));
            builder.push(relation, &row);
        })?;
    }
    let (sources, mut names) = (Sources::default(), Vec::new());
    for (key, builder) in functions {
        let facts = builder.finish();
        let namer = Namer::new(&facts, &sources);
        names.extend(wanted[&key].iter().map(|&id| (id, label(&namer, id))));
    }
    Ok(names)
}
