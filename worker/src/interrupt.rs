//! Ends the program on Ctrl-C or a like signal, leaving no child process or temporary file.
//!
//! A thread does the cleaning, so other threads may see their children die first. They call
//! [`stop_if_interrupted`] before they report or store such a death.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

const SIGNALS: [Signal; 3] = [Signal::INT, Signal::TERM, Signal::HUP];
/// A terminal signals the children too, and a second signal would cut their own cleaning short.
const HEAD_START: Duration = Duration::from_millis(30);
const GRACE: Duration = Duration::from_secs(1);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static TEMPORARY: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn temporary() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TEMPORARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file or folder that removes itself when dropped, and that a signal removes too.
pub struct Temporary<T> {
    // Dropped first, so that it is listed for as long as it exists.
    owner: T,
    _listed: Listed,
}

struct Listed(PathBuf);

impl<T: AsRef<Path>> Temporary<T> {
    /// No signal comes between `create` and the listing of its path.
    pub fn new(create: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        stop_if_interrupted();
        let mut paths = temporary();
        let owner = create()?;
        let _listed = Listed(owner.as_ref().to_owned());
        paths.insert(owner.as_ref().to_owned());
        Ok(Self { owner, _listed })
    }

    /// Hands the owner over, as for a rename.
    pub fn finish<R>(self, with: impl FnOnce(T) -> R) -> R {
        stop_if_interrupted();
        with(self.owner)
    }
}

impl Temporary<TempDir> {
    /// A new folder in the system's place for them.
    pub fn folder() -> io::Result<Self> {
        Self::new(|| TempDir::with_prefix("loopfacts-"))
    }
}

impl<T> Deref for Temporary<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.owner
    }
}

impl<T> DerefMut for Temporary<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.owner
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        temporary().remove(&self.0);
    }
}

/// Never returns once a signal is ending the program.
pub fn stop_if_interrupted() {
    while INTERRUPTED.load(Ordering::SeqCst) {
        thread::park();
    }
}

/// A signal waits for the end of `work`, which must be brief and must make no [`Temporary`].
pub fn uninterrupted<R>(work: impl FnOnce() -> R) -> R {
    stop_if_interrupted();
    let _cleaning_waits = temporary();
    work()
}

/// From now on SIGINT, SIGTERM and SIGHUP clean up before they end the program. A signal that is
/// ignored, as under `nohup`, stays so. This is for a program's `main`, and never for a library.
pub fn clean_up_on_signals() -> io::Result<()> {
    let status = fs::read_to_string("/proc/self/status")?;
    let ignored = (status.lines().find_map(|line| line.strip_prefix("SigIgn:")))
        .and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0);
    let mut signals = Signals::new::<_, i32>([])?;
    let handle = signals.handle();
    thread::Builder::new().spawn(move || {
        let caught = signals.forever().next();
        caught.and_then(Signal::from_named_raw).map(end)
    })?;
    for number in SIGNALS.map(Signal::as_raw) {
        if ignored >> (number - 1) & 1 == 0 {
            handle.add_signal(number)?;
            signal_hook::flag::register(number, INTERRUPTED.clone())?;
        }
    }
    Ok(())
}

/// Ends the program from any thread, with the cleaning that a signal brings.
pub fn exit_cleanly(code: i32) -> ! {
    let _paths = clean_up(Signal::TERM);
    std::process::exit(code)
}

fn end(signal: Signal) {
    let _paths = clean_up(signal);
    // Dying of the signal tells a shell or `make` to stop as well.
    signal_hook::low_level::emulate_default_handler(signal.as_raw()).ok();
    std::process::abort()
}

fn clean_up(signal: Signal) -> MutexGuard<'static, BTreeSet<PathBuf>> {
    INTERRUPTED.store(true, Ordering::SeqCst);
    end_descendants(signal);
    // Held to the end, so that nothing new is made.
    let paths = temporary();
    for path in paths.iter() {
        fs::remove_file(path)
            .or_else(|_| fs::remove_dir_all(path))
            .ok();
    }
    paths
}

fn end_descendants(signal: Signal) {
    let (start, mut family, mut told) = (Instant::now(), vec![getpid()], Vec::new());
    while start.elapsed() < 2 * GRACE {
        // Once found, a process stays in the family, though its parent dies.
        let processes = processes();
        let mut next = 0;
        while let Some(&member) = family.get(next) {
            for each in processes.iter().filter(|each| each.parent == member) {
                family.extend((!family.contains(&each.id)).then_some(each.id));
            }
            next += 1;
        }
        let mut any_alive = false;
        for each in processes
            .iter()
            .filter(|each| family[1..].contains(&each.id))
        {
            any_alive |= !each.has_ended;
            if each.has_ended {
                waitpid(Some(each.id), WaitOptions::NOHANG).ok();
            } else if start.elapsed() > GRACE {
                kill_process(each.id, Signal::KILL).ok();
            } else if start.elapsed() > HEAD_START && !told.contains(&each.id) {
                kill_process(each.id, signal).ok();
                told.push(each.id);
            }
        }
        if !any_alive {
            return;
        }
        thread::sleep(Duration::from_millis(5));
    }
}

struct Running {
    id: Pid,
    parent: Pid,
    has_ended: bool,
}

fn processes() -> Vec<Running> {
    let read = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The fields follow the program's name, which is in brackets and may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let has_ended = fields.next()? == "Z";
        let parent = Pid::from_raw(fields.next()?.parse().ok()?)?;
        Some(Running {
            id,
            parent,
            has_ended,
        })
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(read).collect()
}
