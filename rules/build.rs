//! Checks the built-in rules and embeds their text.

use loopfacts_datalog::Program;
use std::{env, fs, io, path::PathBuf, process::ExitCode};

fn main() -> io::Result<ExitCode> {
    let loader = |name: &str| {
        if name == "schema.dl" {
            return Ok(loopfacts_facts::SCHEMA.to_owned());
        }
        let text = fs::read_to_string(name)?;
        println!("cargo::rerun-if-changed={name}");
        Ok(text)
    };
    let program = match Program::load("main.dl", &loader) {
        Ok(program) => program,
        Err(error) => {
            eprintln!("{error}");
            return Ok(ExitCode::FAILURE);
        }
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let sources: Vec<(&str, &str)> = program
        .sources()
        .iter()
        .map(|source| (&*source.name, &*source.text))
        .collect();
    fs::write(out.join("sources.rs"), format!("&{sources:?}"))?;
    Ok(ExitCode::SUCCESS)
}
