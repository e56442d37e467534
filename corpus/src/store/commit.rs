//! One change to a store, such that a crash at any moment loses only what was not committed.
//!
//! A part is written under `staging`. Then, under a lock, an entry joins the log, the manifest is
//! replaced to count it, and the part's files move to their tables. Whoever takes the lock next
//! finishes those moves if they were cut short.

use super::columnar::Encoder;
use super::locks::{self, Lock};
use super::manifest::{self, Manifest};
use super::{Entry, Module, Part, STAGING, Store, log, unwritable};
use crate::hash;
use loopfacts_engine::Error;
pub(super) use loopfacts_engine::store_names::{CONSTANTS, NEXT};
use loopfacts_worker::{Temporary, stop_if_interrupted, uninterrupted};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process, time::SystemTime};

/// A part whose files are written, and their folder, which Ctrl-C removes.
pub(super) type Staged = (Part, Temporary<PathBuf>);

/// Adds the rows of a table, by its index, to a file.
pub(super) type Fill<'f> = dyn FnMut(usize, &mut Encoder) -> Result<(), Error> + 'f;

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

impl Store {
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

    pub(super) fn unstage(&self, part: &str) {
        // The end of the next run removes whatever is left.
        fs::remove_dir_all(self.root.join(STAGING).join(part)).ok();
    }

    /// Replaces a file whole, and durably. The caller holds the commit lock.
    pub(super) fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let next = self.root.join(STAGING).join(NEXT);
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
    pub(super) fn settle(&self) -> Result<(), Error> {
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
