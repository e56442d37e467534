//! Waits for files to change. It watches folders, since editors often save by renaming.

use loopfacts_engine::Error;
use loopfacts_engine::input::Stamp;
use loopfacts_engine::paths::real_path;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use walkdir::WalkDir;

/// The steps of one save come closer together than this.
const QUIET: Duration = Duration::from_millis(5);
/// A folder that is never quiet still gets its updates.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

pub struct Monitor {
    watcher: RecommendedWatcher,
    events: Receiver<()>,
    /// Folders whose subfolders are watched too.
    roots: Vec<PathBuf>,
    rules: Vec<PathBuf>,
    rule_stamps: Vec<(PathBuf, Stamp)>,
}

impl Monitor {
    /// `rules` are files and folders of rules.
    pub fn new(inputs: &[PathBuf], rules: Vec<PathBuf>) -> Result<Self, Error> {
        let (sender, events) = channel();
        // Reading the files raises events too. An error may stand for events that were lost.
        let notice = move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                sender.send(()).ok();
            }
        };
        let watcher = notify::recommended_watcher(notice)
            .map_err(|error| Error::System(format!("cannot watch files: {error}")))?;
        let paths: Vec<PathBuf> = inputs
            .iter()
            .chain(&rules)
            .map(|path| real_path(path))
            .collect();
        let roots = paths.iter().filter(|path| path.is_dir()).cloned().collect();
        let mut monitor = Self {
            watcher,
            events,
            roots,
            rules,
            rule_stamps: Vec::new(),
        };
        for root in &monitor.roots {
            // A project's folder holds its build tree, and its sources are followed one by one.
            let mode = if loopfacts_engine::input::project_file(root).is_some() {
                RecursiveMode::NonRecursive
            } else {
                RecursiveMode::Recursive
            };
            monitor
                .watcher
                .watch(root, mode)
                .map_err(|error| Error::file(root, format!("cannot watch it: {error}")))?;
        }
        monitor
            .roots
            .retain(|root| loopfacts_engine::input::project_file(root).is_none());
        monitor.follow(
            paths
                .iter()
                .filter(|path| !path.is_dir())
                .map(|path| &**path),
        );
        monitor.rule_stamps = monitor.stamp_rules();
        Ok(monitor)
    }

    /// Also waits for these files from now on.
    pub fn follow<'p>(&mut self, files: impl Iterator<Item = &'p Path>) {
        let folders: FxHashSet<&Path> = files.filter_map(Path::parent).collect();
        for folder in folders
            .into_iter()
            .filter(|folder| !self.roots.iter().any(|root| folder.starts_with(root)))
        {
            // A folder that is gone shows up as an error on its files.
            self.watcher.watch(folder, RecursiveMode::NonRecursive).ok();
        }
    }

    /// Returns when something may have changed: `true` if the rules have.
    pub fn wait(&mut self) -> Result<bool, Error> {
        self.events
            .recv()
            .map_err(|_| Error::System("the file watcher stopped".into()))?;
        let start = Instant::now();
        while start.elapsed() < LONGEST_WAIT && self.events.recv_timeout(QUIET).is_ok() {}
        let stamps = self.stamp_rules();
        Ok(std::mem::replace(&mut self.rule_stamps, stamps) != self.rule_stamps)
    }

    fn stamp_rules(&self) -> Vec<(PathBuf, Stamp)> {
        let entries = self
            .rules
            .iter()
            .flat_map(|path| WalkDir::new(path).sort_by_file_name())
            .flatten();
        let is_rules = |entry: &walkdir::DirEntry| {
            entry.path().is_file()
                && (entry.depth() == 0 || entry.path().extension().is_some_and(|e| e == "dl"))
        };
        entries
            .filter(is_rules)
            .map(|entry| (entry.path().to_owned(), Stamp::of(entry.path())))
            .collect()
    }
}
