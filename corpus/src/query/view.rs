//! The rows of a store as `query` would give them for the same files: a function's key is its
//! position among all functions, with modules in the order of their paths.

use crate::Store;
use crate::index::LOOP_SITE;
use crate::store::{self, Field, Module, ModuleId, Part};
use loopfacts_datalog::{Cell, Symbols, Table};
use loopfacts_engine::Error;
use loopfacts_engine::query::{Callees, Entry, Origin, is_id};
use loopfacts_facts::{Relation, Thing};
use loopfacts_names::hides_function;
use rustc_hash::{FxHashMap, FxHashSet};

/// The column of `loop_site` that names the module where a loop has no position.
const SITE_FILE: usize = 3;

pub(super) struct View<'a> {
    pub store: &'a Store,
    /// Each live module, with the key of its first function.
    modules: FxHashMap<ModuleId, (u32, Module)>,
    /// The stored ids of the functions to show, unless that is all of them.
    only: Option<FxHashSet<i64>>,
}

/// Whether a row of the relation may be about two functions.
pub(super) fn joins_functions(entry: &Entry) -> bool {
    entry.origin == Origin::Across && matches!(&*entry.name, "calls" | "call_target")
}

impl<'a> View<'a> {
    pub fn new(store: &'a Store, distinct: bool) -> Result<Self, Error> {
        let live = store.state.live_modules();
        let originals = distinct
            .then(|| store.originals(&live, |_| true))
            .transpose()?;
        let globals = live
            .iter()
            .map(|it| it.id.wrapping_add(Thing(0).in_function(it.functions)));
        let only = originals.map(|each| {
            each.into_values()
                .map(|(_, id)| id)
                .chain(globals)
                .collect()
        });
        let (mut modules, mut next) = (FxHashMap::default(), 0_u32);
        for module in live {
            let first = next;
            next = (next
                .checked_add(module.keys())
                .filter(|&next| next <= i32::MAX as u32))
            .ok_or_else(|| Error::file(&store.root, "it has over 2^31 functions"))?;
            modules.insert(module.id, (first, module));
        }
        Ok(Self {
            store,
            modules,
            only,
        })
    }

    /// The same for two views that have the same rows in the same parts.
    pub fn identity(&self) -> String {
        let parts = self.store.state.parts.iter().map(|part| {
            let modules = part
                .modules
                .iter()
                .map(|module| self.modules.get(&module.id));
            let modules = modules
                .flatten()
                .map(|(key, module)| (key, &module.label.path));
            let text = format!("{} {:?}", part.name, Vec::from_iter(modules));
            crate::hash(text.as_bytes())
        });
        format!("{:?}", Vec::from_iter(parts))
    }

    /// The keys of the functions that a part has, for each of its modules.
    pub fn keys<'s>(&'s self, part: &'s Part) -> impl Iterator<Item = std::ops::Range<u32>> {
        let live = part
            .modules
            .iter()
            .filter_map(|each| self.modules.get(&each.id));
        live.map(|(first, module)| *first..first + module.keys())
    }

    fn shows(&self, module: ModuleId, id: i64) -> bool {
        let function = || module.wrapping_add(id.wrapping_sub(module) >> 32 << 32);
        (self.only.as_ref()).is_none_or(|only| only.contains(&function()))
    }

    /// Hands `each` the live rows that a part has in a relation's table, with ids as queries see them.
    pub fn read(
        &self,
        part: &Part,
        (table, ids): (usize, &[bool]),
        mut each: impl FnMut(Option<&Module>, &[Field], &[Cell]),
    ) -> Result<(), Error> {
        let (owner, mut cells) = (ids.iter().position(|&is_id| is_id), Vec::new());
        self.store.read(part, table, &mut |id, fields| {
            let live = self.modules.get(&id);
            let is_shown = owner.is_none_or(|owner| self.shows(id, fields[owner].number()));
            if (live.is_some() || id == 0) && is_shown {
                let shift = live.map_or(0, |(first, _)| {
                    Thing(0).in_function(*first).wrapping_sub(id)
                });
                let cell = |(field, &is_id): (&Field, &bool)| {
                    field.number().wrapping_add(if is_id { shift } else { 0 })
                };
                cells.clear();
                cells.extend(fields.iter().zip(ids).map(cell));
                each(live.map(|(_, module)| module), fields, &cells);
            }
        })
    }

    /// Adds the rows that some parts have of a relation.
    pub fn load(
        &self,
        entry: &Entry,
        parts: &[&Part],
        table: &mut Table,
        symbols: &mut Symbols,
    ) -> Result<(), Error> {
        let Origin::Stored(index) = entry.origin else {
            return match joins_functions(entry) {
                true => self.calls(parts, entry.name == "calls", table),
                false => {
                    self.files(parts, entry.name == "module_file", table, symbols);
                    Ok(())
                }
            };
        };
        let (ids, mut row) = (Vec::from_iter(entry.columns.iter().map(is_id)), Vec::new());
        let site_file = (entry.name == LOOP_SITE).then_some(SITE_FILE);
        for part in parts {
            self.read(part, (index, &ids), |module, fields, cells| {
                row.clear();
                row.extend(fields.iter().enumerate().map(|(column, field)| {
                    match (field, module) {
                        (Field::Text(""), Some(module)) if Some(column) == site_file => {
                            symbols.intern(&module.label.path)
                        }
                        (Field::Text(text), _) => symbols.intern(text),
                        _ => cells[column],
                    }
                }));
                table.push(&row);
            })?;
        }
        Ok(())
    }

    /// The rows of `module_file`, or else of `function_module`.
    fn files(&self, parts: &[&Part], of_modules: bool, table: &mut Table, symbols: &mut Symbols) {
        let stored = parts.iter().flat_map(|part| &part.modules);
        for (first, module) in stored.filter_map(|each| self.modules.get(&each.id)) {
            let (path, id) = (symbols.intern(&module.label.path), |key| {
                Thing(0).in_function(key)
            });
            let keys = if of_modules {
                module.functions..module.keys()
            } else {
                0..module.functions
            };
            keys.filter(|&key| self.shows(module.id, module.id.wrapping_add(id(key))))
                .for_each(|key| table.push(&[id(first + key), path]));
        }
    }

    /// The calls that are made in `parts`, to functions anywhere.
    fn calls(&self, parts: &[&Part], by_function: bool, table: &mut Table) -> Result<(), Error> {
        let each_name = |relation: Relation, part, each: &mut dyn FnMut(ModuleId, Cell, &str)| {
            let index = self
                .store
                .table(&store::Table::relation_folder(relation.name()))?;
            self.read(part, (index, &[true, false]), |module, fields, cells| {
                if let (Some(module), [_, name]) = (module, fields) {
                    each(module.id, cells[0], name.text());
                }
            })
        };
        let (mut callees, mut internal) = (Callees::default(), FxHashSet::default());
        for part in &self.store.state.parts {
            each_name(
                Relation::FunctionProperty,
                part,
                &mut |_, function, property| {
                    internal.extend(hides_function(property).then_some(function));
                },
            )?;
            each_name(
                Relation::FunctionName,
                part,
                &mut |module, function, name| {
                    let key = Thing::split(function).0 as usize;
                    callees.add(name, key, module, internal.contains(&function));
                },
            )?;
        }
        for part in parts {
            each_name(Relation::CalleeName, part, &mut |module, call, name| {
                let caller = if by_function { call >> 32 << 32 } else { call };
                for callee in callees.keys(name, &module) {
                    table.push(&[caller, Thing(0).in_function(callee as u32)]);
                }
            })?;
        }
        Ok(())
    }
}
