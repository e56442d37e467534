//! The relations of `queries/schema.dl` that link functions by name, or name loops.

use crate::fact_files::folder::Defined;
use crate::names::{Namer, Sources, demangle};
use loopfacts_datalog::{Cell, Symbols, Table};
use loopfacts_facts::{Relation, Thing};
use rustc_hash::FxHashMap;

fn id(key: usize, index: Cell) -> Cell {
    Thing(index as u32).in_function(key as u32)
}

pub(super) fn rows(
    name: &str,
    functions: &[&Defined],
    sources: &Sources,
    table: &mut Table,
    symbols: &mut Symbols,
) {
    match name {
        "function_module" => {
            for (key, function) in functions.iter().enumerate() {
                table.push(&[id(key, 0), symbols.intern(&function.module)]);
            }
        }
        "call_target" => each_call(functions, |caller, call, callee| {
            table.push(&[id(caller, call), id(callee, 0)])
        }),
        "calls" => each_call(functions, |caller, _, callee| {
            table.push(&[id(caller, 0), id(callee, 0)])
        }),
        "loop_site" => {
            for (key, function) in functions.iter().enumerate() {
                let names = Namer::new(&function.facts, sources);
                loop_sites(key, &names, &function.module, table, symbols);
            }
        }
        _ => unreachable!("queries/schema.dl declares no other relation"),
    }
}

/// Gives `each` the caller's key, the call's index and the callee's key.
fn each_call(functions: &[&Defined], mut each: impl FnMut(usize, Cell, usize)) {
    let mut named: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (key, function) in functions.iter().enumerate() {
        named.entry(function.facts.name()).or_default().push(key);
    }
    for (caller, Defined { module, facts }) in functions.iter().enumerate() {
        for row in facts.rows(Relation::CalleeName) {
            let candidates = named
                .get(facts.symbol(row[1]))
                .map_or(&[][..], Vec::as_slice);
            let own = candidates
                .iter()
                .find(|&&key| functions[key].module == *module);
            for &callee in own.map_or(candidates, std::slice::from_ref) {
                each(caller, row[0], callee);
            }
        }
    }
}

pub(crate) fn loop_sites(
    key: usize,
    names: &Namer,
    module: &str,
    table: &mut Table,
    symbols: &mut Symbols,
) {
    let facts = names.facts;
    for index in facts.rows(Relation::NaturalLoop).map(|row| row[0]) {
        let (file, line) =
            (names.location(index)).map_or((module.into(), 0), |at| (at.file, at.line));
        let [function, header, file] =
            [&demangle(facts.name()), names.ir(index), &file].map(|text| symbols.intern(text));
        table.push(&[id(key, index), function, header, file, line.into()]);
    }
}
