//! Opens a store for a run: begins it, or checks that it can be added to, and takes in modules.

use super::columnar::Encoder;
use super::commit::{CONSTANTS, Staged, fresh_name, make_folder, unless_gone};
use super::locks::{self, Lock};
use super::manifest::{self, Manifest};
use super::{Entry, Field, Module, Packed, Recipe, STAGING, Store, Table};
use super::{check_size, key, log, names, unreadable_part, unwritable};
use loopfacts_engine::Error;
use loopfacts_engine::output::{holds_only, remove_own};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{RwLock, RwLockReadGuard};

/// What to do about a store that cannot be added to as it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mending {
    Refuse,
    /// Check every file, and drop the parts that are damaged.
    Repair,
    /// Drop everything.
    Rebuild,
}

/// A module's rows: for each of its batches, by table.
pub(crate) struct Analysed {
    pub module: Module,
    pub batches: Vec<Vec<Packed>>,
}

pub(crate) struct Writer<'a> {
    pub(super) store: RwLock<Store>,
    pub(super) writing: Lock,
    /// Tells the user why nothing is happening.
    pub(super) notify: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Writer<'a> {
    /// Opens or begins a store. `constants` has the rows of each of `tables` that need no module.
    /// Only writers that all say `is_shared` run at the same time.
    pub fn open(
        root: &Path,
        recipe: Recipe,
        (tables, constants): (&[Table], &[Packed]),
        (is_shared, mending): (bool, Mending),
        notify: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Self, Error> {
        claim_folder(root)?;
        let waiting = || notify("waiting for another loopfacts that is writing to the store");
        let writing = Lock::open(root, locks::WRITERS)?.hold(is_shared, waiting)?;
        let _removing = (mending != Mending::Refuse)
            .then(|| exclude_readers(root, notify))
            .transpose()?;
        let _committing = Lock::open(root, locks::COMMIT)?.hold(false, || {})?;
        let found = match mending {
            Mending::Rebuild => None,
            _ => Manifest::read(root)?.filter(|manifest| !manifest.log.is_empty()),
        };
        let mut store = Store::before_log(root, Manifest::new(recipe));
        match found {
            Some(manifest) => store.resume(manifest, tables)?,
            None => store.begin(tables)?,
        }
        key::provide(root)?;
        store.check_parts(mending == Mending::Repair, notify)?;
        if !store.state.parts.iter().any(|part| part.name == CONSTANTS) {
            let (part, _folder) =
                store.stage(CONSTANTS.into(), Vec::new(), &mut |table, file| {
                    constants[table].each_row(|row| file.push(&[Field::Number(0)], row));
                    Ok(())
                })?;
            let parts = vec![part];
            store.append(Entry {
                parts,
                ..Entry::default()
            })?;
        }
        let store = RwLock::new(store);
        Ok(Self {
            store,
            writing,
            notify,
        })
    }

    /// The store as of this writer's last commit.
    pub fn store(&self) -> RwLockReadGuard<'_, Store> {
        self.store.read().unwrap()
    }

    /// Commits `entry`, with a part for the modules that no other writer has stored meanwhile.
    pub fn commit(&self, mut modules: Vec<Analysed>, mut entry: Entry) -> Result<(), Error> {
        let mut part = self.store().stage_analysed(&modules)?;
        let mut store = self.store.write().unwrap();
        let _committing = store.lock_and_catch_up()?;
        let count = modules.len();
        modules.retain(|each| !store.state.stored.contains(&each.module.id));
        if let Some((stale, _)) = part.take_if(|_| modules.len() < count) {
            store.unstage(&stale.name);
            part = store.stage_analysed(&modules)?;
        }
        let (part, _folder) = part.unzip();
        entry.parts.extend(part);
        (entry.failures).retain(|module, _| !store.state.stored.contains(module));
        store.append(entry)
    }
}

pub(super) fn exclude_readers(root: &Path, notify: &dyn Fn(&str)) -> Result<Lock, Error> {
    let waiting = || notify("waiting for another loopfacts that is reading the store");
    Lock::open(root, locks::READERS)?.hold(false, waiting)
}

/// Makes sure that the folder is a store or is empty, since a store removes files.
pub(super) fn claim_folder(root: &Path) -> Result<(), Error> {
    fs::create_dir_all(root).map_err(|error| unwritable(root, error))?;
    let is_empty = holds_only(root, &[locks::FOLDER]);
    let folder = root.join(locks::FOLDER);
    if !is_empty
        && !folder.join(locks::WRITERS).is_file()
        && !matches!(Manifest::read(root), Ok(Some(_)))
    {
        let cause = "the folder holds other things and no store; name a new or empty folder";
        return Err(Error::file(root, cause));
    }
    make_folder(&folder)?;
    Lock::open(root, locks::WRITERS)?;
    Lock::open(root, locks::READERS)?;
    make_folder(&root.join(STAGING))
}

pub(super) fn owner(module: &Module) -> [Field<'_>; 3] {
    let Module { id, label, .. } = module;
    [(*id).into(), (*label.project).into(), (*label.path).into()]
}

impl Store {
    fn begin(&mut self, tables: &[Table]) -> Result<(), Error> {
        // From here on the store is empty, whatever is left of its files.
        self.replace(&self.root.join(manifest::NAME), &self.manifest.to_bytes())?;
        let folders = (tables.iter()).filter_map(|table| table.folder.split('/').next());
        for folder in BTreeSet::from_iter(folders.chain([super::tidy::FILES])) {
            let folder = self.root.join(folder);
            // Other rules may have had other relations, each with a folder.
            let is_table = |path: &Path| {
                folder
                    .join(path)
                    .join(CONSTANTS.to_owned() + ".parquet")
                    .exists()
            };
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let inner = entries.map(|entry| PathBuf::from(entry.file_name()));
            let inner = Vec::from_iter(inner.filter(|name| is_table(name)));
            remove_own(&folder, |path| {
                names::is_table_file(path) || inner.iter().any(|name| name == path)
            })?;
        }
        remove_own(&self.root.join(log::FOLDER), names::is_log_entry)?;
        make_folder(&self.root.join(log::FOLDER))?;
        let tables = tables.to_vec();
        self.append(Entry {
            tables,
            ..Entry::default()
        })
    }

    fn resume(&mut self, manifest: Manifest, tables: &[Table]) -> Result<(), Error> {
        let mut differences = manifest.recipe.differences(self.recipe());
        if differences.is_empty() {
            self.manifest = manifest;
            self.state.catch_up(&self.root, &self.manifest)?;
            differences.extend((self.state.tables != tables).then(|| "its tables differ".into()));
        }
        if !differences.is_empty() {
            let cause = format!(
                "the store was made in another way, and rows would mix: {}; use another store, or --rebuild to analyse everything again",
                differences.join(", ")
            );
            return Err(Error::file(&self.root.join(manifest::NAME), cause));
        }
        self.settle()
    }

    /// Without `repair` it looks only at sizes.
    fn check_parts(&mut self, repair: bool, notify: &dyn Fn(&str)) -> Result<(), Error> {
        if repair {
            // It has no checksum, and the end of the run makes it again.
            unless_gone(&self.files_table(), fs::remove_file(self.files_table()))?;
        }
        let mut entry = Entry::default();
        for part in &self.state.parts {
            for &(table, size, _) in &part.files {
                let path = self.file(&part.name, table);
                if !repair {
                    let found = fs::metadata(&path).map_err(|e| unreadable_part(&path, e))?;
                    check_size(&path, found.len(), size)?;
                } else if self.contents(part, table).is_err() {
                    notify(&format!("{} is damaged; dropping its part", path.display()));
                    entry.dropped_parts.push(part.name.clone());
                    break;
                }
            }
        }
        match entry.dropped_parts.is_empty() {
            true => Ok(()),
            false => self.append(entry),
        }
    }

    fn stage_analysed(&self, modules: &[Analysed]) -> Result<Option<Staged>, Error> {
        let mut fill = |table: usize, file: &mut Encoder| {
            let width = self.state.tables[table].owner_columns().len();
            for Analysed { module, batches } in modules {
                let owner = owner(module);
                for batch in batches {
                    batch[table].each_row(|row| file.push(&owner[..width], row));
                }
            }
            Ok(())
        };
        let listed = modules.iter().map(|each| each.module.clone()).collect();
        ((!modules.is_empty()).then(|| self.stage(fresh_name(), listed, &mut fill))).transpose()
    }
}
