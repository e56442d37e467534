//! Which files a workspace holds, and reading those that changed.

use super::deriving::{Held, Reading};
use super::{Tracked, Workspace};
use loopfacts_engine::fact_files::folder::Defined;
use loopfacts_engine::input::{self, Input, Stamp};
use loopfacts_engine::paths::real_path;
use loopfacts_engine::{Bodies, Error, Pipeline, Purpose, Reread};
use loopfacts_names::{Language, Sources};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

type Earlier<'a> = Option<(&'a Bodies, Vec<&'a Defined>)>;

impl<'a> Workspace<'a> {
    /// The files of the inputs. A project is asked for its sources only when its own file changes.
    #[doc(hidden)]
    pub fn list(&mut self, inputs: &[impl AsRef<Path>]) -> (Vec<Input>, Vec<Error>) {
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for root in inputs.iter().map(AsRef::as_ref) {
            let stamp = input::project_file(root).map(|file| Stamp::of(&file));
            if stamp.is_none() || stamp != self.projects.get(root).map(|known| known.0) {
                let (found, failures) = input::files(&[root]);
                match stamp {
                    Some(stamp) if failures.is_empty() => {
                        // Their flags may have changed.
                        let listed = |file: &&mut Tracked| {
                            found.iter().any(|each| each.path == file.input.path)
                        };
                        self.files
                            .iter_mut()
                            .filter(listed)
                            .for_each(|file| file.stamps.clear());
                        self.projects.insert(root.to_owned(), (stamp, found));
                    }
                    _ => files.extend(found),
                }
                errors.extend(failures);
            }
            files.extend(
                self.projects
                    .get(root)
                    .iter()
                    .flat_map(|known| known.1.clone()),
            );
        }
        // A file that left its folder was deleted, and keeps its results, unless another took its place.
        let known: FxHashSet<&Path> = self.files.iter().map(|file| &*file.input.path).collect();
        if files.iter().all(|file| known.contains(&*file.path)) {
            let is_deleted =
                |path: &Path| !path.exists() && inputs.iter().any(|root| path.starts_with(root));
            files.extend(
                self.files
                    .iter()
                    .map(|file| file.input.clone())
                    .filter(|input| is_deleted(&input.path)),
            );
        }
        (files, errors)
    }

    /// Tracks exactly these files, and gives the functions of those that it drops.
    pub(super) fn track(&mut self, inputs: Vec<Input>) -> Vec<Held<'a>> {
        let mut old: FxHashMap<PathBuf, Tracked> = self
            .files
            .drain(..)
            .map(|file| (file.input.path.clone(), file))
            .collect();
        let mut seen = FxHashSet::default();
        for input in inputs
            .into_iter()
            .filter(|input| seen.insert(input.path.clone()))
        {
            self.files.push(match old.remove(&input.path) {
                Some(file) => Tracked { input, ..file },
                None => Tracked {
                    input,
                    stamps: Vec::new(),
                    module: None,
                    bodies: None,
                    functions: Vec::new(),
                    error: None,
                },
            });
        }
        let mut dropped: Vec<Tracked> = old.into_values().collect();
        dropped.sort_by(|a, b| a.input.path.cmp(&b.input.path));
        dropped
            .into_iter()
            .flat_map(|file| file.functions)
            .collect()
    }

    /// Reads `path` as having this text, or with `None` as it is on disk.
    #[doc(hidden)]
    pub fn set_unsaved(&mut self, path: &Path, text: Option<String>) {
        let path = real_path(path);
        let old = match &text {
            Some(text) => self.unsaved.insert(path.clone(), text.clone()),
            None => self.unsaved.remove(&path),
        };
        for file in self
            .files
            .iter_mut()
            .filter(|file| old != text && file.stamps.iter().any(|each| each.0 == path))
        {
            file.stamps.clear();
        }
    }

    pub(super) fn sources(&self) -> Sources {
        Sources::of_inputs(self.files.iter().map(|file| &*file.input.path))
            .with_texts(self.unsaved.iter().map(|(path, text)| (&**path, &**text)))
    }

    /// Reads each file that changed or last failed, and gives the good ones by index.
    pub(super) fn read_stale(&mut self) -> Vec<(usize, Reading)> {
        let is_stale = |file: &Tracked| {
            file.error.is_some()
                || file.stamps.is_empty()
                || file
                    .stamps
                    .iter()
                    .any(|(path, stamp)| Stamp::of(path) != *stamp)
        };
        let stale = self
            .files
            .iter()
            .enumerate()
            .filter(|(_, file)| is_stale(file));
        let stale: Vec<_> = stale
            .map(|(index, file)| {
                let functions = Vec::from_iter(file.functions.iter().map(|held| &held.function));
                let earlier = file.bodies.as_ref().map(|bodies| (bodies, functions));
                (index, &file.input, &file.stamps, earlier)
            })
            .collect();
        let purpose = if self.queries.is_empty() {
            Purpose::Editing
        } else {
            Purpose::Queries
        };
        let (pipeline, unsaved) = (self.pipeline, Vec::from_iter(&self.unsaved));
        let read =
            |(index, input, stamps, earlier): (usize, &Input, &Vec<(PathBuf, Stamp)>, Earlier)| {
                // Stamped first, so that a save during the read is seen by the next refresh.
                let known = stamps
                    .iter()
                    .map(|(path, _)| path.clone())
                    .chain([real_path(&input.path)]);
                let stamps: FxHashMap<PathBuf, Stamp> =
                    known.map(|path| (path.clone(), Stamp::of(&path))).collect();
                (
                    index,
                    stamps,
                    read_file(pipeline, input, purpose, &unsaved, earlier),
                )
            };
        let results: Vec<_> = pipeline
            .threads
            .install(|| stale.into_par_iter().map(read).collect());
        let mut readings = Vec::new();
        for (index, stamps, result) in results {
            let file = &mut self.files[index];
            let path = file.input.path.clone();
            match result {
                Ok(((read, functions, bodies), used)) => {
                    let stamp = |path: PathBuf| {
                        (
                            path.clone(),
                            stamps
                                .get(&path)
                                .copied()
                                .unwrap_or_else(|| Stamp::of(&path)),
                        )
                    };
                    (file.stamps, file.error) = (used.into_iter().map(stamp).collect(), None);
                    let is_source = Language::of(&path).is_some();
                    readings.push((
                        index,
                        Reading {
                            is_source,
                            functions,
                        },
                    ));
                    (file.module, file.bodies) = (Some(read), bodies);
                }
                Err(error) => {
                    // The error may name the stand-in for unsaved text.
                    let error = if let Error::File { cause, .. } = error {
                        Error::file(&path, cause)
                    } else {
                        error
                    };
                    (file.stamps, file.error) = (stamps.into_iter().collect(), Some(error));
                }
            }
        }
        readings
    }
}

/// The file's functions, and the files that went into them.
fn read_file(
    pipeline: &Pipeline,
    input: &Input,
    purpose: Purpose,
    unsaved: &[(&PathBuf, &String)],
    earlier: Earlier,
) -> Result<(Reread, Vec<PathBuf>), Error> {
    let failed = |error: io::Error| {
        Error::file(
            &input.path,
            format!("cannot write a temporary file: {error}"),
        )
    };
    let scratch = loopfacts_worker::Temporary::folder().map_err(failed)?;
    let stand_in = |(number, (path, text)): (usize, &(&PathBuf, &String))| {
        let copy = scratch
            .path()
            .join(number.to_string())
            .with_extension(path.extension().unwrap_or_default());
        fs::write(&copy, text)
            .map(|()| (path.to_path_buf(), copy))
            .map_err(failed)
    };
    let stand_ins: Vec<_> = unsaved
        .iter()
        .enumerate()
        .map(stand_in)
        .collect::<Result<_, _>>()?;
    let list = scratch.path().join("dependencies");
    let earlier = earlier.as_ref().map(|(bodies, kept)| (*bodies, &kept[..]));
    let mut reading = pipeline.read_again(&input.tracked(&list, &stand_ins), purpose, earlier)?;
    // The input that is read may be a stand-in.
    let module: std::sync::Arc<str> = input.path.to_string_lossy().into();
    (reading.1.iter_mut()).for_each(|function| function.module = module.clone());
    Ok((reading, input.dependencies(&list)))
}
