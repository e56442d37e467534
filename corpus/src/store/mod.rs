//! A store on disk.
//!
//! Each table is a folder of Parquet files. A *part* is one file in each table's folder, with all
//! the rows of some modules; no module is in two parts, so a glob over a folder gives each row once.
//! The `log` lists the parts and the input files, and the `manifest` says which entries of the log
//! count. Replacing the manifest is what commits (`commit`). After a run, `tidy` rewrites the parts
//! that hold modules which no input has any more.

mod columnar;
mod commit;
mod key;
mod locks;
mod log;
mod manifest;
mod packed;
mod table;
mod tidy;
mod writer;

pub use key::{key_to_read, key_to_write};
pub(super) use log::{Entry, Failure, File, Label, Member, Module, ModuleId, Part, State};
pub(super) use manifest::Recipe;
pub(super) use packed::Packed;
pub(super) use table::{Column, Field, Table, Type};
pub use writer::Mending;
pub(super) use writer::{Analysed, Writer};

use locks::Lock;
use loopfacts_engine::Error;
use loopfacts_engine::output::unwritable;
use loopfacts_engine::store_names::{self as names, STAGING};
use manifest::Manifest;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

/// The store as of one commit. Its parts stay on disk for as long as this is open.
pub struct Store {
    pub(super) root: PathBuf,
    manifest: Manifest,
    pub(super) state: State,
    _reading: Option<Lock>,
}

impl Store {
    pub fn open(root: &Path) -> Result<Self, Error> {
        // A store on a read-only disk may have been copied without its locks.
        let reading = Lock::to_read(root, locks::READERS);
        let _committing = Lock::to_read(root, locks::COMMIT);
        let manifest = Manifest::read(root)?.ok_or_else(|| {
            Error::file(
                root,
                "there is no store here; `loopfacts corpus index` makes one",
            )
        })?;
        let mut store = Self::before_log(root, manifest);
        store.state.catch_up(root, &store.manifest)?;
        if store.state.tables.is_empty() {
            let cause = "the store holds nothing yet; run `loopfacts corpus index` again";
            return Err(Error::file(root, cause));
        }
        store._reading = reading;
        Ok(store)
    }

    fn before_log(root: &Path, manifest: Manifest) -> Self {
        Self {
            root: root.to_owned(),
            manifest,
            state: State::default(),
            _reading: None,
        }
    }

    pub(super) fn recipe(&self) -> &Recipe {
        &self.manifest.recipe
    }

    /// Whether a run has committed something and not yet ended.
    pub(super) fn is_untidy(&self) -> bool {
        self.manifest.log.end - self.manifest.log.start > 1
    }

    /// Is drawn when the store is begun.
    pub(super) fn identity(&self) -> &str {
        &self.manifest.store_id
    }

    /// The index of the table in this folder.
    pub(super) fn table(&self, folder: &str) -> Result<usize, Error> {
        (self.state.tables.iter())
            .position(|table| table.folder == folder)
            .ok_or_else(|| damaged(&self.root, format!("it has no table `{folder}`")))
    }

    fn file(&self, part: &str, table: usize) -> PathBuf {
        (self.root.join(&self.state.tables[table].folder)).join(format!("{part}.parquet"))
    }

    /// Where a file waits between being written and being moved to its table.
    fn staged_file(&self, part: &str, table: usize) -> PathBuf {
        self.root.join(STAGING).join(part).join(table.to_string())
    }

    /// The checked contents of a part's file, if the part has rows in that table.
    fn contents(&self, part: &Part, table: usize) -> Result<Option<Vec<u8>>, Error> {
        let Some(&(_, size, checksum)) = part.files.iter().find(|file| file.0 == table) else {
            return Ok(None);
        };
        let path = self.file(&part.name, table);
        // The move may be still to come, or happen between the two attempts.
        let bytes = (fs::read(&path))
            .or_else(|_| fs::read(self.staged_file(&part.name, table)))
            .or_else(|_| fs::read(&path))
            .map_err(|error| unreadable_part(&path, error))?;
        check_size(&path, bytes.len() as u64, size)?;
        match super::hash(&bytes) == checksum {
            true => Ok(Some(bytes)),
            false => Err(damaged_part(&path, "its checksum is wrong")),
        }
    }

    /// Hands `each` the module and the other fields of every row that a part has in a table.
    pub(super) fn read(
        &self,
        part: &Part,
        table: usize,
        each: &mut dyn FnMut(ModuleId, &[Field]),
    ) -> Result<(), Error> {
        let Some(bytes) = self.contents(part, table)? else {
            return Ok(());
        };
        let layout = &self.state.tables[table];
        let skipped = layout.owner_columns().len();
        let mut row = |fields: &[Field]| each(fields[0].number(), &fields[skipped..]);
        columnar::read(bytes, &layout.all_columns(), &mut row)
            .map_err(|cause| damaged_part(&self.file(&part.name, table), cause))
    }
}

fn check_size(path: &Path, found: u64, expected: u64) -> Result<(), Error> {
    match found == expected {
        true => Ok(()),
        false => Err(damaged_part(
            path,
            format!("it has {found} bytes, and should have {expected}"),
        )),
    }
}

fn unreadable_part(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => damaged_part(path, "the file is missing"),
        _ => Error::file(path, format!("cannot read it: {error}")),
    }
}

fn damaged_part(path: &Path, cause: impl fmt::Display) -> Error {
    let cure = "`loopfacts corpus index` with --repair analyses its modules again";
    Error::file(path, format!("the store is damaged: {cause}; {cure}"))
}

fn damaged(path: &Path, cause: impl fmt::Display) -> Error {
    let cure = "`loopfacts corpus index` with --rebuild starts it afresh";
    Error::file(path, format!("the store is damaged: {cause}; {cure}"))
}

#[cfg(test)]
mod mutations;
