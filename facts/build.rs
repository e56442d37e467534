//! Generates the typed view of `schema.dl`, so that the schema is declared once.

use loopfacts_datalog::{Column, Program, Relation};
use std::fmt::Write;
use std::{env, fs, path::PathBuf};

fn camel_case(name: &str) -> String {
    name.split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}

/// The code of the `Relation` type, and that of the methods which add rows.
fn generate(relations: &[Relation]) -> Result<[String; 2], std::fmt::Error> {
    let (mut variants, mut all, mut shapes, mut adders) =
        <(String, String, String, String)>::default();
    for Relation {
        name, doc, columns, ..
    } in relations
    {
        let variant = camel_case(name);
        let (mut kinds, mut parameters, mut cells) = <(String, String, String)>::default();
        for Column {
            name: column,
            type_name,
            ..
        } in columns
        {
            let (kind, parameter, cell) = match &**type_name {
                "number" => ("Number", "i64", format!("r#{column}")),
                "float" => ("Float", "f64", format!("float_cell(r#{column})")),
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
        writeln!(variants, "#[doc = {doc:?}] {variant},")?;
        write!(all, "Relation::{variant},")?;
        writeln!(shapes, "({name:?}, &[{kinds}]),")?;
        writeln!(
            adders,
            "#[doc = {doc:?}] pub fn {name}(&mut self, {parameters}) {{ let row = [{cells}]; self.push(Relation::{variant}, &row); }}"
        )?;
    }
    let relations = format!(
        "/// A base relation.\n#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum Relation {{ {variants} }}
         impl Relation {{ /// Every base relation, in the schema's order.\npub const ALL: &[Relation] = &[{all}]; }}
         const SHAPES: &[(&str, &[Column])] = &[{shapes}];"
    );
    Ok([relations, format!("impl FactsBuilder {{ {adders} }}")])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=schema.dl");
    let schema = Program::parse("schema.dl", &fs::read_to_string("schema.dl")?)?;
    let [relations, adders] = generate(schema.relations())?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("relations.rs"), relations)?;
    Ok(fs::write(out.join("adders.rs"), adders)?)
}
