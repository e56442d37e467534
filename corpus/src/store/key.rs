//! The secret by which the processes of a cluster prove to each other that they can read the store.

use super::writer::claim_folder;
use super::{Store, locks, unwritable};
use loopfacts_engine::Error;
pub(super) use loopfacts_engine::store_names::KEY as NAME;
use std::path::Path;
use std::{fs, io};

/// Gives the store a key if it has none. The caller holds the commit lock.
pub(super) fn provide(root: &Path) -> Result<(), Error> {
    let (path, mut key) = (root.join(NAME), [0; 32]);
    if path.exists() {
        return Ok(());
    }
    getrandom::fill(&mut key).map_err(|error| unwritable(&path, error))?;
    loopfacts_engine::output::write(&path, &key)
}

/// For a run that will write to the store, and may be about to begin it.
pub fn key_to_write(root: &Path) -> Result<Vec<u8>, Error> {
    claim_folder(root)?;
    let committing = locks::Lock::open(root, locks::COMMIT)?.hold(false, || {})?;
    provide(root)?;
    drop(committing);
    key_to_read(root)
}

/// A store may have no key and be read-only. Its identity is random too, if shorter, and stands in.
pub fn key_to_read(root: &Path) -> Result<Vec<u8>, Error> {
    let path = root.join(NAME);
    match fs::read(&path) {
        Ok(key) if key.is_empty() => Err(Error::file(&path, "the file is empty; remove it")),
        Ok(key) => Ok(key),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Ok(Store::open(root)?.identity().into())
        }
        Err(error) => Err(Error::file(&path, format!("cannot read it: {error}"))),
    }
}
