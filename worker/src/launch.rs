//! Starts and ends one child process.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

/// Above this, huge pages speed up LLVM's tables by more than they cost.
pub(crate) const LARGE_INPUT: usize = 1 << 20;

/// Ended and waited for when dropped.
pub(crate) struct Running {
    id: Pid,
    /// Once there is one, the id may be another process's.
    status: Option<io::Result<ExitStatus>>,
}

/// A child, with the parent's ends of its standard input, output and error.
pub(crate) struct Launched {
    pub running: Running,
    pub stdin: PipeWriter,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}

pub(crate) fn spawn(command: &mut Command) -> io::Result<Launched> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = piped.stderr(Stdio::piped()).spawn()?;
    let (Some(stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three are piped")
    };
    Ok(Launched {
        running: Running {
            id: Pid::from_child(&child),
            status: None,
        },
        stdin: OwnedFd::from(stdin).into(),
        stdout: OwnedFd::from(stdout).into(),
        stderr: OwnedFd::from(stderr).into(),
    })
}

/// Makes a copy of this process serve. That works only before it has started a thread.
pub(crate) fn fork() -> io::Result<Launched> {
    let ((input, stdin), (stdout, output), (stderr, errors)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    let mut parents_ends = Some((stdin, stdout, stderr));
    let id = loopfacts_llvm_api::fork(|| {
        parents_ends = None;
        if (dup2_stdin(input)
            .and(dup2_stdout(output))
            .and(dup2_stderr(errors)))
        .is_ok()
        {
            crate::serve()
        }
    })?;
    let (Some(id), Some((stdin, stdout, stderr))) = (Pid::from_raw(id), parents_ends) else {
        unreachable!("only the parent gets here")
    };
    let running = Running { id, status: None };
    Ok(Launched {
        running,
        stdin,
        stdout,
        stderr,
    })
}

/// glibc grows a thread's own heap a page at a time.
pub(crate) fn tune_heap(command: &mut Command, input_bytes: usize) {
    const SETTING: &str = "GLIBC_TUNABLES";
    if std::env::var_os(SETTING).is_none() {
        let huge_pages = u8::from(input_bytes > LARGE_INPUT);
        let tunables = [
            "arena_max=1",
            "top_pad=4194304",
            &format!("hugetlb={huge_pages}"),
        ];
        let tunables = tunables.map(|each| format!("glibc.malloc.{each}"));
        command.env(SETTING, tunables.join(":"));
    }
}

/// Does much the same for the calling thread of a running process. Once glibc has seen a large
/// block freed, it serves blocks of that size from the heap, and keeps them there.
pub fn widen_heap() {
    for _ in 0..2 {
        std::hint::black_box(Vec::<u8>::with_capacity(8 << 20));
    }
}

impl Running {
    pub fn kill(&self) {
        if self.status.is_none() {
            kill_process(self.id, Signal::KILL).ok();
        }
    }

    pub fn has_ended(&mut self) -> bool {
        self.reap(WaitOptions::NOHANG).is_some()
    }

    /// Ends it, unless it has ended, and says how it did.
    pub fn end(&mut self) -> String {
        self.kill();
        match self.reap(WaitOptions::empty()) {
            Some(Ok(status)) => status.to_string(),
            Some(Err(error)) => error.to_string(),
            None => unreachable!("this wait blocks"),
        }
    }

    fn reap(&mut self, options: WaitOptions) -> Option<&io::Result<ExitStatus>> {
        if self.status.is_none() {
            let waited = rustix::io::retry_on_intr(|| waitpid(Some(self.id), options));
            let status = |(_, status): (Pid, rustix::process::WaitStatus)| {
                ExitStatus::from_raw(status.as_raw())
            };
            self.status = waited
                .map_err(io::Error::from)
                .transpose()
                .map(|ended| ended.map(status));
        }
        self.status.as_ref()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}
