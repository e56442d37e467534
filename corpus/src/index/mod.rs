//! Brings a store up to date with some inputs.
//!
//! `walk` lists the files, and those that have changed go to the threads of a `run`. There `reading`
//! gets the modules of a file, `analysing` splits each into batches of functions, `rows` turns those
//! into rows in an `evaluator` process, and `pending` gathers whole modules into commits.

mod analysing;
mod archive;
mod evaluator;
mod identity;
mod pending;
mod reading;
mod rows;
mod run;
mod stamp;
mod task;
mod walk;

use super::store::{Entry, File, Recipe, State, Writer};
use super::{Store, agree};
pub use evaluator::serve_if_evaluator;
use loopfacts_datalog::Cluster;
use loopfacts_engine::Error;
pub(super) use rows::LOOP_SITE;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::path::Path;
use task::dotted;
pub use task::{Allowance, Indexing, Shard};
use walk::{Found, Listing};

/// What a run did with its share of the files.
#[derive(Default)]
pub struct Outcome {
    pub files: usize,
    pub unchanged: usize,
    pub removed: usize,
    pub analysed: usize,
    pub errors: Vec<Error>,
    /// In the whole store.
    pub modules: usize,
    pub loops: usize,
}

impl Indexing<'_> {
    /// In a cluster, process 0 gets the outcome of them all.
    pub fn run(&self, mut cluster: Option<&mut Cluster>) -> Result<Outcome, Error> {
        let mut listing = walk::list(self.inputs, self.store, self.notify);
        if let Some(list) = self.crates {
            listing.add_releases(list);
        }
        let mut own = self.share(&listing.files);
        if let Some(cluster) = &mut cluster {
            let files = Vec::from_iter(listing.files.iter().map(|file| (&file.key, file.size)));
            agree(cluster, "input files", &format!("{files:?}"))?;
            own = balanced_share(&listing.files, cluster);
        }
        if listing.files.is_empty() && !self.store.exists() {
            let errors = listing.errors.into_iter().chain(listing.empty).collect();
            return Ok(Outcome {
                errors,
                ..Outcome::default()
            });
        }
        let layout = rows::Layout::new(self.pipeline)?;
        let llvm_version = self.pipeline.worker().reading_version();
        let writer = Writer::open(
            self.store,
            Recipe::of(self.pipeline, llvm_version.map_or("none".into(), dotted)),
            (&layout.tables, &layout.constants()?),
            (self.shard.is_some() || cluster.is_some(), self.mending),
            self.notify,
        )?;
        if let Some(cluster) = &mut cluster {
            agree(cluster, "store", writer.store().identity())?;
        }
        let mut outcome = Outcome::default();
        let (entry, changed, settled) = {
            let state = &writer.store().state;
            let mut entry = self.removals(&listing, state);
            outcome.removed = entry.files.len();
            let changed = self.changed(&own, state, &mut entry);
            (entry, changed, self.settled_modules(state))
        };
        (outcome.files, outcome.unchanged) = (own.len(), own.len() - changed.len());
        let pending = pending::Pending::new(&writer, entry);
        outcome.errors = run::Run::new(self, &layout, &pending, settled).read_all(changed)?;
        outcome.analysed = pending.finish()?;
        if let Some(cluster) = &mut cluster {
            // Each then sees all the commits.
            cluster.gather(String::new());
        }
        let store = writer.finish()?;
        outcome.describe(&store, &own);
        if let Some(cluster) = cluster {
            outcome.add_peers(cluster);
        }
        outcome.errors.append(&mut listing.errors);
        if outcome.removed == 0 {
            outcome.errors.append(&mut listing.empty);
        }
        Ok(outcome)
    }

    /// A file's shard depends on its name alone, so that shards need not agree on anything else.
    fn share<'f>(&self, files: &'f [Found]) -> Vec<&'f Found> {
        let is_own = |file: &&Found| {
            (self.shard).is_none_or(|shard| file.name_hash % shard.count == shard.index)
        };
        files.iter().filter(is_own).collect()
    }

    /// Removes the files that are gone from the inputs.
    fn removals(&self, listing: &Listing, state: &State) -> Entry {
        let present = FxHashSet::from_iter(listing.files.iter().map(|file| &*file.key));
        let (mut entry, mut other_roots) = (Entry::default(), FxHashSet::default());
        // A mistyped input would otherwise drop all that it was meant to keep.
        let prune = self.prune && listing.errors.is_empty();
        if self.prune && !prune {
            (self.notify)("--prune is left out, since some input cannot be read");
        }
        for (key, File { root, .. }) in &state.files {
            let is_under = |folders: &[String]| {
                (folders.iter()).any(|each| **each == **root || Path::new(key).starts_with(each))
            };
            if present.contains(&**key) || is_under(&listing.unreadable) {
                continue;
            }
            if prune || is_under(&listing.roots) {
                entry.files.insert(key.clone(), None);
            } else if !self.prune && other_roots.insert(root) && !Path::new(&**root).exists() {
                (self.notify)(&format!(
                    "{root} is gone, and its files stay in the store; --prune drops them"
                ));
            }
        }
        entry
    }

    /// The files that must be read. Others that go by a new name get it in `entry`.
    fn changed<'f>(&self, files: &[&'f Found], state: &State, entry: &mut Entry) -> Vec<&'f Found> {
        let flags = &self.pipeline.options.compiler_flags;
        let mut changed = Vec::new();
        for &found in files {
            let known = state.files.get(&found.key).filter(|known| {
                (known.members.iter()).all(|member| self.is_settled(state, member.module))
                    && known.stamp.is_some()
                    && known.stamp == stamp::of(found, flags, &known.headers)
            });
            match known {
                None => changed.push(found),
                Some(known) if (&known.label, &known.root) == (&found.label, &found.root) => {}
                Some(known) => {
                    let (label, root) = (found.label.clone(), found.root.clone());
                    let renamed = File {
                        label,
                        root,
                        ..known.clone()
                    };
                    entry.files.insert(found.key.clone(), Some(renamed));
                }
            }
        }
        changed
    }

    /// Whether analysing it again would be wasted. Other failures are quick, or may have been cured.
    fn is_settled(&self, state: &State, module: i64) -> bool {
        let ran_out =
            |failure: &super::store::Failure| failure.limits == Some(self.allowance.limits());
        state.stored.contains(&module) || state.failures.get(&module).is_some_and(ran_out)
    }

    fn settled_modules(&self, state: &State) -> FxHashSet<i64> {
        let known = state.stored.iter().chain(state.failures.keys()).copied();
        known.filter(|&id| self.is_settled(state, id)).collect()
    }
}

/// Deals the files out, largest first, each to the process that has the fewest bytes.
fn balanced_share<'f>(files: &'f [Found], cluster: &Cluster) -> Vec<&'f Found> {
    let mut loads = vec![0; cluster.processes()];
    let mut own = Vec::from_iter(files);
    own.sort_by_key(|file| Reverse(file.size));
    own.retain(|file| {
        let least = (0..loads.len())
            .min_by_key(|&each| loads[each])
            .unwrap_or(0);
        loads[least] += file.size + 1;
        least == cluster.index()
    });
    own.sort_by_key(|file| file.label.order());
    own
}

impl Outcome {
    fn add_peers(&mut self, cluster: &mut Cluster) {
        type Message = ([usize; 4], Vec<String>);
        let errors = self.errors.iter().map(Error::to_string).collect();
        let own: Message = (
            [self.files, self.unchanged, self.analysed, self.removed],
            errors,
        );
        let all = cluster.gather(serde_json::to_string(&own).expect("it is plain data"));
        for text in all.iter().skip(1).filter(|_| cluster.index() == 0) {
            let ([files, unchanged, analysed, removed], errors): Message =
                serde_json::from_str(text).unwrap_or_default();
            self.files += files;
            self.unchanged += unchanged;
            self.analysed += analysed;
            // Each process sees every removal.
            self.removed = self.removed.max(removed);
            self.errors.extend(errors.into_iter().map(Error::System));
        }
    }
    fn describe(&mut self, store: &Store, own: &[&Found]) {
        let state = &store.state;
        let files = own.iter().filter_map(|found| state.files.get(&found.key));
        for (label, cause) in files.flat_map(|file| state.failures_of(file)) {
            self.errors.push(Error::file(Path::new(&label.path), cause));
        }
        self.errors.sort_by_cached_key(Error::to_string);
        let modules = state.live_modules();
        self.modules = modules.len();
        self.loops = modules.iter().map(|module| module.loops as usize).sum();
    }
}
