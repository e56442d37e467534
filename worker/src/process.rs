//! One child process, as its parent sees it.

use std::io::{self, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::{Serialize, de::DeserializeOwned};

use crate::Cause;
use crate::error::excerpt;
use crate::error::garbled;
use crate::protocol::{encode, read_frame, write_frame};

/// Frames read ahead of the caller. Beyond these, the child waits.
const BACKLOG: usize = 256;
const MOST_STDERR: u64 = 16 << 10;

/// What one request may take.
#[derive(Clone, Copy)]
pub struct Budget {
    pub silence: Duration,
    pub memory: u64,
    /// When the whole request began, and how long it may take.
    pub time: Option<(Instant, Duration)>,
}

/// Each pipe has a thread, so that no state of the child can block the caller for ever.
pub struct Process {
    child: Child,
    requests: Sender<Vec<u8>>,
    replies: Receiver<Vec<u8>>,
    stderr: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::piped()).spawn()?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let (requests, outgoing) = mpsc::channel::<Vec<u8>>();
        let (incoming, replies) = mpsc::sync_channel(BACKLOG);
        let mut process = Self {
            child,
            requests,
            replies,
            stderr: None,
        };
        thread::Builder::new().spawn(move || {
            outgoing
                .iter()
                .try_for_each(|frame| write_frame(&mut stdin, &frame))
        })?;
        thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::with_capacity(1 << 16, stdout);
            while read_frame(&mut stdout).is_ok_and(|frame| incoming.send(frame).is_ok()) {}
        })?;
        process.stderr = Some(thread::Builder::new().spawn(move || {
            let mut start = Vec::new();
            stderr
                .by_ref()
                .take(MOST_STDERR)
                .read_to_end(&mut start)
                .ok();
            io::copy(&mut stderr, &mut io::sink()).ok();
            start
        })?);
        Ok(process)
    }

    /// A dead child is noticed by the next receive.
    pub fn send_bytes(&self, bytes: Vec<u8>) {
        self.requests.send(bytes).ok();
    }

    pub fn send(&self, request: &impl Serialize) {
        self.send_bytes(encode(request));
    }

    pub fn receive_bytes(&mut self, budget: Budget) -> Result<Vec<u8>, Cause> {
        let (mut wait, mut late) = (budget.silence, Cause::Hung(budget.silence));
        if let Some((began, limit)) = budget.time {
            let left = (limit.checked_sub(began.elapsed())).ok_or(Cause::TimeLimit(limit))?;
            if left < wait {
                (wait, late) = (left, Cause::TimeLimit(limit));
            }
        }
        self.replies
            .recv_timeout(wait)
            .map_err(|error| match error {
                RecvTimeoutError::Timeout => late,
                RecvTimeoutError::Disconnected => self.cause_of_death(budget),
            })
    }

    pub fn receive<T: DeserializeOwned>(&mut self, budget: Budget) -> Result<T, Cause> {
        postcard::from_bytes(&self.receive_bytes(budget)?).map_err(|_| garbled())
    }

    fn cause_of_death(&mut self, budget: Budget) -> Cause {
        crate::stop_if_interrupted();
        // A dying process closes its pipes just before it has a status.
        let deadline = Instant::now() + Duration::from_secs(1);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        self.child.kill().ok();
        let status =
            (self.child.wait()).map_or_else(|error| error.to_string(), |status| status.to_string());
        let stderr = self
            .stderr
            .take()
            .and_then(|reader| reader.join().ok())
            .unwrap_or_default();
        let stderr = String::from_utf8_lossy(&stderr);
        let signs = ["out of memory", "bad_alloc", "memory allocation of"];
        if signs.iter().any(|sign| stderr.contains(sign)) {
            Cause::OutOfMemory(budget.memory)
        } else if stderr.contains("Broken module found") {
            // The parser verifies a module that has debug info, and aborts if it fails.
            Cause::Invalid(excerpt(
                stderr.split("LLVM ERROR").next().unwrap_or_default(),
            ))
        } else {
            Cause::Crashed {
                status,
                stderr: excerpt(&stderr),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
