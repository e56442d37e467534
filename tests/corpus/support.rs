//! Small modules to index, and a store's rows as another program reads them.

use crate::harness::{Folder, Run};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// Each module has this many loops. One of them is in a function that all modules have.
pub const LOOPS: usize = 2;

/// Defines `step{number}`, which runs `trips` times and calls the next step, and `shared`.
pub fn module(number: usize, trips: usize) -> String {
    let next = number + 1;
    format!(
        "define void @step{number}(ptr %p) {{
entry:
  call void @shared(ptr %p, i64 8)
  br label %body
body:
  %i = phi i64 [0, %entry], [%next, %body]
  call void @step{next}(ptr %p)
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, {trips}
  br i1 %done, label %exit, label %body
exit:
  ret void
}}
declare void @step{next}(ptr)
define linkonce_odr void @shared(ptr %p, i64 %n) {{
entry:
  br label %fill
fill:
  %i = phi i64 [0, %entry], [%next, %fill]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %fill
exit:
  ret void
}}
"
    )
}

/// Modules in `in/even` and `in/odd`.
pub fn corpus(modules: usize) -> Folder {
    let folder = Folder::new();
    for number in 0..modules {
        folder.write(&name(number), module(number, 10 + number));
    }
    folder
}

pub fn name(number: usize) -> String {
    format!("in/{}/m{number}.ll", ["even", "odd"][number % 2])
}

/// What `TABLE/*.parquet` matches.
pub fn files(table: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(table).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|e| e == "parquet"))
        .collect()
}

fn read(table: &Path) -> impl Iterator<Item = Row> {
    files(table).into_iter().flat_map(|path| {
        let file = SerializedFileReader::new(fs::File::open(path).unwrap()).unwrap();
        Vec::from_iter(file.get_row_iter(None).unwrap().map(Result::unwrap))
    })
}

/// Some columns of every row, in order, with spaces between them.
pub fn select(folder: &Folder, table: &str, columns: &str) -> Vec<String> {
    let line = |row: Row| {
        let field = |column| match row
            .get_column_iter()
            .find(|each| each.0 == column)
            .expect(column)
            .1
        {
            Field::Str(text) => text.clone(),
            other => other.to_string(),
        };
        Vec::from_iter(columns.split(' ').map(field)).join(" ")
    };
    let mut rows = Vec::from_iter(read(&folder.path(table)).map(line));
    rows.sort();
    rows
}

/// By table, every row.
pub type Dump = BTreeMap<PathBuf, Vec<String>>;

pub fn dump(folder: &Folder, store: &str) -> Dump {
    let root = folder.path(store);
    let entries = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
    let tables = entries.filter(|entry| !files(entry.path()).is_empty());
    let rows = |table: walkdir::DirEntry| {
        let mut rows = Vec::from_iter(read(table.path()).map(|row| row.to_string()));
        rows.sort();
        (table.path().strip_prefix(&root).unwrap().to_owned(), rows)
    };
    tables.map(rows).collect()
}

#[track_caller]
pub fn assert_same(found: &Dump, expected: &Dump) {
    assert!(!expected[Path::new("loops")].is_empty());
    assert_eq!(
        Vec::from_iter(found.keys()),
        Vec::from_iter(expected.keys())
    );
    for (table, rows) in expected {
        assert_eq!(found[table], *rows, "{}", table.display());
    }
}

/// The store has what a new one of `in` would have.
#[track_caller]
pub fn assert_fresh(folder: &Folder, store: &str) {
    folder.run("loopfacts corpus index in --store fresh --rebuild");
    assert_same(&dump(folder, store), &dump(folder, "fresh"));
    assert_eq!(
        fs::read_dir(folder.path(store).join("staging"))
            .unwrap()
            .count(),
        0
    );
}

#[track_caller]
pub fn assert_fails(run: &Run, words: &[&str]) {
    assert_eq!(run.code, 1, "{run:?}");
    assert!(!run.err.contains("panicked"), "{run:?}");
    for word in words {
        assert!(run.err.contains(word), "no {word:?} in {run:?}");
    }
}

/// Is killed when dropped, so that a failed test leaves nothing running.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(folder: &Folder, line: &str) -> Self {
        let mut command = folder.command(line);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(Some(command.spawn().unwrap()))
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    /// The code is -1 if a signal ended it. Its output must fit in a pipe.
    pub fn wait(mut self) -> Run {
        until(|| self.child().try_wait().unwrap().is_some());
        let done = self.0.take().unwrap().wait_with_output().unwrap();
        Run {
            code: done.status.code().unwrap_or(-1),
            out: String::from_utf8(done.stdout).unwrap(),
            err: String::from_utf8(done.stderr).unwrap(),
        }
    }

    pub fn kill(mut self) -> Run {
        self.child().kill().unwrap();
        self.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().ok();
            child.wait().ok();
        }
    }
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn until(mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < Duration::from_secs(300), "it hangs");
        thread::sleep(Duration::from_millis(2));
    }
}
