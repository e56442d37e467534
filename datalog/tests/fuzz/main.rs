//! No text makes the front end or the evaluator panic, hang or overflow its stack.
//!
//! FUZZ_ROUNDS asks for a longer run. `scripts/fuzz` is the coverage-guided one.

mod shapes;
mod target;

use fastrand::Rng;
use loopfacts_datalog::{Database, Limits, NoFunctors, evaluate};
use std::{rc::Rc, time::Duration};

const SEEDS: [&str; 5] = [
    include_str!("../../agreement/programs/aggregates.dl"),
    include_str!("../../agreement/programs/functors.dl"),
    include_str!("../../agreement/programs/operators.dl"),
    include_str!("../../agreement/programs/recursion.dl"),
    include_str!("seed.dl"),
];
const WORDS: &str = r#"( ) { } , ; . : :- ! _ = != < - ^ / % | <: @ @@ $ [ " /* \ é 💥 0 -1 1.5 7u 0x 1e999
    9223372036854775807 18446744073709551616 "" "(" count sum min mean range as cat substr ord match to_number
    bshl true false nil number symbol float unsigned eqrel .decl .type .output .functor .plan .include"#;

/// Runs what loads. Returns whether anything did.
fn exercise(text: &str) -> bool {
    let programs = target::load(text);
    if let Some(program) = programs.first().filter(|each| each.functors().is_empty()) {
        let limits = Limits {
            rows: Some(10_000),
            time: Some(Duration::from_secs(2)),
            memory: None,
        };
        let all = Vec::from_iter(0..program.relations().len());
        let (input, symbols) = (Database::new(program), &mut program.symbols());
        evaluate(
            program,
            input,
            symbols,
            Rc::new(NoFunctors),
            &all,
            limits.into(),
        )
        .ok();
    }
    !programs.is_empty()
}

/// Words, and single other characters.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = text;
    let next = || {
        let first = rest.chars().next()?;
        let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
        let piece;
        (piece, rest) = rest.split_at(length.max(first.len_utf8()));
        Some(piece)
    };
    std::iter::from_fn(next).collect()
}

fn mutant(random: &mut Rng) -> String {
    let lines = SEEDS[random.usize(..SEEDS.len())].lines();
    let text = Vec::from_iter(lines.filter(|line| !line.starts_with("//"))).join("\n");
    let (mut pieces, words) = (pieces(&text), Vec::from_iter(WORDS.split_whitespace()));
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
        let run = |start: usize, length: usize| start..pieces.len().min(start + length);
        let (here, there) = (run(at, random.usize(..8)), run(from, random.usize(..12)));
        match random.u8(..8) {
            0 => pieces[at] = random.choice(&words).unwrap(),
            1 => pieces.insert(at, random.choice(&words).unwrap()),
            2 => drop(pieces.drain(here)),
            3 => drop(pieces.splice(here, pieces[there].to_vec())),
            // One word for another mostly keeps the syntax, and so reaches the checker.
            _ => {
                let is_word = |&at: &usize| pieces[at].starts_with(|c: char| c.is_alphanumeric());
                if let (Some(at), Some(from)) = (
                    (at..pieces.len()).find(is_word),
                    (from..pieces.len()).find(is_word),
                ) {
                    pieces[at] = pieces[from];
                }
            }
        }
    }
    pieces.concat()
}

#[test]
fn mutated_programs_run_or_get_an_error_with_a_position() {
    assert!(SEEDS.iter().all(|seed| exercise(seed)));
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(2000, |text| text.parse().unwrap());
    let mut loaded = 0;
    for seed in 0..rounds {
        let text = mutant(&mut Rng::with_seed(seed));
        let outcome = std::panic::catch_unwind(|| exercise(&text));
        loaded += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{text}")));
    }
    assert!(
        (rounds / 20..rounds / 2).contains(&loaded),
        "{loaded} loaded"
    );
}
