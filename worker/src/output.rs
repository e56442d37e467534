//! Writes a file whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

enum Destination {
    /// A regular file, or the place for one.
    File(PathBuf),
    /// A device, a pipe or an open descriptor, which a rename would cut off from its other users.
    Stream(File),
}

/// Replaces the file at `path`, or leaves it as it was. Links are followed, and a device, a pipe or
/// a descriptor such as `/dev/stdout` is written in place.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match destination(path)? {
        Destination::File(target) => replace(&target, bytes),
        Destination::Stream(mut stream) => match stream.write_all(bytes) {
            // A reader such as `head` has all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        },
    }
}

/// Follows links one at a time, since the last may dangle and one on the way may be a descriptor.
fn destination(path: &Path) -> io::Result<Destination> {
    let own_descriptors = fs::canonicalize("/dev/fd").ok();
    let append = |path: &Path| File::options().append(true).open(path);
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = fs::canonicalize(path.parent().ok_or(io::ErrorKind::IsADirectory)?)?;
        if Some(&folder) == own_descriptors.as_ref() {
            // A copy of the descriptor shares its position with the shell's.
            return Ok(Destination::Stream(match path.file_name() {
                Some(name) if name == "1" => io::stdout().as_fd().try_clone_to_owned()?.into(),
                Some(name) if name == "2" => io::stderr().as_fd().try_clone_to_owned()?.into(),
                _ => append(&path)?,
            }));
        }
        let is_descriptor = folder.starts_with("/proc");
        match fs::symlink_metadata(&path) {
            Ok(link) if link.is_symlink() && !is_descriptor => {
                path = folder.join(fs::read_link(&path)?);
            }
            Ok(other) if !other.is_file() => return append(&path).map(Destination::Stream),
            _ => return Ok(Destination::File(path)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut file = crate::Temporary::new(|| {
        tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)
    })?;
    if let Ok(existing) = fs::metadata(target) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(bytes)?;
    file.finish(|file| file.persist(target))
        .map(drop)
        .map_err(|failure| failure.error)
}
