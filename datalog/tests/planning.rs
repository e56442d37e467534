//! Neither the written order of a body nor the number of threads changes the rows, or much of the work.

use fastrand::Rng;
use loopfacts_datalog::{Database, NoFunctors, Profile, Program, Settings, Table, evaluate};
use std::rc::Rc;

const DECLARATIONS: &str = "
    .decl edge, reached, result(from: number, to: number)
    .decl start(node: number)
    start(0).";

/// `result`, over a random graph with three edges for each two nodes.
fn run(rules: &str, nodes: i64, settings: Settings) -> Table {
    let program = Program::parse("t.dl", &format!("{DECLARATIONS}\n{rules}")).unwrap();
    let (mut input, mut random) = (Database::new(&program), Rng::with_seed(1));
    for _ in 0..nodes * 3 / 2 {
        input.insert(0, &[random.i64(0..nodes), random.i64(0..nodes)]);
    }
    (1..9).for_each(|node| input.insert(0, &[0, node]));
    let (symbols, functors) = (&mut program.symbols(), Rc::new(NoFunctors));
    let output = evaluate(&program, input, symbols, functors, &[2], settings);
    let mut result = output.unwrap().table(2).clone();
    result.sort();
    assert!(!result.is_empty(), "{rules}");
    result
}

fn permutations<'a>(items: &[&'a str]) -> Vec<Vec<&'a str>> {
    let starting_at = |first: usize| {
        let rest = permutations(&[&items[..first], &items[first + 1..]].concat());
        rest.into_iter()
            .map(move |rest| [&[items[first]], &rest[..]].concat())
    };
    match items {
        [] => vec![Vec::new()],
        _ => (0..items.len()).flat_map(starting_at).collect(),
    }
}

#[test]
fn every_order_of_a_body_gives_the_same_rows_with_no_cross_product() {
    let body = [
        "start(a)",
        "edge(a, b)",
        "edge(c, d)",
        "c = b + 1",
        "!edge(d, a)",
    ];
    let results = permutations(&body).into_iter().map(|body| {
        let (profile, body) = (Profile::new(true), body.join(", "));
        let settings = Settings {
            profile: Some(&profile),
            ..Settings::default()
        };
        let result = run(&format!("result(a, d) :- {body}."), 2000, settings);
        let costs = profile.costs();
        let plans = costs.values().flat_map(|cost| cost.plans.values());
        let most = plans.map(|plan| plan.cost).fold(0.0, f64::max);
        assert!((3000.0..100_000.0).contains(&most), "{body}: {costs:#?}");
        result
    });
    let results = Vec::from_iter(results);
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn threads_give_the_rows_that_one_does() {
    let closure = "reached(x, y) :- edge(x, y). reached(x, z) :- reached(x, y), edge(y, z).";
    for rule in [
        "result(x, y) :- reached(x, y), !reached(y, x).",
        "result(x, n) :- reached(x, y), n = count : { reached(y, z), z < 20 }.",
        "result(x, strlen(to_string(y))) :- reached(x, y).",
        "result(x, n) :- n = range(0, 3), reached(x, n).",
        "result(y, 0) :- reached(0, x), reached(x, y), edge(y, _).",
    ] {
        let on = |threads| {
            let settings = Settings {
                threads,
                ..Settings::default()
            };
            run(&format!("{closure} {rule}"), 600, settings)
        };
        assert!(on(1) == on(3), "{rule}");
    }
}
