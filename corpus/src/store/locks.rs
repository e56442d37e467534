//! The file locks of a store. The system frees those of a process that dies.

use super::unwritable;
use loopfacts_engine::Error;
pub(super) use loopfacts_engine::store_names::LOCKS as FOLDER;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

/// Held for a whole run: shared by shards, and by one process alone to remove anything.
pub(super) const WRITERS: &str = "writers";
/// Shared by those who read parts, and held alone to remove parts.
pub(super) const READERS: &str = "readers";
/// Held alone for the moment of a commit, and shared to read the log.
pub(super) const COMMIT: &str = "commit";

/// Is released when dropped.
pub(super) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Shares a lock, if the store has it.
    pub fn to_read(root: &Path, name: &str) -> Option<Self> {
        let path = root.join(FOLDER).join(name);
        let file = File::open(&path).ok()?;
        file.lock_shared().ok()?;
        Some(Self { file, path })
    }

    /// A lock that is not held yet.
    pub fn open(root: &Path, name: &str) -> Result<Self, Error> {
        let path = root.join(FOLDER).join(name);
        let mut options = File::options();
        let file = options.read(true).append(true).create(true).open(&path);
        let file = file.map_err(|error| unwritable(&path, error))?;
        Ok(Self { file, path })
    }

    /// Whether it was free, and is now held.
    pub fn try_hold(&self, is_shared: bool) -> Result<bool, Error> {
        let attempt = match is_shared {
            true => self.file.try_lock_shared(),
            false => self.file.try_lock(),
        };
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(self.refused(error)),
        }
    }

    /// Calls `waiting` if it has to wait.
    pub fn hold(self, is_shared: bool, waiting: impl FnOnce()) -> Result<Self, Error> {
        if !self.try_hold(is_shared)? {
            waiting();
            let held = match is_shared {
                true => self.file.lock_shared(),
                false => self.file.lock(),
            };
            held.map_err(|error| self.refused(error))?;
        }
        Ok(self)
    }

    pub fn release(&self) {
        // Closing the file would release it too, but for a child between its fork and its exec.
        self.file.unlock().ok();
    }

    fn refused(&self, error: std::io::Error) -> Error {
        let cause = format!("cannot lock it: {error}; a store needs a file system with locks");
        Error::file(&self.path, cause)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.release();
    }
}
