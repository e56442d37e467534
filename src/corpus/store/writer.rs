//! Changes a store, so that a crash at any moment loses only what was not committed.
//!
//! A part is written under `staging`. Then, under a lock, an entry joins the log, the manifest is
//! replaced to count it, and the part's files move to their tables. Whoever takes the lock next
//! finishes those moves if they were cut short.

use super::columnar::Encoder;
use super::locks::{self, Lock};
use super::manifest::{self, Manifest};
use super::{Entry, Field, Module, Packed, Part, Recipe, STAGING, Store, Table};
use super::{check_size, log, unreadable_part, unwritable};
use crate::Error;
use crate::corpus::hash;
use loopfacts_worker::{Temporary, stop_if_interrupted, uninterrupted};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{RwLock, RwLockReadGuard};
use std::{fs, process, time::SystemTime};

/// The part with the rows that belong to no module. It has a file in every table, so that a glob
/// always finds one.
pub(super) const CONSTANTS: &str = "constants";

/// What to do about a store that cannot be added to as it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mending {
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

/// A part whose files are written, and their folder, which Ctrl-C removes.
pub(super) type Staged = (Part, Temporary<PathBuf>);

/// Adds the rows of a table, by its index, to a file.
pub(super) type Fill<'f> = dyn FnMut(usize, &mut Encoder) -> Result<(), Error> + 'f;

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
fn claim_folder(root: &Path) -> Result<(), Error> {
    fs::create_dir_all(root).map_err(|error| unwritable(root, error))?;
    let is_empty = fs::read_dir(root).is_ok_and(|mut entries| {
        entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == locks::FOLDER))
    });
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

pub(super) fn make_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(|error| unwritable(path, error))
}

/// Passes the outcome of removing or moving something that may be gone already.
pub(super) fn unless_gone(path: &Path, outcome: io::Result<()>) -> Result<(), Error> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unwritable(path, error)),
        _ => Ok(()),
    }
}

fn sync(path: &Path) -> Result<(), Error> {
    (fs::File::open(path).and_then(|file| file.sync_all())).map_err(|error| unwritable(path, error))
}

pub(super) fn fresh_name() -> String {
    let seed = (process::id(), SystemTime::now());
    format!("{:016x}", RandomState::new().hash_one(seed))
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
        for folder in folders.chain([log::FOLDER, super::tidy::FILES]) {
            let path = self.root.join(folder);
            unless_gone(&path, fs::remove_dir_all(&path))?;
        }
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

    pub(super) fn lock_and_catch_up(&mut self) -> Result<Lock, Error> {
        let lock = Lock::open(&self.root, locks::COMMIT)?.hold(false, || {})?;
        self.manifest = (Manifest::read(&self.root)?)
            .ok_or_else(|| Error::file(&self.root, "the store has been removed"))?;
        if self.state.next != self.manifest.log.end {
            self.state.catch_up(&self.root, &self.manifest)?;
            self.settle()?;
        }
        Ok(lock)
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

    /// Writes the files of a part, where no glob finds them.
    pub(super) fn stage(
        &self,
        name: String,
        modules: Vec<Module>,
        fill: &mut Fill,
    ) -> Result<Staged, Error> {
        let path = self.root.join(STAGING).join(&name);
        let folder = Temporary::new(|| fs::create_dir_all(&path).map(|()| path.clone()));
        let folder = folder.map_err(|error| unwritable(&path, error))?;
        let (rows, files) = (0, Vec::new());
        let mut part = Part {
            name,
            modules,
            rows,
            files,
        };
        let written = self
            .write_files(&mut part, fill)
            .and_then(|()| sync(&folder));
        written.inspect_err(|_| self.unstage(&part.name))?;
        Ok((part, folder))
    }

    fn write_files(&self, part: &mut Part, fill: &mut Fill) -> Result<(), Error> {
        for (index, table) in self.state.tables.iter().enumerate() {
            let path = self.file(&part.name, index);
            let mut file = Encoder::new(&table.all_columns()).map_err(|e| unwritable(&path, e))?;
            fill(index, &mut file)?;
            if file.rows() > 0 || part.name == CONSTANTS {
                part.rows += file.rows() as u64;
                let bytes = file.finish().map_err(|e| unwritable(&path, e))?;
                stop_if_interrupted();
                fs::write(self.staged_file(&part.name, index), &bytes)
                    .map_err(|e| unwritable(&path, e))?;
                part.files.push((index, bytes.len() as u64, hash(&bytes)));
            }
        }
        // After all the writes, so that the disk can take them together.
        (part.files.iter()).try_for_each(|file| sync(&self.staged_file(&part.name, file.0)))
    }

    fn unstage(&self, part: &str) {
        // The end of the next run removes whatever is left.
        fs::remove_dir_all(self.root.join(STAGING).join(part)).ok();
    }

    /// Replaces a file whole, and durably. The caller holds the commit lock.
    pub(super) fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let next = self.root.join(STAGING).join("next");
        let written = fs::File::create(&next)
            .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))
            .and_then(|()| fs::rename(&next, path));
        written.map_err(|error| {
            fs::remove_file(&next).ok();
            unwritable(path, error)
        })?;
        path.parent().map_or(Ok(()), sync)
    }

    /// Makes `bytes` the last entry of a log that starts at `first`.
    pub(super) fn write_entry(&mut self, bytes: &[u8], first: u64) -> Result<(), Error> {
        let mut manifest = self.manifest.clone();
        self.replace(&log::path(&self.root, manifest.log.end), bytes)?;
        manifest.log = first..manifest.log.end + 1;
        self.replace(&self.root.join(manifest::NAME), &manifest.to_bytes())?;
        self.manifest = manifest;
        Ok(())
    }

    /// Commits. The caller holds the commit lock.
    pub(super) fn append(&mut self, entry: Entry) -> Result<(), Error> {
        uninterrupted(|| {
            if let Err(error) = self.write_entry(&log::seal(&entry), self.manifest.log.start) {
                // Frees the space on a full disk, unless the commit did take effect.
                if Manifest::read(&self.root)
                    .is_ok_and(|now| now.is_some_and(|now| now.log == self.manifest.log))
                {
                    entry.parts.iter().for_each(|part| self.unstage(&part.name));
                }
                return Err(error);
            }
            self.state.apply(entry);
            self.settle()
        })
    }

    /// Brings the tables' folders up to the last entry. Old files go first, so that a glob never
    /// gives a row twice.
    fn settle(&self) -> Result<(), Error> {
        for part in &self.state.dropped_parts {
            for path in (0..self.state.tables.len()).map(|table| self.file(part, table)) {
                unless_gone(&path, fs::remove_file(&path))?;
            }
        }
        let is_staged = |part: &&Part| self.root.join(STAGING).join(&part.name).exists();
        if let Some(part) = self.state.parts.last().filter(is_staged) {
            for &(table, ..) in &part.files {
                let path = self.file(&part.name, table);
                if part.name == CONSTANTS {
                    make_folder(&self.root.join(&self.state.tables[table].folder))?;
                }
                unless_gone(
                    &path,
                    fs::rename(self.staged_file(&part.name, table), &path),
                )?;
            }
            let folder = self.root.join(STAGING).join(&part.name);
            unless_gone(&folder, fs::remove_dir(&folder))?;
        }
        Ok(())
    }
}
