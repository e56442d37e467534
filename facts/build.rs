//! Generates the typed view of `schema.dl`, so that the schema is declared once.

use std::fmt::Write;
use std::{env, fs, path::Path};

struct Declaration<'a> {
    name: &'a str,
    doc: &'a str,
    columns: Vec<(&'a str, &'a str)>,
}

fn declarations(schema: &str) -> Vec<Declaration<'_>> {
    let lines: Vec<&str> = schema.lines().collect();
    let declared = lines.windows(2).filter_map(|pair| {
        let (name, columns) = pair[1].strip_prefix(".decl ")?.split_once('(')?;
        let columns = columns.trim_end_matches(')').split(", ");
        Some(Declaration {
            name,
            doc: pair[0],
            columns: columns
                .filter_map(|column| column.split_once(": "))
                .collect(),
        })
    });
    declared.collect()
}

fn camel_case(name: &str) -> String {
    name.split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}

fn generate(relations: &[Declaration]) -> Result<String, std::fmt::Error> {
    let (mut variants, mut all, mut shapes, mut adders) =
        <(String, String, String, String)>::default();
    for Declaration { name, doc, columns } in relations {
        let variant = camel_case(name);
        let (mut kinds, mut parameters, mut cells) = <(String, String, String)>::default();
        for (column, type_name) in columns {
            let (kind, parameter, cell) = match *type_name {
                "number" => ("Number", "i64", format!("r#{column}")),
                "symbol" => (
                    "Symbol",
                    "impl IntoSymbol",
                    format!("r#{column}.into_symbol(self).cell()"),
                ),
                "Thing" => (
                    "Id",
                    "impl Into<Thing>",
                    format!("i64::from(r#{column}.into().0)"),
                ),
                id => ("Id", id, format!("i64::from(r#{column}.0)")),
            };
            write!(kinds, "Column::{kind},")?;
            write!(parameters, "r#{column}: {parameter},")?;
            write!(cells, "{cell},")?;
        }
        writeln!(variants, "{doc}\n{variant},")?;
        write!(all, "Relation::{variant},")?;
        writeln!(shapes, "({name:?}, &[{kinds}]),")?;
        writeln!(
            adders,
            "{doc}\npub fn {name}(&mut self, {parameters}) {{ let row = [{cells}]; self.push(Relation::{variant}, &row); }}"
        )?;
    }
    Ok(format!(
        "/// A base relation.\n#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum Relation {{ {variants} }}
         impl Relation {{ /// Every base relation, in the schema's order.\npub const ALL: &[Relation] = &[{all}]; }}
         const SHAPES: &[(&str, &[Column])] = &[{shapes}];
         impl FactsBuilder {{ {adders} }}"
    ))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=schema.dl");
    let schema = fs::read_to_string("schema.dl")?;
    let code = generate(&declarations(&schema))?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("relations.rs"), code)?;
    Ok(())
}
