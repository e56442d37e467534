//! Copies the process, which is some milliseconds quicker than starting its program again.

use std::{fs, io};

/// Gives the id of a copy that runs `child` and never returns. Fails if the process has started
/// any thread, whose locks the copy could never take.
pub fn fork(child: impl FnOnce()) -> io::Result<i32> {
    // A folder has two links more than it has folders in it.
    if std::os::unix::fs::MetadataExt::nlink(&fs::metadata("/proc/self/task")?) != 3 {
        return Err(io::Error::other("the process has several threads"));
    }
    // SAFETY: this is the only thread, so the copy is whole.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(child)).ok();
            std::process::abort()
        }
        id => Ok(id),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_process_with_threads_is_not_copied() {
        let forked = std::thread::spawn(|| super::fork(|| ())).join().unwrap();
        assert!(forked.is_err());
    }
}
