//! Tells that a file is unchanged without reading it.

use super::walk::Found;
use crate::hash;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Differs once the file, its headers, its compiler or its flags have changed.
pub(super) fn of(found: &Found, flags: &[OsString], headers: &[Arc<str>]) -> Option<u64> {
    as_of(SystemTime::now(), found, flags, headers)
}

/// For a file that was read after `moment`. `None` if it may have changed since then.
pub(super) fn as_of(
    moment: SystemTime,
    found: &Found,
    flags: &[OsString],
    headers: &[Arc<str>],
) -> Option<u64> {
    // A published version never changes.
    if found.release.is_some() {
        return Some(found.name_hash);
    }
    let path = &found.input.path;
    let (mut bytes, mut compiler) = (Vec::new(), None);
    if let Some(language) = found.input.language() {
        compiler = loopfacts_engine::input::compiler(language).ok();
        bytes.extend(format!("{:?} {flags:?} {compiler:?}", found.input).bytes());
    }
    let headers = headers.iter().map(|header| Path::new(&**header));
    for path in headers
        .chain([&**path])
        .chain(compiler.as_deref().filter(|each| each.is_file()))
    {
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        // Two writes within one tick of the file system's clock get the same time.
        let tick = match file.ctime_nsec() {
            0 => Duration::from_secs(2),
            _ => Duration::from_millis(20),
        };
        let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
        (UNIX_EPOCH + changed + tick < moment).then_some(())?;
        let times = [
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        ];
        bytes.extend(
            times
                .into_iter()
                .chain([file.len() as i64])
                .flat_map(i64::to_le_bytes),
        );
    }
    (!found.is_crate).then(|| hash(&bytes))
}
