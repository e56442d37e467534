//! Lists the files of the inputs, and says which project each is in.

use super::archive;
use crate::hash;
use crate::store::Label;
use loopfacts_engine::Error;
use loopfacts_engine::fact_files::folder::is_fact_folder;
use loopfacts_engine::input::{self, Input, Release};
use loopfacts_engine::paths::{DATABASE, MANIFEST, is_input, real_path};
use loopfacts_names::Language;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

/// What a crate counts as, for progress and for sharing out, before it is built.
const RELEASE_BYTES: u64 = 1 << 20;

pub(super) struct Found {
    pub input: Input,
    /// Its path with the input's made real, so the same however that is spelt.
    pub key: String,
    pub label: Label,
    pub root: Arc<str>,
    pub size: u64,
    /// Of its path within the input, which is the same on every machine.
    pub name_hash: u64,
    /// It is a crate, and only cargo knows what that is built from.
    pub is_crate: bool,
    /// It is no file, but a published crate.
    pub release: Option<Release>,
}

#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<Found>,
    /// The keys of the inputs.
    pub roots: Vec<String>,
    /// The keys of what could not be listed. What the store has from there stays.
    pub unreadable: Vec<String>,
    pub errors: Vec<Error>,
    /// One for each folder with nothing to index.
    pub empty: Vec<Error>,
}

/// A text that tells paths apart, also those that are not UTF-8.
fn key(path: &Path) -> String {
    let escaped = || {
        path.as_os_str()
            .as_encoded_bytes()
            .escape_ascii()
            .to_string()
    };
    path.to_str().map_or_else(escaped, String::from)
}

pub(super) fn list(inputs: &[PathBuf], store: &Path, notify: &dyn Fn(&str)) -> Listing {
    let mut listing = Listing::default();
    let is_alone = inputs.iter().filter(|input| input.is_dir()).count() == 1;
    for given in inputs {
        let real = real_path(given);
        let named = match given.is_dir() {
            true => Some(&*real),
            false => real.parent(),
        };
        let mut root = Root {
            project: (named
                .and_then(Path::file_name)
                .unwrap_or_default()
                .to_string_lossy())
            .into(),
            key: key(&real).into(),
            has_projects: is_alone && input::project_file(given).is_none(),
            given,
            real,
            listing: &mut listing,
            notify,
        };
        root.list(&real_path(store));
    }
    let mut seen = FxHashSet::default();
    listing.files.retain(|file| seen.insert(file.key.clone()));
    listing
}

impl Listing {
    /// Each crate is a project, and is the same whichever list names it.
    pub fn add_releases(&mut self, list: &Path) {
        let root: Arc<str> = key(&real_path(list)).into();
        self.roots.push(root.to_string());
        let releases = Release::list(list).unwrap_or_else(|error| {
            self.unreadable.push(root.to_string());
            self.errors.push(error);
            Vec::new()
        });
        let mut seen = FxHashSet::default();
        for release in releases
            .into_iter()
            .filter(|it| seen.insert(it.to_string()))
        {
            let name = release.to_string();
            self.files.push(Found {
                input: Input::file(&name),
                label: Label {
                    path: name.clone(),
                    project: (*name).into(),
                },
                root: root.clone(),
                size: RELEASE_BYTES,
                name_hash: hash(name.as_bytes()),
                is_crate: true,
                release: Some(release),
                key: name,
            });
        }
        if seen.is_empty() && self.errors.is_empty() {
            self.empty.push(Error::file(list, "it names no crate"));
        }
    }
}

/// One input.
struct Root<'a> {
    given: &'a Path,
    real: PathBuf,
    key: Arc<str>,
    project: Arc<str>,
    /// Each folder directly in it is a project.
    has_projects: bool,
    listing: &'a mut Listing,
    notify: &'a dyn Fn(&str),
}

impl Root<'_> {
    fn list(&mut self, store: &Path) {
        let given = self.given;
        self.listing.roots.push(self.key.to_string());
        if let Err(error) = fs::metadata(given) {
            self.fail(
                given,
                Error::file(given, format!("cannot read it: {error}")),
            );
        } else if is_fact_folder(given) {
            let cause = "a fact folder cannot be indexed; give the modules that it was made from";
            self.fail(given, Error::file(given, cause));
        } else if let Some(file) = input::project_file(given) {
            self.add_project(&file, given);
        } else if given.is_dir() {
            let count = |listing: &Listing| listing.files.len() + listing.errors.len();
            let before = count(self.listing);
            self.add_folder(store);
            if count(self.listing) == before {
                let cause = "the folder holds no module, archive, source or compilation database";
                self.listing.empty.push(Error::file(given, cause));
            }
        } else {
            self.add(Input::file(given), given, false);
        }
    }

    fn inside<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.given).unwrap_or(path)
    }

    fn key_of(&self, path: &Path) -> String {
        match self.inside(path) {
            inside if inside.as_os_str().is_empty() => self.key.to_string(),
            inside => key(&self.real.join(inside)),
        }
    }

    /// The project of a file that the walk met.
    fn project_of(&self, path: &Path) -> Arc<str> {
        let folders = self.inside(path).parent().filter(|_| self.has_projects);
        (folders.and_then(|folders| folders.iter().next())).map_or_else(
            || self.project.clone(),
            |name| name.to_string_lossy().into(),
        )
    }

    fn fail(&mut self, spared: &Path, error: Error) {
        self.listing.unreadable.push(self.key_of(spared));
        self.listing.errors.push(error);
    }

    /// `met` is the file itself, or that of the project which lists it.
    fn add(&mut self, input: Input, met: &Path, is_crate: bool) {
        let path = &input.path;
        let name = path.strip_prefix(&self.real).unwrap_or(self.inside(path));
        let name = (Some(name.as_os_str()).filter(|name| !name.is_empty())).or(path.file_name());
        self.listing.files.push(Found {
            key: if path == met {
                self.key_of(path)
            } else {
                key(path)
            },
            label: Label {
                path: path.to_string_lossy().into(),
                project: self.project_of(met),
            },
            root: self.key.clone(),
            size: fs::metadata(path).map_or(0, |file| file.len()),
            name_hash: hash(name.unwrap_or_default().as_encoded_bytes()),
            is_crate,
            release: None,
            input,
        });
    }

    fn add_project(&mut self, file: &Path, spared: &Path) {
        let (sources, errors) = input::files(&[file]);
        errors
            .into_iter()
            .for_each(|error| self.fail(spared, error));
        for source in sources {
            self.add(source, file, file.ends_with(MANIFEST));
        }
    }

    fn add_folder(&mut self, store: &Path) {
        let files = self.walk(store);
        let named = |name| files.iter().filter(move |file| file.ends_with(name));
        let with_database = FxHashSet::from_iter(named(DATABASE).map(|file| self.project_of(file)));
        let packages = FxHashSet::from_iter(named(MANIFEST).filter_map(|file| file.parent()));
        let mut passed_over = FxHashSet::default();
        for file in &files {
            let package = || {
                file.ancestors()
                    .filter(|each| packages.contains(each))
                    .last()
            };
            match Language::of(file) {
                _ if file.ends_with(MANIFEST) => {}
                _ if file.ends_with(DATABASE) => {
                    let depth = self.has_projects.into();
                    let project = PathBuf::from_iter(self.inside(file).iter().take(depth));
                    self.add_project(file, &self.given.join(project));
                }
                // The database says how to compile them, or that they are not part of the build.
                Some(Language::C | Language::Cpp)
                    if with_database.contains(&self.project_of(file)) => {}
                // Cargo runs build scripts, which a walk should not do unasked.
                Some(Language::Rust) if package().is_some() => {
                    if let Some(package) = package().filter(|&each| passed_over.insert(each)) {
                        (self.notify)(&format!(
                            "{}: a Cargo package is built only if it is named as an input",
                            package.display()
                        ));
                    }
                }
                _ => self.add(Input::file(file), file, false),
            }
        }
    }

    /// A link to a folder is followed unless it leads into what has been walked, or above itself.
    fn walk(&mut self, store: &Path) -> Vec<PathBuf> {
        let (mut files, mut walked) = (Vec::new(), FxHashSet::<PathBuf>::default());
        let mut folders = VecDeque::from([self.given.to_owned()]);
        while let Some(folder) = folders.pop_front() {
            let real = real_path(&folder);
            let is_above = || {
                let holder = real_path(folder.parent().unwrap_or(&folder));
                holder.starts_with(&real) || self.real.starts_with(&real)
            };
            if !walked.is_empty()
                && (real.ancestors().any(|each| walked.contains(each)) || is_above())
            {
                continue;
            }
            let store = (store.strip_prefix(&real).ok()).map(|inside| folder.join(inside));
            let is_wanted = |entry: &walkdir::DirEntry| {
                let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                entry.depth() == 0 || !(is_hidden || Some(entry.path()) == store.as_deref())
            };
            let entries = WalkDir::new(&folder).sort_by_file_name().into_iter();
            for entry in entries.filter_entry(is_wanted) {
                match entry {
                    Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {}
                    Ok(entry) if entry.path_is_symlink() && entry.path().is_dir() => {
                        folders.push_back(entry.into_path());
                    }
                    Ok(entry) if is_indexed(entry.path()) => files.push(entry.into_path()),
                    Ok(_) => {}
                    Err(error) => {
                        let path = error.path().unwrap_or(&folder).to_owned();
                        let cause = std::io::Error::from(error).kind();
                        self.fail(
                            &path,
                            Error::file(&path, format!("cannot read it: {cause}")),
                        );
                    }
                }
            }
            walked.insert(real);
        }
        files
    }
}

fn is_indexed(path: &Path) -> bool {
    let is_project = path.ends_with(DATABASE) || path.ends_with(MANIFEST);
    is_input(path) || (is_project || archive::Kind::of(path).is_some()) && path.is_file()
}
