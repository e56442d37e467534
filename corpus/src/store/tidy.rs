//! The end of a run: leaves in the tables exactly the rows of the modules that some file has.

use super::columnar::Encoder;
use super::commit::{CONSTANTS, fresh_name, make_folder};
use super::writer::{exclude_readers, owner};
use super::{Column, Entry, Field, Label, Module, ModuleId, Part, STAGING, Store, Type, Writer};
use super::{log, names, unwritable};
use loopfacts_engine::Error;
use loopfacts_engine::output::remove_own;
pub(super) use loopfacts_engine::store_names::FILES;
use loopfacts_worker::uninterrupted;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// Small parts are merged when there are more than this.
const MOST_SMALL_PARTS: usize = 16;

impl Writer<'_> {
    /// A part is written when it has this many rows.
    pub const PART_ROWS: u64 = 2_000_000;

    /// Tidies the store, unless a writer that is still at work will. Gives the store as it then is.
    pub fn finish(self) -> Result<Store, Error> {
        let mut store = self.store.into_inner().unwrap();
        // Of writers that end together, at least one finds that the others have let go.
        self.writing.release();
        let is_alone = self.writing.try_hold(false)?;
        drop(store.lock_and_catch_up()?);
        if !is_alone {
            return Ok(store);
        }
        if store.is_untidy() || !store.files_table().exists() {
            let labels = store.state.labels();
            let groups = store.untidy_parts(&labels);
            let _removing = (!groups.is_empty())
                .then(|| exclude_readers(&store.root, self.notify))
                .transpose()?;
            for group in groups {
                store.merge(&group, &labels)?;
            }
            let _committing = store.lock_and_catch_up()?;
            (store.state.failures).retain(|module, _| labels.contains_key(module));
            uninterrupted(|| store.write_files_table(&labels))?;
            // One entry that says everything takes the place of the log.
            store.state.dropped_parts.clear();
            let whole = log::seal(&store.state);
            uninterrupted(|| store.write_entry(&whole, store.manifest.log.end))?;
        }
        let current = log::path(&store.root, store.manifest.log.start);
        let is_old = |name: &Path| names::is_log_entry(name) && !current.ends_with(name);
        remove_own(&store.root.join(log::FOLDER), is_old)?;
        remove_own(&store.root.join(STAGING), names::is_staged)?;
        Ok(store)
    }
}

impl Store {
    /// The parts to write again, in groups that each become one part.
    fn untidy_parts(&self, labels: &FxHashMap<ModuleId, Label>) -> Vec<Vec<Part>> {
        let parts = || (self.state.parts.iter()).filter(|part| part.name != CONSTANTS);
        let is_small = |part: &&Part| part.rows < Writer::PART_ROWS / 4;
        let is_stale = |part: &Part| {
            (part.modules.iter()).any(|module| labels.get(&module.id) != Some(&module.label))
        };
        let is_crowded = parts().filter(is_small).count() > MOST_SMALL_PARTS;
        let (mut groups, mut rows) = (Vec::<Vec<Part>>::new(), 0_u64);
        for part in parts().filter(|part| is_stale(part) || is_crowded && is_small(part)) {
            rows = rows.saturating_add(part.rows);
            match groups.last_mut() {
                Some(group) if rows <= Writer::PART_ROWS => group.push(part.clone()),
                _ => {
                    groups.push(vec![part.clone()]);
                    rows = part.rows;
                }
            }
        }
        groups
    }

    /// Replaces parts by one that has their live modules, under their present names.
    fn merge(&mut self, parts: &[Part], labels: &FxHashMap<ModuleId, Label>) -> Result<(), Error> {
        let live = (parts.iter().flat_map(|part| &part.modules)).filter_map(|module| {
            let label = labels.get(&module.id)?.clone();
            Some(Module { label, ..*module })
        });
        let modules = Vec::from_iter(live);
        let owners = FxHashMap::from_iter(modules.iter().map(|each| (each.id, owner(each))));
        let mut fill = |table: usize, file: &mut Encoder| {
            let width = self.state.tables[table].owner_columns().len();
            let mut copy = |module: ModuleId, row: &[Field]| {
                if let Some(owner) = owners.get(&module) {
                    file.push(&owner[..width], row);
                }
            };
            (parts.iter()).try_for_each(|part| self.read(part, table, &mut copy))
        };
        let (merged, _folder) = (!modules.is_empty())
            .then(|| self.stage(fresh_name(), modules.clone(), &mut fill))
            .transpose()?
            .unzip();
        let _committing = self.lock_and_catch_up()?;
        self.append(Entry {
            parts: Vec::from_iter(merged),
            dropped_parts: parts.iter().map(|part| part.name.clone()).collect(),
            ..Entry::default()
        })
    }

    pub(super) fn files_table(&self) -> PathBuf {
        self.root.join(FILES).join("files.parquet")
    }

    fn write_files_table(&self, labels: &FxHashMap<ModuleId, Label>) -> Result<(), Error> {
        let (path, state) = (self.files_table(), &self.state);
        let columns = [
            Column::new("project", Type::Text, false),
            Column::new("path", Type::Text, false),
            Column::new("status", Type::Text, false),
            Column::new("module_id", Type::Number, false),
            Column::new("error", Type::Text, true),
        ];
        let mut table = Encoder::new(&columns).map_err(|error| unwritable(&path, error))?;
        let mut row = |label: &Label, status: &str, module: ModuleId, error: Option<&str>| {
            let name = [(*label.project).into(), (*label.path).into()];
            table.push(&name, &[status.into(), module.into(), error.into()]);
        };
        for file in state.files.values() {
            for member in &file.members {
                let (label, module) = (file.label_of(member), member.module);
                let failure = state.failures.get(&module).map(|each| &*each.cause);
                let status = match failure {
                    Some(_) => "failed",
                    None if !state.stored.contains(&module) => "pending",
                    None if labels.get(&module) == Some(&label) => "indexed",
                    None => "duplicate",
                };
                row(&label, status, module, failure);
            }
            if let Some(error) = &file.error {
                row(&file.label, "failed", 0, Some(error));
            }
        }
        let bytes = table.finish().map_err(|error| unwritable(&path, error))?;
        make_folder(&self.root.join(FILES))?;
        self.replace(&path, &bytes)
    }
}
