//! The base facts of any number of functions, with a file for each relation.

use super::delimited::{Layout, parse};
use super::validate::validate;
use crate::{Error, output};
use loopfacts_datalog::{Cell, Program, Symbols};
use loopfacts_facts::{Column, FactsBuilder, FunctionFacts, Relation, SCHEMA, Thing};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::{fs, path::Path};

/// Rises when a relation is added, goes away or changes its meaning.
const FORMAT_VERSION: Cell = 2;
const NEW_IN_VERSION_2: &[Relation] = &[
    Relation::FloatConstant,
    Relation::ConstantGlobal,
    Relation::FloatComparison,
    Relation::TagName,
    Relation::LibraryFile,
    Relation::ModuleTarget,
    Relation::ModuleGlobal,
    Relation::GlobalLinkage,
    Relation::GlobalDefinition,
    Relation::GlobalType,
    Relation::InitialAddress,
    Relation::InitialInteger,
    Relation::InitialFloat,
    Relation::InitialString,
    Relation::StructField,
    Relation::SourceChecksum,
    Relation::SourcePathBytes,
    Relation::ObservedLoop,
    Relation::ObservedRewrite,
    Relation::ObservedSize,
    Relation::ObservedRemark,
    Relation::LoopSamples,
];
const VERSION: &str = "format_version";
const MODULE: &str = "function_module";
const MODULE_FILE: &str = "module_file";
const SCHEMA_FILE: &str = "schema.dl";
const FOLDER_SCHEMA: &str = "
// The folder

/// The version of this layout.
.decl format_version(version: number)
.input format_version
/// The file that the function came from.
.decl function_module(function: Function, module: symbol)
.input function_module
/// The file that the module came from.
.decl module_file(module: ModuleId, file: symbol)
.input module_file
";

/// The facts of a function or of a module's globals, with the name of the module.
#[derive(Clone)]
pub struct Defined {
    pub module: Arc<str>,
    pub facts: FunctionFacts,
}

type RowReader<'a> = dyn FnMut(&[Cell], &Symbols) -> Result<(), String> + 'a;

fn file(folder: &Path, relation: &str) -> std::path::PathBuf {
    folder.join(format!("{relation}.facts"))
}

pub fn is_fact_folder(path: &Path) -> bool {
    [VERSION, Relation::Function.name()]
        .iter()
        .any(|name| file(path, name).is_file())
}

/// Facts that were written among sources hide them.
pub fn warnings(folder: &Path) -> Vec<String> {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let hides = entries.any(|entry| crate::paths::is_input(&entry.path()));
    let text = "it is a fact folder, so the sources and IR in it are not read";
    Vec::from_iter(hides.then(|| text.to_owned()))
}

fn escape(text: &str, out: &mut String) {
    for character in text.chars() {
        match character {
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\0' => out.push_str("\\0"),
            '\\' => out.push_str("\\\\"),
            other => out.push(other),
        }
    }
}

fn unescape(field: &str) -> String {
    let part = |part: &str| {
        part.replace("\\t", "\t")
            .replace("\\n", "\n")
            .replace("\\r", "\r")
            .replace("\\0", "\0")
    };
    match field.contains('\\') {
        true => Vec::from_iter(field.split("\\\\").map(part)).join("\\"),
        false => field.to_owned(),
    }
}

/// Whether `write` has been at work here. A user's own folder may share some of its files' names.
fn is_own(folder: &Path) -> bool {
    let version = fs::metadata(file(folder, VERSION));
    version.is_ok_and(|version| version.len() == 0 || file(folder, MODULE).is_file())
}

/// Fails if writing would replace files that are not those of an earlier fact folder.
pub fn check_output(folder: &Path) -> Result<(), Error> {
    let relations = Relation::ALL.iter().map(|relation| relation.name());
    let files = (relations.chain([VERSION, MODULE, MODULE_FILE])).map(|name| file(folder, name));
    let files = Vec::from_iter([folder.join(SCHEMA_FILE)].into_iter().chain(files));
    output::check_unnamed(&files, is_own(folder), "a fact folder")
}

/// The version is empty until the end, so a folder that was left half written is refused as an input.
pub fn write(folder: &Path, functions: &[Defined]) -> Result<(), Error> {
    let save = |path: &Path, text: &str| output::write(path, text.as_bytes());
    let (schema, version) = (folder.join(SCHEMA_FILE), file(folder, VERSION));
    check_output(folder)?;
    fs::create_dir_all(folder).map_err(|error| output::unwritable(folder, error))?;
    save(&version, "")?;
    for &relation in Relation::ALL {
        save(&file(folder, relation.name()), &rows(relation, functions))?;
    }
    let mut names = [String::new(), String::new()];
    for (key, function) in (0..).zip(functions) {
        let names = &mut names[usize::from(function.facts.is_module())];
        *names += &format!("{}\t", Thing(0).in_function(key));
        escape(&function.module, names);
        names.push('\n');
    }
    save(&file(folder, MODULE), &names[0])?;
    save(&file(folder, MODULE_FILE), &names[1])?;
    save(&schema, &format!("{SCHEMA}{FOLDER_SCHEMA}"))?;
    save(&version, &format!("{FORMAT_VERSION}\n"))
}

fn rows(relation: Relation, functions: &[Defined]) -> String {
    let mut text = String::new();
    for (key, Defined { facts, .. }) in (0..).zip(functions) {
        for row in facts.rows(relation) {
            for (&cell, column) in row.iter().zip(relation.columns()) {
                match column {
                    Column::Id => _ = write!(text, "{}", Thing(cell as u32).in_function(key)),
                    Column::Number => _ = write!(text, "{cell}"),
                    Column::Float => _ = write!(text, "{:?}", f64::from_bits(cell as u64)),
                    Column::Symbol => escape(facts.symbol(cell), &mut text),
                }
                text.push('\t');
            }
            text.pop();
            text.push('\n');
        }
    }
    text
}

/// The functions of a folder, in the order of their ids.
pub fn read(folder: &Path) -> Result<Vec<Defined>, Error> {
    let schema = Program::parse(SCHEMA_FILE, &format!("{SCHEMA}{FOLDER_SCHEMA}"));
    let schema = schema.expect("the build checks the schema");
    let mut symbols = Symbols::default();
    let mut each_row = |name: &str, each: &mut RowReader| {
        let columns = &schema.relations()[schema.relation(name).expect("it is declared")].columns;
        let mut seen = FxHashSet::default();
        Layout::plain(file(folder, name)).read(columns, |fields| {
            let cells = (columns.iter().zip(fields))
                .map(|(column, field)| parse(&mut symbols, column, field));
            let row: Vec<Cell> = cells.collect::<Result<_, _>>()?;
            if !seen.contains(&row) {
                each(&row, &symbols)?;
                seen.insert(row);
            }
            Ok(())
        })
    };
    let mut versions = Vec::new();
    each_row(VERSION, &mut |row, _| {
        versions.push(row[0]);
        Ok(())
    })?;
    check_version(&versions).map_err(|cause| Error::file(&file(folder, VERSION), cause))?;

    let mut functions: BTreeMap<u32, (Arc<str>, FactsBuilder)> = BTreeMap::new();
    let own_name: Arc<str> = folder.to_string_lossy().into();
    let is_stored = |relation: &&Relation| versions[0] >= 2 || !NEW_IN_VERSION_2.contains(relation);
    for &relation in Relation::ALL.iter().filter(is_stored) {
        each_row(relation.name(), &mut |row, symbols| {
            let key = Thing::split(row[0]).0;
            if matches!(relation, Relation::Function | Relation::ModuleTarget) {
                functions
                    .entry(key)
                    .or_insert_with(|| (own_name.clone(), FactsBuilder::default()));
            }
            let (_, builder) = functions
                .get_mut(&key)
                .ok_or_else(|| in_no_function(row[0]))?;
            add(builder, relation, row, symbols)
        })?;
    }
    for names in [MODULE]
        .into_iter()
        .chain((versions[0] >= 2).then_some(MODULE_FILE))
    {
        each_row(names, &mut |row, symbols| {
            let (module, _) = (functions.get_mut(&Thing::split(row[0]).0))
                .ok_or_else(|| in_no_function(row[0]))?;
            *module = unescape(symbols.text(row[1]).unwrap_or_default()).into();
            Ok(())
        })?;
    }
    let finish = |(key, (module, builder)): (u32, (_, FactsBuilder))| {
        let facts = in_order(builder.finish());
        validate(&schema, &facts, key)
            .map_err(|(relation, cause)| Error::file(&file(folder, relation.name()), cause))?;
        Ok(Defined { module, facts })
    };
    functions.into_iter().map(finish).collect()
}

fn check_version(versions: &[Cell]) -> Result<(), String> {
    match *versions {
        [1..=FORMAT_VERSION] => Ok(()),
        [newer] if newer > FORMAT_VERSION => Err(format!(
            "the folder has format version {newer}, and this loopfacts reads up to version {FORMAT_VERSION}; use a newer loopfacts"
        )),
        _ => Err(format!(
            "it must hold one row, the format version {FORMAT_VERSION}"
        )),
    }
}

fn in_no_function(id: Cell) -> String {
    format!(
        "{id} is in no function: function.facts does not list {}",
        id >> 32 << 32
    )
}

fn add(
    builder: &mut FactsBuilder,
    relation: Relation,
    row: &[Cell],
    symbols: &Symbols,
) -> Result<(), String> {
    let local = |(&cell, column): (&Cell, &Column)| match column {
        Column::Id if cell >> 32 != row[0] >> 32 => {
            Err(format!("{} and {cell} are in different functions", row[0]))
        }
        Column::Id => Ok(Thing::split(cell).1.0.into()),
        Column::Number | Column::Float => Ok(cell),
        Column::Symbol => Ok(builder
            .symbol(&unescape(symbols.text(cell).unwrap_or_default()))
            .cell()),
    };
    let cells: Vec<Cell> = row
        .iter()
        .zip(relation.columns())
        .map(local)
        .collect::<Result<_, _>>()?;
    builder.push(relation, &cells);
    Ok(())
}

/// Reports list loops, and the calls that code was inlined through, in the order of their rows.
fn in_order(facts: FunctionFacts) -> FunctionFacts {
    let ordered = [Relation::NaturalLoop, Relation::InlinedAt];
    if ordered.iter().all(|&relation| {
        facts
            .rows(relation)
            .is_sorted_by_key(|row| (row[0], row[1]))
    }) {
        return facts;
    }
    let mut builder = FactsBuilder::default();
    for symbol in 0..facts.symbol_count() {
        builder.unshared_symbol(facts.symbol(symbol as Cell));
    }
    for &relation in Relation::ALL {
        let mut rows = Vec::from_iter(facts.rows(relation));
        rows.sort_by_key(|row| {
            (
                row[0],
                row.get(1).filter(|_| relation == Relation::InlinedAt),
            )
        });
        rows.into_iter().for_each(|row| builder.push(relation, row));
    }
    builder.finish()
}
