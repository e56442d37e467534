//! Writes a file whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Replaces the file at `path`, or leaves it as it was. A device or a pipe is written in place.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would replace it.
    if existing
        .as_ref()
        .is_some_and(|metadata| !metadata.is_file())
    {
        return match fs::write(path, bytes) {
            // A reader such as `head` has all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        };
    }
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::metadata(folder)?;
    let mut file = crate::Temporary::new(|| {
        tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)
    })?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.finish(|file| file.persist(target))
        .map(drop)
        .map_err(|failure| failure.error)
}
