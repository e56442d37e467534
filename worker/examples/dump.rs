//! Prints the base facts of LLVM modules: `dump [--as-is] [--cycles-only] [--count] FILE...`

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use loopfacts_facts::{Column, FunctionFacts, Relation};
use loopfacts_worker::{Options, Worker};

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, files): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|argument| argument.starts_with("--"));
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    if has("--worker") {
        loopfacts_worker::serve();
    }
    let options = Options {
        as_is: has("--as-is"),
        cycles_only: has("--cycles-only"),
        ..Options::default()
    };
    let mut worker = Worker::new(std::env::current_exe()?, &["--worker"]);
    let mut out = BufWriter::new(io::stdout().lock());
    for file in files {
        let mut functions = Vec::new();
        match worker.open(Path::new(&file), options, |facts| functions.push(facts)) {
            Err(error) => eprintln!("{error}"),
            Ok(_) if has("--count") => {
                let rows: usize = functions.iter().map(FunctionFacts::row_count).sum();
                writeln!(out, "{file}: {} functions, {rows} rows", functions.len())?;
            }
            Ok(_) => functions
                .iter()
                .try_for_each(|facts| print(&mut out, facts))?,
        }
    }
    Ok(out.flush()?)
}

fn print(out: &mut impl Write, facts: &FunctionFacts) -> io::Result<()> {
    writeln!(out, "// {}", facts.name())?;
    for &relation in Relation::ALL {
        for row in facts.rows(relation) {
            let cells = row
                .iter()
                .zip(relation.columns())
                .map(|(&cell, column)| match column {
                    Column::Symbol => format!("{:?}", facts.symbol(cell)),
                    Column::Id | Column::Number => cell.to_string(),
                    Column::Float => f64::from_bits(cell as u64).to_string(),
                });
            writeln!(
                out,
                "{}({}).",
                relation.name(),
                cells.collect::<Vec<_>>().join(", ")
            )?;
        }
    }
    Ok(())
}
