//! What a fuzzer does with a text.

use loopfacts_datalog::Program;
use std::io;

const PRELUDE: &str = ".type Loop <: number
.decl loop_depth(loop: Loop, depth: number)
.decl loop_parent(loop: Loop, parent: Loop)
.decl blocker(loop: Loop, analysis: symbol, reason: symbol, culprit: number)";

/// Loads the text as a program and as a query. Returns those that pass the checks.
pub fn load(text: &str) -> Vec<Program> {
    let loader = |name: &str| match name {
        "a.dl" => Ok(text.to_owned()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    let query = Program::load_query(("prelude.dl", PRELUDE), "a.dl", &loader);
    let loaded = [
        Program::load("a.dl", &loader),
        query.map(|(program, _)| program),
    ];
    let mut programs = Vec::new();
    for each in loaded {
        match each {
            Ok(program) => programs.push(program),
            Err(error) => assert!(
                error.to_string().contains(".dl:"),
                "no position in: {error}"
            ),
        }
    }
    programs
}
