//! Loads modules once and asks two questions: `cargo run --example query -- examples/grid.rs`

use loopfacts::{Analyzer, Error, Options, Value};

fn main() -> Result<(), Error> {
    loopfacts::serve_if_worker();
    let analyzer = Analyzer::new(Options::default())?;
    let mut facts = analyzer.load(&Vec::from_iter(std::env::args_os().skip(1)));
    if let Some(error) = facts.errors().first() {
        return Err(error.clone());
    }
    let loops = facts.query("loops(n) :- n = count : natural_loop(_, _).")?;
    println!("{} loops", loops.rows[0][0]);

    facts.add("wanted", &[vec![Value::Symbol("version".into())]])?;
    let rules = "gains(function, line) :- wanted(rewrite), profitable(l, rewrite), loop_site(l, function, _, _, line).";
    for row in facts.query(rules)?.rows {
        println!("versioning pays in {} at line {}", row[0], row[1]);
    }
    Ok(())
}
