//! Reads the loops of a store back, one part in memory at a time.

use super::Store;
use super::store::{Field, Module, ModuleId, Part};
use super::summary::ANALYSES;
use loopfacts_engine::Error;
use loopfacts_names::{Location, counted};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;

pub(crate) struct StoredModule {
    /// Its place among the store's modules in the order of their paths.
    pub position: usize,
    pub project: Arc<str>,
    pub path: String,
    /// Those that have loops, or were skipped.
    pub functions: Vec<StoredFunction>,
}

pub(crate) struct StoredFunction {
    pub demangled: String,
    pub stage: String,
    /// A function earlier in the order of paths has the same name and code.
    pub is_duplicate: bool,
    /// Why it was not analysed.
    pub skipped: Option<String>,
    pub loops: Vec<StoredLoop>,
}

pub(crate) struct StoredLoop {
    pub header: String,
    pub parent: Option<String>,
    pub depth: i64,
    pub location: Option<Location>,
    pub trip_count: Option<String>,
    pub perfect_outcome: String,
    pub perfect_depth: i64,
    pub likely_gain: i64,
    /// For scop, version, predicate and peel.
    pub verdicts: [StoredVerdict; 4],
    pub reasons: Vec<StoredReason>,
}

pub(crate) struct StoredVerdict {
    /// "pays", or the class of the reasons that settle it.
    pub outcome: String,
    /// What a legal rewrite would do.
    pub plan: Option<String>,
}

pub(crate) struct StoredReason {
    /// "perfect", or that of a verdict.
    pub analysis: String,
    pub code: String,
    pub class: String,
    pub message: String,
    pub help: Option<String>,
    pub location: Option<Location>,
}

/// A row whose fields go by name. A column that the table lacks is null.
pub(super) struct Row<'a> {
    pub module: ModuleId,
    columns: &'a FxHashMap<&'a str, usize>,
    fields: &'a [Field<'a>],
}

impl Row<'_> {
    fn field(&self, name: &str) -> Field<'_> {
        (self.columns.get(name)).map_or(Field::Null, |&index| self.fields[index])
    }

    pub fn number(&self, name: &str) -> i64 {
        self.field(name).number()
    }

    fn text(&self, name: &str) -> String {
        self.field(name).text().to_owned()
    }

    fn optional(&self, name: &str) -> Option<String> {
        self.field(name).optional_text().map(String::from)
    }

    fn location(&self) -> Option<Location> {
        Some(Location::new(
            self.field("source_file").optional_text()?.into(),
            (
                self.number("source_line") as u32,
                self.number("source_column") as u32,
            ),
            Path::new(self.field("source_path").text()).into(),
            self.field("source_checksum").optional_text().map(Arc::from),
        ))
    }

    fn to_loop(&self) -> StoredLoop {
        StoredLoop {
            header: self.text("header"),
            parent: self.optional("parent"),
            depth: self.number("depth"),
            location: self.location(),
            trip_count: self.optional("trip_count"),
            perfect_outcome: self.text("perfect_outcome"),
            perfect_depth: self.number("perfect_depth"),
            likely_gain: self.number("likely_gain"),
            verdicts: ANALYSES.map(|analysis| StoredVerdict {
                outcome: self.text(&format!("{analysis}_outcome")),
                plan: self.optional(&format!("{analysis}_plan")),
            }),
            reasons: Vec::new(),
        }
    }

    fn to_reason(&self) -> StoredReason {
        StoredReason {
            analysis: self.text("analysis"),
            code: self.text("code"),
            class: self.text("class"),
            message: self.text("message"),
            help: self.optional("help"),
            location: self.location(),
        }
    }
}

/// By `function_hash`, the module's position and the id of the first function that has it.
pub(super) type Originals = FxHashMap<i64, (usize, i64)>;

impl Store {
    /// The inputs that failed, each with the cause.
    pub fn failures(&self) -> Vec<Error> {
        let failures = (self.state.files.values()).flat_map(|file| self.state.failures_of(file));
        (failures.map(|(label, cause)| Error::file(Path::new(&label.path), cause))).collect()
    }

    /// Warnings that the rows are not those of every input.
    pub fn gaps(&self) -> Vec<String> {
        let state = &self.state;
        let failed = state
            .files
            .values()
            .flat_map(|file| state.failures_of(file))
            .count();
        let mut members = state.files.values().flat_map(|file| &file.members);
        let is_pending = |id| !state.stored.contains(id) && !state.failures.contains_key(id);
        let is_unfinished = self.is_untidy() || members.any(|member| is_pending(&member.module));
        let gaps = [
            (failed > 0).then(|| {
                format!(
                    "{} could not be indexed; the table `files` says why",
                    counted(failed, "input")
                )
            }),
            is_unfinished.then(|| {
                "indexing has not finished; the answer is for the modules stored so far".into()
            }),
        ];
        gaps.into_iter().flatten().collect()
    }

    pub(super) fn each_row(
        &self,
        part: &Part,
        folder: &str,
        mut each: impl FnMut(Row),
    ) -> Result<(), Error> {
        let table = self.table(folder)?;
        let names = self.state.tables[table].columns.iter();
        let columns = &names.map(|column| &*column.name).zip(0..).collect();
        self.read(part, table, &mut |module, fields| {
            each(Row {
                module,
                columns,
                fields,
            })
        })
    }

    /// Among the functions of `modules` that are `wanted`.
    pub(super) fn originals(
        &self,
        modules: &[Module],
        wanted: impl Fn(&Row) -> bool,
    ) -> Result<Originals, Error> {
        let positions = FxHashMap::from_iter(modules.iter().map(|each| each.id).zip(0..));
        let mut originals = Originals::default();
        for part in &self.state.parts {
            self.each_row(part, "functions", |row| {
                if let Some(&position) = positions.get(&row.module).filter(|_| wanted(&row)) {
                    let this = (position, row.number("function_id"));
                    let first = originals.entry(row.number("function_hash")).or_insert(this);
                    *first = this.min(*first);
                }
            })?;
        }
        Ok(originals)
    }

    /// Hands over each module once. They come in no fixed order; sort by `position` for one.
    pub fn each_module(&self, mut each: impl FnMut(StoredModule)) -> Result<(), Error> {
        let modules = self.state.live_modules();
        let positions = FxHashMap::from_iter(modules.iter().map(|each| each.id).zip(0_usize..));
        let is_listed = |row: &Row| row.number("loops") > 0 || row.field("skipped") != Field::Null;
        let originals = self.originals(&modules, is_listed)?;
        for part in &self.state.parts {
            let mut reasons = FxHashMap::<i64, Vec<StoredReason>>::default();
            self.each_row(part, "reasons", |row| {
                (reasons.entry(row.number("loop_id")).or_default()).push(row.to_reason());
            })?;
            let mut loops = FxHashMap::<i64, Vec<StoredLoop>>::default();
            self.each_row(part, "loops", |row| {
                let reasons = reasons.remove(&row.number("loop_id")).unwrap_or_default();
                let stored = StoredLoop {
                    reasons,
                    ..row.to_loop()
                };
                (loops.entry(row.number("function_id")).or_default()).push(stored);
            })?;
            let mut functions = FxHashMap::<ModuleId, Vec<StoredFunction>>::default();
            self.each_row(part, "functions", |row| {
                let (id, hash) = (row.number("function_id"), row.number("function_hash"));
                let function = is_listed(&row).then(|| StoredFunction {
                    demangled: row.text("function"),
                    stage: row.text("stage"),
                    is_duplicate: originals.get(&hash).is_some_and(|first| first.1 != id),
                    skipped: row.optional("skipped"),
                    loops: loops.remove(&id).unwrap_or_default(),
                });
                functions.entry(row.module).or_default().extend(function);
            })?;
            for &position in (part.modules.iter()).filter_map(|module| positions.get(&module.id)) {
                let Module { id, label, .. } = &modules[position];
                each(StoredModule {
                    position,
                    project: label.project.clone(),
                    path: label.path.clone(),
                    functions: functions.remove(id).unwrap_or_default(),
                });
            }
        }
        Ok(())
    }
}
