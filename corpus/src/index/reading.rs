//! From a file to its modules.

use super::analysing::Unread;
use super::run::Run;
use super::walk::Found;
use super::{archive, stamp};
use crate::hash;
use crate::store::{File, Member, ModuleId};
use loopfacts_engine::Error;
use loopfacts_engine::input::{self, Input};
use loopfacts_names::suffix;
use loopfacts_worker::Temporary;
use rayon::Scope;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

fn cause_of(error: Error) -> String {
    match error {
        Error::File { cause, .. } => cause,
        other => other.to_string(),
    }
}

/// Whether the fault lies with this machine, and not with what the file holds.
fn is_unreadable(input: &Input) -> bool {
    let path = &input.path;
    if input
        .language()
        .is_some_and(|language| input::compiler(language).is_err())
    {
        return true;
    }
    let read = || io::copy(&mut fs::File::open(path)?, &mut io::sink());
    // Opening a pipe again would wait for ever.
    fs::metadata(path).map_or(true, |file| file.is_file() && read().is_err())
}

impl<'r> Run<'r> {
    /// A thread takes a new file only when no batch is waiting, so few modules are in memory at once.
    pub(super) fn read_all(&'r self, files: Vec<&'r Found>) -> Result<Vec<Error>, Error> {
        let pipeline = self.indexing.pipeline;
        pipeline
            .progress
            .set_length(files.iter().map(|file| file.size).sum());
        pipeline.progress.reset_eta();
        pipeline.threads.in_place_scope(|scope| {
            for file in files {
                scope.spawn(move |scope| {
                    if !self.has_failed() {
                        self.read_file(scope, file)
                    }
                });
            }
        });
        let errors = std::mem::take(&mut *self.errors.lock().unwrap());
        self.failure.get().cloned().map_or(Ok(errors), Err)
    }

    fn read_file(&'r self, scope: &Scope<'r>, found: &Found) {
        let (path, began) = (&found.input.path, SystemTime::now());
        let pipeline = self.indexing.pipeline;
        let mut file = File {
            label: found.label.clone(),
            root: found.root.clone(),
            stamp: None,
            headers: Vec::new(),
            members: Vec::new(),
            error: None,
        };
        let (mut unread, mut counted) = (None, 0);

        let outcome = match archive::Kind::of(path) {
            Some(kind) => (kind.read(path, &mut |name, bytes| {
                let step = (bytes.len() as u64).min(found.size - counted);
                let module = self.claim(&mut file, Some(name), bytes);
                if let Some(module) = module {
                    pipeline.share(scope, move |scope| self.read_module(scope, module));
                }
                counted += step;
                pipeline.progress.inc(step);
            }))
            .map_err(|error| format!("cannot read the archive: {error}")),
            None => (self.contents(found, &mut file.headers))
                .map(|bytes| unread = self.claim(&mut file, None, bytes)),
        };
        match outcome {
            Ok(()) => {
                let flags = &pipeline.options.compiler_flags;
                file.stamp = stamp::as_of(began, found, flags, &file.headers);
                if file.members.is_empty() {
                    let advice = match &*suffix(path) {
                        "rlib" => {
                            "; build it with RUSTFLAGS=-Cembed-bitcode=yes, or index its Cargo.toml, or list it in --crates"
                        }
                        "a" => "; build it with clang's -flto or -ffat-lto-objects",
                        _ => "",
                    };
                    (self.indexing.notify)(&format!(
                        "{}: it holds no module{advice}",
                        path.display()
                    ));
                }
            }
            Err(cause) => file.error = Some(cause),
        }
        let has_rows = || {
            let store = self.pending.writer.store();
            (store.state.files.get(&found.key)).is_some_and(|known| !known.members.is_empty())
        };
        match file.error {
            // Nothing says that it has changed, so what was stored of it stays.
            Some(cause) if has_rows() && is_unreadable(&found.input) => {
                self.errors.lock().unwrap().push(Error::file(path, cause));
            }
            _ => self.check(self.pending.add_file(&found.key, file)),
        }
        if let Some(module) = unread {
            self.read_module(scope, module);
        }
        pipeline.progress.inc(found.size - counted);
    }

    /// The module that a file is, or that its compiler makes of it and its `headers`.
    fn contents(&self, found: &Found, headers: &mut Vec<Arc<str>>) -> Result<Vec<u8>, String> {
        let flags = &self.indexing.pipeline.options.compiler_flags;
        let read = |input| input::read(input, flags).map_err(cause_of);
        let refused = |error: io::Error| format!("cannot make a temporary file: {error}");
        if let Some(release) = &found.release {
            let folder = self.build_folder.get_or_init(|| {
                (self.indexing.notify)(
                    "building crates runs their build scripts and macros, with your rights",
                );
                Temporary::folder().map_err(refused)
            });
            return release.compile(folder.as_ref()?.path());
        }
        if found.is_crate || found.input.language().is_none() {
            return read(&found.input);
        }
        let folder = Temporary::folder().map_err(refused)?;
        let list = folder.path().join("headers.d");
        let bytes = read(&found.input.tracked(&list, &[]))?;
        let files = found.input.dependencies(&list);
        headers.extend(files.iter().map(|file| file.to_string_lossy().into()));
        headers.dedup();
        Ok(bytes)
    }

    /// Lists a module in its file, and gives it back unless it is stored or being analysed.
    fn claim(&self, file: &mut File, name: Option<String>, bytes: Vec<u8>) -> Option<Unread> {
        let id = (hash(&bytes) >> 2) as ModuleId;
        let label = file.label.of_member(name.as_deref());
        file.members.push(Member { name, module: id });
        // Another shard may have stored it since this run began.
        let is_stored = self.pending.writer.store().state.stored.contains(&id);
        let is_new = !is_stored && self.claimed.lock().unwrap().insert(id) && !self.has_failed();
        is_new.then_some(Unread { id, label, bytes })
    }
}
