//! What a store holds, as a series of changes. Each is a file: a line of JSON and a checksum.

use super::manifest::Manifest;
use super::{Table, damaged};
use crate::hash;
use loopfacts_engine::Error;
pub(super) use loopfacts_engine::store_names::LOG as FOLDER;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// A hash of a module's bytes, below 2^62. Added to the ids within the module, it gives ids that
/// are unique in the store and the same in every run. Rows that belong to no module have 0.
pub(crate) type ModuleId = i64;

/// What a module is called in rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub path: String,
    pub project: Arc<str>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Module {
    pub id: ModuleId,
    pub label: Label,
    pub functions: u32,
    pub loops: u32,
    /// The facts of its globals have the key after its last function's.
    #[serde(default)]
    pub has_globals: bool,
}

impl Module {
    pub(crate) fn keys(&self) -> u32 {
        self.functions.saturating_add(self.has_globals.into())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    pub name: String,
    pub modules: Vec<Module>,
    pub rows: u64,
    /// The table, size and checksum of each file.
    pub files: Vec<(usize, u64, u64)>,
}

/// An input file as it was last seen.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct File {
    pub label: Label,
    /// The real path of the input under which it was found.
    pub root: Arc<str>,
    /// Stays the same while neither the file nor its `headers` change. `None` if that is unsure.
    pub stamp: Option<u64>,
    pub headers: Vec<Arc<str>>,
    pub members: Vec<Member>,
    /// Why it gave no module, or only some.
    pub error: Option<String>,
}

/// A module of a file. Only in an archive does it have a name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub name: Option<String>,
    pub module: ModuleId,
}

/// Why a module has no rows.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub cause: String,
    /// The milliseconds and bytes that it was allowed, if it ran out of either.
    pub limits: Option<(u64, Option<u64>)>,
}

/// One commit. In the maps, `None` removes.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Given by the first entry alone.
    pub tables: Vec<Table>,
    pub parts: Vec<Part>,
    pub dropped_parts: Vec<String>,
    /// By real path.
    pub files: BTreeMap<String, Option<File>>,
    pub failures: BTreeMap<ModuleId, Failure>,
}

/// The sum of the entries.
#[derive(Default, Serialize)]
pub(crate) struct State {
    pub tables: Vec<Table>,
    pub parts: Vec<Part>,
    /// Those that the last entry dropped, whose files may still be there.
    pub(super) dropped_parts: Vec<String>,
    pub files: BTreeMap<String, File>,
    pub failures: BTreeMap<ModuleId, Failure>,
    #[serde(skip)]
    pub stored: FxHashSet<ModuleId>,
    /// The number of the entry to come.
    #[serde(skip)]
    pub(super) next: u64,
    /// One copy of each text that many files share.
    #[serde(skip)]
    shared: FxHashSet<Arc<str>>,
}

pub(super) fn path(root: &Path, number: u64) -> PathBuf {
    root.join(FOLDER).join(format!("{number:08}.jsonl"))
}

/// The file for an [`Entry`], or for a [`State`], which reads back as one.
pub(super) fn seal(entry: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec(entry).expect("it is plain data");
    bytes.extend(trailer(&bytes).bytes());
    bytes
}

fn trailer(text: &[u8]) -> String {
    format!("\n{{\"checksum\":\"{:016x}\"}}\n", hash(text))
}

fn unseal(bytes: &[u8]) -> Result<Entry, String> {
    let (text, rest) = bytes.split_at(memchr::memchr(b'\n', bytes).ok_or("it is cut short")?);
    if rest != trailer(text).as_bytes() {
        return Err("its checksum is wrong".into());
    }
    serde_json::from_slice(text).map_err(|error| error.to_string())
}

impl File {
    pub fn label_of(&self, member: &Member) -> Label {
        self.label.of_member(member.name.as_deref())
    }
}

impl Label {
    /// As linkers name it: `ARCHIVE(MEMBER)`.
    pub fn of_member(&self, name: Option<&str>) -> Self {
        let Self { path, project } = self;
        Self {
            path: name.map_or_else(|| path.clone(), |name| format!("{path}({name})")),
            project: project.clone(),
        }
    }

    /// The order in which folders are walked.
    pub fn order(&self) -> (&Path, &str) {
        (Path::new(&self.path), &self.project)
    }
}

impl State {
    /// Reads the entries that have been committed since the last call.
    pub(super) fn catch_up(&mut self, root: &Path, manifest: &Manifest) -> Result<(), Error> {
        if self.next <= manifest.log.start {
            *self = Self::default();
            self.next = manifest.log.start;
        }
        while self.next < manifest.log.end {
            let path = path(root, self.next);
            let bytes = fs::read(&path).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => damaged(&path, "the file is missing"),
                _ => Error::file(&path, format!("cannot read it: {error}")),
            })?;
            let entry = unseal(&bytes).and_then(|entry| self.check(&entry).map(|()| entry));
            self.apply(entry.map_err(|cause| damaged(&path, cause))?);
        }
        Ok(())
    }

    /// Names become paths, which must stay inside the store, and numbers become indexes.
    fn check(&self, entry: &Entry) -> Result<(), String> {
        let mut names = (entry.parts.iter().map(|part| &part.name)).chain(&entry.dropped_parts);
        let mut files = entry.parts.iter().flat_map(|part| &part.files);
        let tables = self.tables.len() + entry.tables.len();
        let is_plain = |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match names.all(|name| is_plain(name) && !name.is_empty())
            && entry.tables.iter().all(Table::is_well_named)
            && files.all(|file| file.0 < tables)
        {
            true => Ok(()),
            false => Err("it names a file that no store has".into()),
        }
    }

    pub(super) fn apply(&mut self, entry: Entry) {
        self.next += 1;
        self.tables.extend(entry.tables);
        let is_dropped = |part: &mut Part| entry.dropped_parts.contains(&part.name);
        for module in (self.parts.extract_if(.., is_dropped)).flat_map(|part| part.modules) {
            self.stored.remove(&module.id);
        }
        self.dropped_parts = entry.dropped_parts;
        self.failures.extend(entry.failures);
        for module in entry.parts.iter().flat_map(|part| &part.modules) {
            self.stored.insert(module.id);
            self.failures.remove(&module.id);
        }
        self.parts.extend(entry.parts);
        for (key, file) in entry.files {
            let Some(mut file) = file else {
                self.files.remove(&key);
                continue;
            };
            for text in (file.headers.iter_mut()).chain([&mut file.root, &mut file.label.project]) {
                match self.shared.get(text) {
                    Some(known) => *text = known.clone(),
                    None => _ = self.shared.insert(text.clone()),
                }
            }
            self.files.insert(key, file);
        }
    }

    /// Each module that some file has, under the first of its names.
    pub fn labels(&self) -> FxHashMap<ModuleId, Label> {
        let mut labels = FxHashMap::<ModuleId, Label>::default();
        for file in self.files.values() {
            for member in &file.members {
                let label = file.label_of(member);
                let known = labels.get(&member.module);
                if known.is_none_or(|known| label.order() < known.order()) {
                    labels.insert(member.module, label);
                }
            }
        }
        labels
    }

    /// The stored modules that some file still has, in the order of their paths.
    pub fn live_modules(&self) -> Vec<Module> {
        let mut labels = self.labels();
        let stored = self.parts.iter().flat_map(|part| &part.modules);
        let live = stored.filter_map(|module| {
            let label = labels.remove(&module.id)?;
            Some(Module { label, ..*module })
        });
        let mut live = Vec::from_iter(live);
        live.sort_by(|a, b| (a.label.order(), a.id).cmp(&(b.label.order(), b.id)));
        live
    }

    /// What failed in a file, and why.
    pub fn failures_of<'s>(&'s self, file: &'s File) -> impl Iterator<Item = (Label, &'s str)> {
        let members = file.members.iter().filter_map(|member| {
            let failure = self.failures.get(&member.module)?;
            Some((file.label_of(member), &*failure.cause))
        });
        members.chain(
            file.error
                .as_deref()
                .map(|cause| (file.label.clone(), cause)),
        )
    }
}
