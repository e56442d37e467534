//! Checks the built-in rules, and generates their Ascent code or else embeds their text.

use loopfacts_datalog::{Program, compiled};
use std::{env, error::Error, fs, path::PathBuf, process::ExitCode};

fn main() -> ExitCode {
    build().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn build() -> Result<(), Box<dyn Error>> {
    let program = Program::load("main.dl", &|name| {
        if name == "schema.dl" {
            return Ok(loopfacts_facts::SCHEMA.to_owned());
        }
        let text = fs::read_to_string(name)?;
        println!("cargo::rerun-if-changed={name}");
        Ok(text)
    })?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    if env::var_os("CARGO_FEATURE_COMPILED").is_some() {
        return Ok(fs::write(
            out.join("compiled.rs"),
            compiled::generate(&program)?,
        )?);
    }
    let sources: Vec<(&str, &str)> = program
        .sources()
        .iter()
        .map(|source| (&*source.name, &*source.text))
        .collect();
    Ok(fs::write(out.join("sources.rs"), format!("&{sources:?}"))?)
}
