//! The relations of `queries/schema.dl` that link functions by name, or name loops.

use crate::fact_files::folder::Defined;
use loopfacts_datalog::{Cell, Symbols, Table};
use loopfacts_facts::{Relation, Thing};
use loopfacts_names::{Namer, Sources, demangle, is_internal};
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
        "function_module" | "module_file" => {
            let is_listed =
                |(_, it): &(usize, &&Defined)| it.facts.is_module() == (name == "module_file");
            for (key, function) in functions.iter().enumerate().filter(is_listed) {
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

/// The functions that a call may reach, by name. `M` tells modules apart.
pub struct Callees<M>(FxHashMap<Box<str>, Vec<Callee<M>>>);

struct Callee<M> {
    key: usize,
    module: M,
    is_internal: bool,
}

impl<M> Default for Callees<M> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<M: PartialEq> Callees<M> {
    pub fn add(&mut self, name: &str, key: usize, module: M, is_internal: bool) {
        self.0.entry(name.into()).or_default().push(Callee {
            key,
            module,
            is_internal,
        });
    }

    /// The key of the function with this name in the caller's module, or else those of all that
    /// other modules export.
    pub fn keys(&self, name: &str, caller: &M) -> impl Iterator<Item = usize> {
        let candidates = self.0.get(name).map_or(&[][..], Vec::as_slice);
        let own = candidates.iter().find(|each| each.module == *caller);
        let exported = (candidates.iter()).filter(move |each| own.is_none() && !each.is_internal);
        own.into_iter().chain(exported).map(|each| each.key)
    }
}

/// Gives `each` the caller's key, the call's index and the callee's key.
fn each_call(functions: &[&Defined], mut each: impl FnMut(usize, Cell, usize)) {
    let mut callees = Callees::default();
    for (key, Defined { module, facts }) in functions.iter().enumerate() {
        callees.add(facts.name(), key, module, is_internal(facts));
    }
    for (caller, Defined { module, facts }) in functions.iter().enumerate() {
        for row in facts.rows(Relation::CalleeName) {
            for callee in callees.keys(facts.symbol(row[1]), &module) {
                each(caller, row[0], callee);
            }
        }
    }
}

pub fn loop_sites(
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
