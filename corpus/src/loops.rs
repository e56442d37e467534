//! Reads the loops of a store back, one part in memory at a time.

use super::store::{Field, Module, ModuleId, Part, Store};
use loopfacts_engine::Error;
use loopfacts_names::{Location, counted};
use loopfacts_report::model::{Declared, Function, Loop, Reason};
use loopfacts_rules::lasting;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;

pub(crate) struct StoredModule {
    /// Its place among the store's modules in the order of their paths.
    pub position: usize,
    pub project: Arc<str>,
    pub path: String,
    /// Those that have loops or were skipped. Each is a duplicate if one earlier in the order of
    /// paths has the same name and code.
    pub functions: Vec<(Function, bool)>,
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

    fn to_loop(&self, analyses: &[Declared]) -> Loop {
        let mut each = Loop::default();
        (each.header, each.parent) = (self.text("header"), self.optional("parent"));
        (each.depth, each.location) = (self.number("depth"), self.location());
        (each.trip_count, each.likely_gain) =
            (self.optional("trip_count"), self.number("likely_gain"));
        each.estimated_cost = self.number("estimated_cost");
        each.number_at_place = self.number("number_at_place") as usize;
        for Declared { name, .. } in analyses {
            let verdict = each.verdict_mut(name);
            verdict.outcome = lasting(self.field(&format!("{name}_outcome")).text());
            verdict.legal = matches!(verdict.outcome, "pays" | "unprofitable");
            verdict.summary = self.optional(&format!("{name}_plan"));
        }
        each
    }

    fn to_reason(&self) -> Reason {
        let mut reason = Reason::default();
        (reason.code, reason.class) = (self.text("code").into(), self.text("class").into());
        (reason.message, reason.location) = (self.text("message"), self.location());
        reason.help = self.optional("help").map(Into::into);
        reason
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

    /// Those that the store has verdicts of: the ones among `known` as they are declared there, and then the rest.
    pub(crate) fn analyses(&self, known: &[Declared]) -> Result<Vec<Declared>, Error> {
        let columns = self.state.tables[self.table("loops")?].columns.iter();
        let names =
            Vec::from_iter(columns.filter_map(|column| column.name.strip_suffix("_outcome")));
        let others = names
            .iter()
            .filter(|name| !known.iter().any(|each| each.name == **name));
        let declared = known
            .iter()
            .filter(|each| names.contains(&each.name))
            .copied();
        Ok(declared
            .chain(others.map(|name| Declared::named(name)))
            .collect())
    }

    /// Hands over each module once. They come in no fixed order; sort by `position` for one.
    pub(crate) fn each_module(
        &self,
        analyses: &[Declared],
        mut each: impl FnMut(StoredModule),
    ) -> Result<(), Error> {
        let modules = self.state.live_modules();
        let positions = FxHashMap::from_iter(modules.iter().map(|each| each.id).zip(0_usize..));
        let is_listed = |row: &Row| row.number("loops") > 0 || row.field("skipped") != Field::Null;
        let originals = self.originals(&modules, is_listed)?;
        for part in &self.state.parts {
            let mut reasons = FxHashMap::<i64, Vec<_>>::default();
            self.each_row(part, "reasons", |row| {
                let reason = (lasting(row.field("analysis").text()), row.to_reason());
                (reasons.entry(row.number("loop_id")).or_default()).push(reason);
            })?;
            let mut loops = FxHashMap::<i64, Vec<Loop>>::default();
            self.each_row(part, "loops", |row| {
                let mut stored = row.to_loop(analyses);
                for (analysis, reason) in reasons.remove(&row.number("loop_id")).unwrap_or_default()
                {
                    stored.verdict_mut(analysis).reasons.push(reason);
                }
                (loops.entry(row.number("function_id")).or_default()).push(stored);
            })?;
            let mut functions = FxHashMap::<ModuleId, Vec<_>>::default();
            self.each_row(part, "functions", |row| {
                if is_listed(&row) {
                    let (id, mut function) = (row.number("function_id"), Function::default());
                    (function.demangled, function.stage) =
                        (row.text("function"), row.text("stage"));
                    (function.skipped, function.loops) = (
                        row.optional("skipped"),
                        loops.remove(&id).unwrap_or_default(),
                    );
                    let is_duplicate = (originals.get(&row.number("function_hash")))
                        .is_some_and(|first| first.1 != id);
                    functions
                        .entry(row.module)
                        .or_default()
                        .push((function, is_duplicate));
                }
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
