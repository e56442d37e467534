//! Checks the built-in rules, and generates the row types of `boundary.txt`, and the rules' Ascent
//! code or else their text.

use loopfacts_datalog::{Kind, Program, Relation, compiled};
use std::fmt::Write;
use std::{env, error::Error, fs, path::PathBuf, process::ExitCode};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    build().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn load() -> Outcome<Program> {
    Ok(Program::load("main.dl", &|name| {
        if name == "schema.dl" {
            return Ok(loopfacts_facts::SCHEMA.to_owned());
        }
        let text = fs::read_to_string(name)?;
        println!("cargo::rerun-if-changed={name}");
        Ok(text)
    })?)
}

fn build() -> Outcome {
    let (program, out) = (load()?, PathBuf::from(env::var("OUT_DIR")?));
    let [rows, boundary] = rows(&program)?;
    fs::write(out.join("rows.rs"), rows)?;
    fs::write(out.join("boundary.rs"), boundary)?;
    if env::var_os("CARGO_FEATURE_COMPILED").is_some() {
        let code = compiled::generate(&program)?;
        return Ok(fs::write(out.join("compiled.rs"), code)?);
    }
    let sources: Vec<(&str, &str)> = program
        .sources()
        .iter()
        .map(|source| (&*source.name, &*source.text))
        .collect();
    Ok(fs::write(out.join("sources.rs"), format!("&{sources:?}"))?)
}

fn boundary() -> impl Iterator<Item = &'static str> {
    let lines = include_str!("boundary.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn signature(relation: &Relation) -> String {
    let columns =
        (relation.columns.iter()).map(|each| format!("{}: {}", each.name, each.type_name));
    Vec::from_iter(columns).join(", ")
}

/// The code of the row types, and that of the declarations which they stand for.
fn rows(program: &Program) -> Outcome<[String; 2]> {
    let (mut types, mut by_name, mut derived) = (String::new(), String::new(), Vec::new());
    for name in boundary() {
        let index = (program.relation(name)).ok_or(format!("the rules do not declare `{name}`"))?;
        let relation = &program.relations()[index];
        let words = name.split('_');
        let camel = String::from_iter(words.map(|word| word[..1].to_uppercase() + &word[1..]));
        let is_text = |column: &loopfacts_datalog::Column| column.kind == Kind::Symbol;
        let has_text = relation.columns.iter().any(is_text);
        let row = format!("{camel}{}", if has_text { "<'a>" } else { "" });
        let (mut fields, mut reads, mut keys) = (String::new(), String::new(), Vec::new());
        for (at, column) in relation.columns.iter().enumerate() {
            let field = format!("r#{}", column.name);
            let (field_type, read) = match &*column.type_name {
                "symbol" => ("&'a str".into(), format!("_analysis.text(cells[{at}])")),
                "number" => ("i64".into(), format!("cells[{at}]")),
                other => (format!("cell::{other}"), format!("cells[{at}]")),
            };
            write!(fields, "pub {field}: {field_type},")?;
            write!(reads, "{field}: {read},")?;
            keys.extend((keys.len() == at && !is_text(column)).then(|| format!("self.{field}")));
        }
        let (doc, count, keys) = (&relation.doc, keys.len(), keys.join(", "));
        writeln!(
            types,
            "#[doc = {doc:?}] #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
            pub struct {row} {{ {fields} }}
            impl<'a> Row<'a> for {row} {{
                const NAME: &'static str = {name:?};
                type Key = [Cell; {count}];
                fn read(cells: &[Cell], _analysis: &'a crate::Analysis) -> Self {{ Self {{ {reads} }} }}
                fn key(&self) -> Self::Key {{ [{keys}] }}
            }}"
        )?;
        writeln!(by_name, "pub type {name}<'a> = super::{row};")?;
        derived.push((name, signature(relation)));
    }
    let base = (loopfacts_facts::Relation::ALL.iter()).filter_map(|base| {
        let relation = &program.relations()[program.relation(base.name())?];
        Some((base.name(), signature(relation)))
    });
    let rows = format!(
        "{types}
        /// The same types by their relations' names, for [`tables!`](crate::tables).
        #[allow(non_camel_case_types)] pub mod by_name {{ {by_name} }}"
    );
    let boundary = format!(
        "const BOUNDARY: &[(&str, &str)] = &{derived:?};
        const BASE: &[(&str, &str)] = &{:?};",
        Vec::from_iter(base)
    );
    Ok([rows, boundary])
}
