//! Runs that cannot finish say why.

use loopfacts_datalog::{Database, Limits, NoFunctors, Program, RunError, Standing, evaluate};
use std::{rc::Rc, time::Duration};

fn run(text: &str, limits: Limits) -> Result<usize, RunError> {
    let program = Program::parse("t.dl", &format!(".decl n(x: number)\n{text}")).unwrap();
    let output = evaluate(
        &program,
        Database::new(&program),
        &mut program.symbols(),
        Rc::new(NoFunctors),
        &[0],
        limits.into(),
    )?;
    Ok(output.table(0).len())
}

#[test]
fn endless_rules_meet_the_limits() {
    let rows = Limits {
        rows: Some(1000),
        ..Limits::default()
    };
    let time = Limits {
        time: Some(Duration::from_millis(20)),
        ..Limits::default()
    };
    for text in ["n(0). n(x + 1) :- n(x).", "n(range(0, 9000000000000))."] {
        assert_eq!(run(text, rows), Err(RunError::RowLimit(1000)));
        assert!(matches!(run(text, time), Err(RunError::TimeLimit(_))));
    }
    assert!(matches!(
        run("n(x) :- x = range(0, 9000000000000), x < 0.", time),
        Err(RunError::TimeLimit(_))
    ));
    assert_eq!(run("n(0). n(x + 1) :- n(x), x < 9.", rows), Ok(10));
}

#[test]
fn unwanted_strata_do_not_run() {
    let limits = Limits {
        rows: Some(1000),
        ..Limits::default()
    };
    assert_eq!(
        run(
            "n(1). .decl m(x: number) m(x) :- n(x). m(x + 1) :- m(x).",
            limits
        ),
        Ok(1)
    );
}

#[test]
fn a_missing_functor_is_named() {
    let error = run(
        ".functor f(x: number): number\nn(@f(1)).",
        Limits::default(),
    )
    .unwrap_err();
    assert_eq!(
        error.to_string(),
        "t.dl:2: the functor `f` is declared and used, but has no implementation"
    );
    assert_eq!(
        run(".functor f(x: number): number\nn(1).", Limits::default()),
        Ok(1)
    );
}

#[test]
fn a_standing_program_stops_inside_a_join_and_stays_stopped() {
    let text = ".decl n(x: number) .input n .decl r(x: number) r(x) :- n(x), n(y), x + y < 0.";
    let time = Duration::from_millis(300);
    let limits = Limits {
        time: Some(time),
        ..Limits::default()
    };
    let mut standing = Standing::new(&Program::parse("t.dl", text).unwrap(), &[1], limits).unwrap();
    (0..200_000).for_each(|number| standing.change(0, &[number], true));
    assert_eq!(standing.settle(), Err(RunError::TimeLimit(time)));
    assert_eq!(standing.settle(), Err(RunError::TimeLimit(time)));
}

#[test]
fn the_limit_on_conditions_is_for_each_rule() {
    let rules = "n(1) :- n(0), n(0).\n".repeat(1000);
    assert_eq!(run(&format!("n(0). {rules}"), Limits::default()), Ok(2));
}

#[test]
fn a_standing_program_names_what_it_cannot_follow() {
    let program = Program::parse("t.dl", ".decl n(x: number)\nn(x) <= n(y) :- x < y.").unwrap();
    let refusal = Standing::new(&program, &[0], Limits::default()).err();
    assert_eq!(
        refusal.unwrap().to_string(),
        "t.dl:2: subsumption works only in a query that runs once, in one process"
    );
}
