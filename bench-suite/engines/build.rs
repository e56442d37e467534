//! Gives each peer the text of `programs/`, in its own syntax. Every column there is a number,
//! every relation has two, and `result` is the one whose size counts.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

/// What follows `directive` on each line that starts with it, up to any parenthesis.
fn named<'a>(text: &'a str, directive: &'a str) -> impl Iterator<Item = &'a str> {
    (text.lines()).filter_map(move |line| line.strip_prefix(directive)?.split('(').next())
}

fn module(name: &str, text: &str) -> Result<String, std::fmt::Error> {
    let [mut ascent, mut crepe, mut crepe_inputs, mut flowlog_inputs] =
        [const { String::new() }; 4];
    for relation in named(text, ".decl ") {
        if named(text, ".input ").any(|input| input == relation) {
            let rows = format!("crate::read({relation:?})");
            writeln!(ascent, "relation {relation}(i64, i64) = {rows};")?;
            writeln!(crepe, "@input struct {relation}(i64, i64);")?;
            let rows_of_crepe = format!("{rows}.into_iter().map(|(x, y)| {relation}(x, y))");
            writeln!(crepe_inputs, "program.extend({rows_of_crepe});")?;
            writeln!(flowlog_inputs, "engine.insert_{relation}({rows});")?;
        } else {
            let kind = if relation == "result" { "@output" } else { "" };
            writeln!(ascent, "relation {relation}(i64, i64);")?;
            writeln!(crepe, "{kind} struct {relation}(i64, i64);")?;
        }
    }
    for rule in text.lines().filter(|line| line.contains(":-")) {
        let rule = rule.replace('.', ";");
        let (for_ascent, for_crepe) = (rule.replace(":-", "<--"), rule.replace(":-", "<-"));
        writeln!(ascent, "{}", for_ascent.replace("x != y", "if x != y"))?;
        writeln!(crepe, "{}", for_crepe.replace("x != y", "(x != y)"))?;
    }
    Ok(format!(
        r#"#[allow(warnings)]
        mod {name} {{
            pub fn ascent() -> usize {{ ascent::ascent_run! {{ {ascent} }}.result.len() }}
            pub fn crepe() -> usize {{
                crepe::crepe! {{ {crepe} }}
                let mut program = Crepe::new();
                {crepe_inputs}
                program.run_with_hasher::<rustc_hash::FxBuildHasher>().0.len()
            }}
            mod compiled {{ include!(concat!(env!("OUT_DIR"), "/{name}.rs")); }}
            pub fn flowlog() -> usize {{
                let mut engine = compiled::BatchEngine::new(1);
                {flowlog_inputs}
                engine.run().result_size
            }}
        }}
        "#
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=programs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (mut modules, mut table) = (String::new(), String::new());
    for file in fs::read_dir("programs")? {
        let path = file?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let text = fs::read_to_string(&path)?;
        let wide = out.join(format!("{name}.dl"));
        fs::write(&wide, text.replace("number", "int64"))?;
        flowlog_build::compile(&wide)?;
        modules += &module(&name, &text)?;
        for peer in ["ascent", "crepe", "flowlog"] {
            writeln!(table, "({peer:?}, {name:?}, {name}::{peer}),")?;
        }
    }
    let code = format!("{modules}const PEERS: &[Peer] = &[{table}];");
    Ok(fs::write(out.join("peers.rs"), code)?)
}
